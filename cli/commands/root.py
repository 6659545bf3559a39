"""`sim` with no command: plays, records or plays back a game."""

import contextlib
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import click

from ...playback.model.results import Result
from ...playback.model.settings import Settings
from ...playback.process.launch import InProcess, launch
from ...playback.process.supervisor import ChildProcess
from ...playback.run.preparation import prepare
from .. import exit_codes, guess, json_view, options, text_view
from ..flags import INT, YesNo, flag
from ..terminal import game_output, print_result, progress_bar
from . import LazyGroup

_EXAMPLES = """\b
Examples:
  sim -game=main.py -record=run                    play it, and record that
  sim -game=main.py -frames=10000 -record=run -monkey -render=no
  sim -game=main.py -playback=run                  the first field that differs
  sim view bug.zip -game=main.py                   watch a bug report, and take over
  sim why run -game=main.py -field=main.lives      the line that set it
  sim check -game=pong.py:Pong                     provoke a desync, in a class game
  sim explore -game=main.py -out=found             search for crashes
  sim nightly -game=main.py -out=report            every level, many seeds, one page

\b
Flags take one dash or two, and = or a space. A bare NAME is recordings/NAME.simrec.
A script's own arguments go after --.
Exit codes: 0 ran or matched, 1 diverged or failed, 2 bad call or file, 3 crashed or hung."""


def _show_version(context: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        from ...playback.run.environment import versions
        from ...statediff.capture.compiled import why_not

        walker = f"plain Python, because {why_not}" if why_not else "compiled"
        print_result(f"simreplay {versions().get('simreplay', 'unknown')}\nwalker: {walker}")
        context.exit()


@click.group(
    cls=LazyGroup,
    invoke_without_command=True,
    epilog=_EXAMPLES,
    context_settings={"max_content_width": 100},
)
@options.game
@flag("frames", "N", "Stop after this many.", type=INT)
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
@flag("break", "FRAME", "Open the debugger just before that update.", type=INT)
@flag("in-process", None, "Start no child process: for an IDE's debugger.")
@options.json
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and which walker is in use, and exit.",
)
@click.pass_context
def sim(context: click.Context, /, as_json: bool, in_process: bool, **flags: Any) -> int | None:
    """Record a game, play it back, and name the first frame and field that differ."""
    if context.invoked_subcommand or in_process:
        guess.current.drop()
    if context.invoked_subcommand:
        return None
    settings = options.settings(**flags)
    result = run_game(settings, in_process=in_process, as_json=as_json)
    repeat = options.game_flags(flags)
    print_result(json_view.result(result) if as_json else text_view.result(result, repeat))
    # Ctrl-C is a normal end for a recording. But a playback that it cut short is not a match.
    is_cut_short = result.recorded_frames is not None and result.ending == "interrupted"
    if is_cut_short and result.result == "ok":
        return exit_codes.INTERRUPTED
    return exit_codes.BY_RESULT[result.result]


def run_game(settings: Settings, *, in_process: bool = False, as_json: bool = False) -> Result:
    if in_process:
        with _prints_to_stderr() if as_json else contextlib.nullcontext():
            return launch(settings, None, InProcess()).result
    if guess.current.seed is not None and settings.seed is None and not settings.playback:
        settings = replace(settings, seed=guess.current.seed)
    settings, output, waiting = prepare(settings), game_output(as_json), guess.current.child
    if waiting and (waiting.hash_seed, waiting.stdout) != (settings.hash_seed, output.stdout):
        waiting.close()
    # The bar would write over a debugger's prompt.
    with progress_bar(not settings.break_at) as show:
        child = ChildProcess(output=output, progress=show, server=waiting)
        return launch(settings, None, child).result


@contextlib.contextmanager
def _prints_to_stderr() -> Iterator[None]:
    """Redirects the file descriptor, so that what C libraries print is moved too."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(original, 1)
        os.close(original)
