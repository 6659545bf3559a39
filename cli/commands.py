"""The commands and their flags."""

from typing import Any

import click

from ..playback.model.paths import recording_path
from . import exit_codes, info_text, json_view, options, text_view
from .bot_commands import bot, levels
from .finding_commands import check, explain, shrink
from .flags import NumberType, YesNo
from .launch import run_game
from .nightly_commands import nightly, update
from .options import flag
from .report_commands import diff, pack, video, view
from .terminal import print_json, print_text
from .test_command import test

_EXAMPLES = """\b
Examples:
  sim demo                                   record, match, catch and explain a desync
  sim -record=mine                           play the sample game in a window
  sim -game=main.py -frames=10000 -record=run -monkey -render=no
  sim -game=main.py -playback=run            name the first field that differs
  sim -game=pong.py:Pong -record=mine        a class game
  sim check -game=main.py                    provoke what a plain replay hides
  sim explain run -game=main.py              the line and the cause of a desync
  sim shrink run -game=main.py -record=few   the few presses that matter
  sim pack run -out=bug.zip                  a small attachment for a bug report
  sim view bug.zip -game=main.py             watch it, seek, and take over
  sim diff mine theirs                       where two recordings part
  sim nightly -game=main.py -out=report      every level, many seeds, one page
  sim bot -goal=EXIT -out=map.png            can this level be finished?
  sim levels -level='puzzle:1..50'           grade generated levels
  sim test vault.toml                        achieve a recording's messages again
  sim info run

Flags take one dash or two, and = or a space. A bare NAME is recordings/NAME.simrec.
A script's own arguments go after --.
Exit codes: 0 ran or matched, 1 diverged or failed, 2 bad call or file, 3 crashed or hung."""


@click.group(
    invoke_without_command=True, epilog=_EXAMPLES, context_settings={"max_content_width": 100}
)
@options.game
@flag("frames", "N", "Stop after this many.", type=NumberType(int))
@flag("monkey", None, "Play with random input.")
@options.new_run
@flag("coverage", None, "List the game's functions that were never reached.")
@flag("record", "NAME", "Write a recording.")
@flag("slim", None, "Record at most 270 bytes of state a frame, whatever the world's size.")
@flag("sync", None, "Wait for the disk on every frame, so that a power loss costs none.")
@flag("playback", "NAME", "Replay a recording, and compare every frame.")
@flag("render", "yes|no|offscreen", "Default: yes, but no in playback.", type=YesNo("offscreen"))
@flag("vsync", "yes|no", "Default: yes, but no in playback.", type=YesNo())
@flag("compare", "yes|no", "With no, playback only plays the input.", type=YesNo(), default="yes")
@options.writes
@flag("keep-going", None, "Play on past a divergence, and show how it spreads or heals.")
@flag("break", "FRAME", "Open the debugger just before that update.", type=NumberType(int))
@flag("in-process", None, "Start no child process: for an IDE's debugger.")
@options.json
@click.version_option(package_name="simreplay", message="simreplay %(version)s")
@click.pass_context
def sim(context: click.Context, /, as_json: bool, in_process: bool, **flags: Any) -> int | None:
    """Record a game, play it back, and name the first frame and field that differ."""
    if context.invoked_subcommand:
        return None
    settings = options.settings(arguments=context.obj, **flags)
    result = run_game(settings, in_process=in_process, as_json=as_json)
    if as_json:
        print_json(json_view.result(result))
    else:
        print_text(text_view.result(result, options.game_flags(flags)))
    return exit_codes.of(result)


@sim.command()
@click.argument("name")
@flag("fields", None, "List the fields that were compared.")
@flag("messages", None, "List each message, with its time and the player's position.")
@options.json
def info(name: str, fields: bool, messages: bool, as_json: bool) -> None:
    """Describe a recording: its header, frames, messages, and what was not compared."""
    from ..playback.tools.info import read_info

    found = read_info(recording_path(name), fields, messages)
    if as_json:
        print_json(json_view.info(found))
    else:
        print_text(info_text.info(found))


@sim.command()
@options.json
def demo(as_json: bool) -> int:
    """Record the sample game, match it, then catch a desync and explain it."""
    from .demo import run_demo

    return run_demo(as_json)


for _command in (
    check,
    explain,
    shrink,
    pack,
    diff,
    view,
    video,
    nightly,
    update,
    bot,
    levels,
    test,
):
    sim.add_command(_command)
