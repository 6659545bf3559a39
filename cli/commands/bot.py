"""`sim bot`: a bot plays a level, and reports whether it can be finished."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...engine.errors import UsageError
from ...playback.model.results import Result
from .. import exit_codes, json_view, options, text_view
from ..config import find_config
from ..flags import FLOAT, INT, YesNo, flag
from ..json_view import present
from ..terminal import game_output, print_result, progress_bar

if TYPE_CHECKING:
    from ...playtest.bots.acting.behaviours import Behaviour
    from ...playtest.bots.attempts import Attempt, Attempts


@flag("goal", "TYPE[:ENTITY]", "Play until this message (default EXIT), or ALL_GONE:TYPE.")
@flag("follow", "ENTITY", "Keep near this entity.")
@flag("wander", None, "Walk all that can be reached, and find one-way areas.")
@flag("script", "FILE", "Do what this file says.")
@options.level_and_seed
@flag("attempts", "N", "Play this many times, each on the next seed.", type=INT)
@flag("record", "NAME", "Keep the run's recording.")
@flag("out", "FILE.png", "Draw a map of the run.")
@flag("render", "yes|no|offscreen", "Default no. Yes shows the plan.", type=YesNo("offscreen"))
@options.bot_limits
@flag("timestep", "SECONDS", "Default 1/60.", type=FLOAT)
@options.game
def run(as_json: bool, attempts: int | None, out: str | None, **flags: Any) -> int:
    """Play a level through the player's inputs, and say whether it can be finished."""
    from ...playback.file.destination import export
    from ...playtest.bots import attempts as running

    table = find_config().bot
    limits = options.limits(table, flags)
    behaviour, level = _behaviour(table, *map(flags.pop, ("goal", "follow", "wander", "script")))
    settings = options.settings(arguments=None, **flags)
    request = running.BotRequest(
        settings=replace(settings, level=settings.level or level, render=settings.render or "no"),
        behaviour=behaviour,
        limits=limits,
        attempts=table.get("attempts", 1) if attempts is None else attempts,
        wants_picture=out is not None,
    )
    if out is not None and not out.lower().endswith(".png"):
        raise UsageError(f"-out names a picture, such as map.png, and not {out!r}.")
    with progress_bar() as show:
        found = running.attempts(request, show, game_output(as_json))
    if out and (picture := found.deciding.findings.picture):
        export(picture, Path(out).expanduser())
    else:
        out = None
    print_result(to_json(found, out) if as_json else to_text(found, out, options.game_flags(flags)))
    return exit_codes.BY_RESULT[verdict(found.deciding)]


def _behaviour(
    table: dict[str, Any], goal: str | None, follow: str | None, wander: bool, script: str | None
) -> tuple[Behaviour, str | None]:
    """Returns what the bot is to do, and the level if a bot script names one."""
    from ...playtest.bots.acting.behaviours import Achieve, Follow, RunScript, Wander
    from ...playtest.bots.acting.script import read_script
    from ...playtest.bots.settings import Goal

    has_script = script is not None
    if (follow is not None) + wander + has_script > 1 or (has_script and goal is not None):
        raise UsageError("Choose one of -follow, -wander and -script. A script takes no -goal.")
    if script is not None:
        found = read_script(Path(script).expanduser())
        return RunScript(found), found.level
    if follow is not None:
        return Follow(follow, None if goal is None else Goal.parse(goal)), None
    wanted = Goal.parse(table.get("goal", "EXIT") if goal is None else goal)
    return Wander(wanted) if wander else Achieve(wanted), None


def verdict(attempt: Attempt) -> str:
    if attempt.status is None:
        return attempt.run.result if attempt.run.crash else "interrupted"
    return "passed" if attempt.status == "PASS" else "failed"


def result_keys(word: str) -> dict[str, Any]:
    if word == "interrupted":
        return {"result": "error", "message": exit_codes.INTERRUPTED_MESSAGE}
    return {"result": word}


def reported_run(attempt: Attempt, recording: str | None, truncated: bool | None) -> Result:
    """Returns an attempt's run, with the recording that was saved and the bot's own warnings."""
    warnings = (*attempt.run.warnings, *attempt.warnings)
    return replace(attempt.run, recording=recording, truncated=truncated, warnings=warnings)


def _run(found: Attempts) -> Result:
    truncated = found.deciding.run.truncated if found.recording else None
    return reported_run(found.deciding, found.recording, truncated)


def to_text(found: Attempts, picture: str | None, game_flags: list[str]) -> str:
    from ...playtest.bots import views

    run, report = _run(found), found.deciding.findings.report
    if report is None:
        advice = "\n  Add -record=NAME to keep the input that does it."
        return text_view.result(run, game_flags) + advice * bool(run.crash and not found.recording)
    tally = f", {found.passed}/{len(found.each)} attempts passed" * (len(found.each) > 1)
    how_far = "" if report.status == "PASS" else f", progress {report.progress:.0%}"
    others = [
        f"seed {one.run.seed}: {one.status}"
        for one in found.each
        if one is not found.deciding and one.status != "PASS"
    ]
    details = [*views.failure_lines(report), *views.figures(report), *others]
    details += [f"map: {picture}"] * bool(picture)
    lines = [f"{report.status} {report.task} after {report.seconds:.2f} s{how_far}{tally}"]
    lines += [*(f"  {line}" for line in details), text_view.game_line(run), *text_view.caveats(run)]
    return "\n".join(lines + text_view.next_command(run, "view", game_flags))


def to_json(found: Attempts, picture: str | None) -> dict[str, Any]:
    from ...playtest.bots import views

    report = found.deciding.findings.report
    each = [present(seed=one.run.seed, status=one.status) for one in found.each]
    return (
        json_view.result(_run(found))
        | result_keys(verdict(found.deciding))
        | present(passed=f"{found.passed}/{len(each)}", attempts=each, picture=picture)
        | (views.data(report) if report else {})
    )
