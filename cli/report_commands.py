"""The commands for a bug report: `pack`, `diff`, `view` and `video`."""

import os
from typing import Any

import click

from ..engine import UsageError
from ..playback.model.paths import recording_path
from . import exit_codes, options, reports_json, reports_text
from .config import find_config
from .flags import NumberType, YesNo
from .options import flag
from .progress import progress_bar
from .terminal import print_json, print_text


@click.command()
@options.name
@flag("out", "FILE.zip", "Default: NAME.zip.")
@options.also_name
@options.json
def pack(name: str | None, out: str | None, as_json: bool, **flags: Any) -> None:
    """Make a small zip file for a bug report: a slim recording, and a report to paste."""
    from ..playback.tools.pack import pack

    options.take_name(name, flags, "pack")
    source = recording_path(flags["playback"])
    path = options.out_path(out, f"{source.stem}.zip", "a file's name, such as bug.zip")
    with progress_bar() as show:
        made = pack(source, path, show)
    if as_json:
        print_json(reports_json.packed(made))
    else:
        print_text(reports_text.packed(made))


@click.command()
@click.argument("names", nargs=-1, metavar="A B")
@flag("only", "PATTERN", "Compare only these fields. May be repeated.", multiple=True)
@flag("ignore", "PATTERN", "Do not compare these fields. May be repeated.", multiple=True)
@flag("frames", "N", "Compare no further than this.", type=NumberType(int))
@flag("input", "yes|no", "With no, go on past different input.", type=YesNo(), default="yes")
@options.json
def diff(names: tuple[str, ...], ignore: tuple[str, ...], as_json: bool, **flags: Any) -> int:
    """Find where two recordings part, with no game at hand."""
    from ..playback.tools.diff import DiffScope, compare_recordings

    if len(names) != 2:
        raise UsageError("sim diff needs two recordings, as in: sim diff mine theirs.zip")
    scope = DiffScope(ignore=find_config().ignore + ignore, **flags)
    first, second = map(recording_path, names)
    found = compare_recordings(first, second, scope, any_games=False)
    if as_json:
        print_json(reports_json.compared(found))
    else:
        print_text(reports_text.compared(found))
    return exit_codes.BY_RESULT[found.result]


@click.command()
@options.name
@flag("from", "FRAME", "The frame to open at. Default 0.", type=NumberType(int))
@flag("record", "OUT", "Where a takeover is recorded. Default: NAME-takeover.")
@options.writes
@options.game
@options.also_name
@options.json
@click.pass_obj
def view(
    arguments: tuple[str, ...] | None,
    /,
    name: str | None,
    first: int | None,
    record: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Watch a recording in a window: pause, step, seek, and take over."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from ..playback.viewer.viewer import view

    options.take_name(name, flags, "view")
    takeover = record or f"{recording_path(flags['playback']).stem.replace('.', '-')}-takeover"
    settings = options.settings(arguments=arguments, **flags)
    found = view(settings, first or 0, recording_path(takeover))
    if as_json:
        print_json(reports_json.viewed(found))
    else:
        print_text(reports_text.viewed(found, options.game_flags(flags)))


@click.command()
@options.name
@flag("out", "FILE", "A .gif or an .mp4. Default: NAME.gif.")
@flag("from", "FRAME", "Default 0.", type=NumberType(int))
@flag("to", "FRAME", "Default: the last.", type=NumberType(int))
@flag("fps", "N", "Pictures a second. Default 25 for a GIF, 60 for an MP4.", type=NumberType(int))
@flag("speed", "X", "Such as 1/4 or 2. Default 1.", type=NumberType(float), default="1")
@flag("width", "PIXELS", "Default: the game's own.", type=NumberType(int))
@flag("overlay", "yes|no", "With no, only the game's picture.", type=YesNo(), default="yes")
@options.game
@options.also_name
@options.json
@click.pass_obj
def video(
    arguments: tuple[str, ...] | None,
    /,
    name: str | None,
    out: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Write a range of frames as a GIF or an MP4, with no window."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from ..playback.viewer.video import Cut, export

    options.take_name(name, flags, "video")
    cut = Cut(
        **{key: flags.pop(key) for key in ("first", "to", "fps", "speed", "width", "overlay")}
    )
    settings = options.settings(arguments=arguments, **flags)
    stem = recording_path(flags["playback"]).stem
    path = options.out_path(out, f"{stem}.gif", "a file's name, such as bug.gif")
    with progress_bar() as show:
        made = export(settings, path, cut, show)
    if as_json:
        print_json(reports_json.exported(made))
    else:
        print_text(reports_text.exported(made))
