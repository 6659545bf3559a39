"""The commands that look into a failure: `check`, `explain` and `shrink`."""

from typing import Any

import click

from ..engine.errors import UsageError
from ..playback.model.paths import recording_path
from . import exit_codes, findings_json, findings_text, options
from .config import find_config
from .flags import Duration, NumberType
from .options import flag
from .progress import status_line
from .terminal import print_json, print_text


@click.command()
@options.name
@options.game
@flag("frames", "N", "Default: 2000, or all of a recording.", type=NumberType(int))
@options.new_run
@flag("record", "NAME", "Keep the monkey run. Default: as `check`, if it fails.")
@options.also_name
@flag("monkey", None, "Play on from the recording's end, and check that run.")
@flag("skip", "CAUSE,CAUSE", "Leave out the conditions for these, such as hash-order.")
@options.json
@click.pass_obj
def check(
    arguments: tuple[str, ...] | None,
    /,
    name: str | None,
    skip: str | None,
    as_json: bool,
    **flags: Any,
) -> int:
    """Replay a monkey run, or a recording, under changed conditions, one at a time."""
    from ..playback.diagnosis.check import check

    options.take_name(name, flags, None)
    config = find_config()
    flags["monkey"] = flags["monkey"] or flags["playback"] is None
    if flags["record"] is not None and not flags["monkey"]:
        raise UsageError(
            "sim check records nothing when it is given a recording. Leave -record out."
        )
    if flags["monkey"] and flags["frames"] is None:
        flags["frames"] = config.check_frames
    kinds = options.cause_kinds(config.check_skip if skip is None else skip.split(","))
    with status_line() as tell:
        found = check(options.settings(arguments=arguments, **flags), kinds, tell)
    if as_json:
        print_json(findings_json.checked(found))
    else:
        print_text(findings_text.checked(found, options.game_flags(flags)))
    return exit_codes.BY_RESULT[found.result]


@click.command()
@options.name
@options.game
@flag("frames", "N", "Look no further than this.", type=NumberType(int))
@options.also_name
@options.json
@click.pass_obj
def explain(
    arguments: tuple[str, ...] | None, /, name: str | None, as_json: bool, **flags: Any
) -> int:
    """Name the source line and the cause of a recording's divergence."""
    from ..playback.diagnosis.explain import explain

    options.take_name(name, flags, "explain")
    with status_line() as tell:
        found = explain(options.settings(arguments=arguments, **flags), tell)
    if as_json:
        print_json(findings_json.explained(found))
    else:
        print_text(findings_text.explained(found, options.game_flags(flags)))
    return exit_codes.BY_RESULT[found.result]


@click.command()
@options.name
@flag("record", "OUT", "Where to write the result.")
@flag("budget", "TIME", "How long to search, as 90, 90s or 5m. Default 45s.", type=Duration())
@options.game
@options.also_name
@options.json
@click.pass_obj
def shrink(
    arguments: tuple[str, ...] | None,
    /,
    name: str | None,
    record: str | None,
    budget: float | None,
    as_json: bool,
    **flags: Any,
) -> int:
    """Find the shortest, simplest input that crashes or diverges in the same way."""
    from ..playback.diagnosis.shrinking.shrink import DEFAULT_BUDGET, shrink

    options.take_name(name, flags, "shrink")
    if record is None:
        raise UsageError("sim shrink needs a name for its result. Add -record=small.")
    budget = budget or find_config().shrink_budget or DEFAULT_BUDGET
    settings = options.settings(arguments=arguments, **flags)
    with status_line(logs=True) as tell:
        found = shrink(settings, recording_path(record), budget, tell)
    if as_json:
        print_json(findings_json.shrunk(found))
    else:
        print_text(findings_text.shrunk(found, options.game_flags(flags)))
    return exit_codes.OK
