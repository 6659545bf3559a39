"""`sim levels`: grades levels by a bot and by the game's own measures."""

import sys
from typing import Any

from .. import exit_codes, options
from ..config import find_config
from ..flags import INT, TIME, flag
from ..terminal import print_result, print_text


@flag("level", "LEVEL", "Such as 'maze:1..50'. May be repeated. Default: all.", multiple=True)
@flag("out", "FOLDER", "Where the table and the pictures go. Default: levels-report.")
@flag("goal", "TYPE[:ENTITY]", "The message that finishes a level. Default: EXIT.")
@flag("seed", "N", "Of each run. Default 1.", type=INT, default="1")
@options.bot_limits
@options.workers
@flag("job-timeout", "TIME", "For each level. Default 30m.", type=TIME)
@options.game
def run(as_json: bool, **flags: Any) -> int:
    """Grade levels as Passed, Check or Failed, each by a bot and by the game's own measures."""
    from ...playtest.levels import views
    from ...playtest.levels.grading import GradingRequest, grade_levels

    config, log = find_config(), sys.stderr if as_json else sys.stdout
    given = {key: value for key, value in flags.items() if value is not None}
    request = GradingRequest(
        target=options.job_target(config, None, given, flags),
        levels=flags["level"] or tuple(config.bot.get("levels", ())),
        seed=flags["seed"],
        out=options.out_path(flags["out"], "levels-report"),
        jobs=flags["jobs"],
        scheduler=flags["scheduler"],
    )
    found = grade_levels(request, lambda line: print_text(line, log))
    print_result(views.data(found) if as_json else views.summary(found))
    return exit_codes.BY_RESULT[found.result] if found.is_finished else exit_codes.INTERRUPTED
