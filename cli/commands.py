"""The commands and their flags."""

from collections.abc import Callable
from typing import Any

import click

from ..engine.monkey import Steering
from ..engine.spec import SAMPLE, GameSpec
from ..playback.paths import recording_path
from ..playback.settings import DEFAULT_TIMEOUT, Settings
from . import exit_codes, json_view, text_view
from .config import existing_folder, find_config
from .flags import Flag, Number, Switch, YesNo, key_list, rectangle
from .launch import launch
from .terminal import print_json, print_text

_EXAMPLES = """\b
Examples:
  sim demo                                   record, match, and catch a desync
  sim -record=mine                           play the sample game in a window
  sim -game=main.py -frames=10000 -record=run -monkey -render=no
  sim -game=main.py -playback=run            name the first field that differs
  sim -game=pong.py:Pong -record=mine        a class game
  sim info run

Flags take one dash or two, and = or a space. A bare NAME is recordings/NAME.simrec.
A script's own arguments go after --.
Exit codes: 0 ran or matched, 1 diverged, 2 bad call or file, 3 crashed or hung."""


def _flag(name: str, metavar: str | None, text: str, **more: Any) -> Callable[[Any], Any]:
    names = (
        f"--{name}",
        {"break": "break_at", "json": "as_json"}.get(name, name.replace("-", "_")),
    )
    if metavar is None:
        return click.option(*names, cls=Switch, type=YesNo(), default="no", help=text)
    return click.option(*names, cls=Flag, metavar=metavar, help=text, **more)


_json = _flag("json", None, "Print one JSON object, and the game's prints to standard error.")


@click.group(
    invoke_without_command=True, epilog=_EXAMPLES, context_settings={"max_content_width": 100}
)
@_flag(
    "game", "main.py", "A script, FILE.py:Class, or a module. Default: [tool.sim], else the sample."
)
@_flag("level", "LEVEL", "Default: the game's first.")
@_flag("seed", "N", "Default: a new one, which is printed.", type=Number(int))
@_flag("frames", "N", "Stop after this many.", type=Number(int))
@_flag(
    "timestep", "SECONDS", "Default 1/60. With real, dt is measured.", type=Number(float, "real")
)
@_flag("monkey", None, "Play with random input.")
@_flag("keys", "A,B", "What the monkey presses. Default: what the game declares or mentions.")
@_flag("never", "A,B", "What the monkey must not press.")
@_flag("mouse-area", "X,Y,W,H", "Where the monkey keeps the mouse.")
@_flag("coverage", None, "List the game's functions that were never reached.")
@_flag("pixels", None, "Compare each frame's picture too, in a script.")
@_flag("cwd", "FOLDER", "Where to run the game. Default for a script: its own folder.")
@_flag("record", "NAME", "Write a recording.")
@_flag("playback", "NAME", "Replay a recording, and compare every frame.")
@_flag("render", "yes|no|offscreen", "Default: yes, but no in playback.", type=YesNo("offscreen"))
@_flag("vsync", "yes|no", "Default: yes, but no in playback.", type=YesNo())
@_flag("ignore", "PATTERN", "Do not compare these fields. May be repeated.", multiple=True)
@_flag("compare", "yes|no", "With no, playback only plays the input.", type=YesNo(), default="yes")
@_flag("break", "FRAME", "Open the debugger just before that update.", type=Number(int))
@_flag(
    "timeout",
    "SECONDS",
    f"A longer frame is a hang. Default {DEFAULT_TIMEOUT:g}.",
    type=Number(float),
)
@_flag("in-process", None, "Start no child process: for an IDE's debugger.")
@_json
@click.version_option(package_name="simreplay", message="simreplay %(version)s")
@click.pass_context
def sim(context: click.Context, /, as_json: bool, in_process: bool, **flags: Any) -> int | None:
    """Record a game, play it back, and name the first frame and field that differ."""
    if context.invoked_subcommand:
        return None
    settings = _settings(arguments=context.obj, **flags)
    result = launch(settings, in_process=in_process, as_json=as_json)
    if as_json:
        print_json(json_view.result(result))
    else:
        print_text(text_view.result(result, flags["game"]))
    return exit_codes.of(result)


def _settings(
    game: str | None,
    record: str | None,
    playback: str | None,
    ignore: tuple[str, ...],
    timeout: float | None,
    keys: str | None,
    never: str | None,
    mouse_area: str | None,
    cwd: str | None,
    **flags: Any,
) -> Settings:
    config = find_config()
    is_configured = game is None and config.game is not None
    return Settings(
        game=GameSpec.parse(config.game or SAMPLE, config.folder if is_configured else None)
        if game is None
        else GameSpec.parse(game),
        record=None if record is None else recording_path(record),
        playback=None if playback is None else recording_path(playback),
        ignore=config.ignore + ignore,
        timeout=config.timeout or DEFAULT_TIMEOUT if timeout is None else timeout,
        cwd=config.cwd if cwd is None else existing_folder(cwd, "-cwd"),
        steering=Steering(
            keys=config.keys if keys is None else key_list(keys),
            never=config.never + key_list(never or ""),
            area=None if mouse_area is None else rectangle(mouse_area),
        ),
        **flags,
    )


@sim.command()
@click.argument("name")
@_flag("fields", None, "List the fields that were compared.")
@_json
def info(name: str, fields: bool, as_json: bool) -> None:
    """Describe a recording: its header, frames, messages, and what was not compared."""
    from ..playback.info import read_info

    found = read_info(recording_path(name), fields)
    if as_json:
        print_json(json_view.info(found))
    else:
        print_text(text_view.info(found))


@sim.command()
@_json
def demo(as_json: bool) -> int:
    """Record the sample game, match it, then catch a desync."""
    from .demo import run_demo

    return run_demo(as_json)
