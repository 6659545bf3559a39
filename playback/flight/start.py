"""`record_play`, the flight recorder's public call. It imports little until it has to record."""

import atexit
import dis
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FrameType
from typing import NoReturn, get_args

from ...engine.hosts.hosting import is_hosting, is_set_by_flags
from ...engine.maths import Math, portable
from ..model.settings import as_patterns
from . import say

#: The arguments that mark a `multiprocessing` worker in a packaged build.
_WORKER_FLAGS = {"--multiprocessing-fork", "-c"}

_started: list[bool] = []


def record_play(
    folder: str | os.PathLike[str],
    *,
    build: str | None = None,
    keep: int = 5,
    hotkey: str | None = "f8",
    ignore: Iterable[str] = (),
    notify: Callable[[Path], object] | None = None,
    network: bool = False,
    math: Math = "native",
) -> None:
    """Records this play of a script in `folder`, and packs it there after a crash or `hotkey`.

    It starts the script again from its first line, under the recorder, and does not return. If
    there can be no recording it says why on standard error, and returns. Under `sim` it does
    nothing. `notify` receives the path of each pack, in place of our own notice on the screen.
    Traffic, typed standard input and a library's secrets are stored only with `network`.
    With `math="portable"` the recording replays on another system too.
    """
    is_worker = hasattr(sys, "frozen") and _WORKER_FLAGS.intersection(sys.argv[1:])
    if math not in get_args(Math):
        say(f'math must be "portable" or "native", and is {math!r}. Native maths is used.')
        math = "native"
    if is_set_by_flags() and math != portable.current() == "native":
        say('Under sim, pass -math=portable or set math = "portable" in [tool.sim] as well.')
    if is_hosting() or is_worker or _started:
        return
    caller = sys._getframe(1)
    try:
        from .recorded_play import prepare_play

        play = prepare_play(caller, Path(folder), keep, hotkey, notify)
        ending = play and play.run(
            None if build is None else str(build), as_patterns(ignore), bool(network), math
        )
    except Exception as error:
        say(f"This play is not recorded. {error}")
        return
    if ending:
        _started.append(True)
        _leave(ending, caller)


def _leave(ending: SystemExit, caller: FrameType) -> NoReturn:
    """Exits. The script has already run under the recorder, so its first run must not go on."""
    if not _is_in_try(caller):
        raise ending
    if ending.code is not None and not isinstance(ending.code, int):
        print(ending.code, file=sys.stderr)
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(ending.code if isinstance(ending.code, int) else int(ending.code is not None))


def _is_in_try(frame: FrameType | None) -> bool:
    """Inside a `try`, a bare `except:` would catch our exit and play the game a second time."""
    while frame:
        handlers = dis.Bytecode(frame.f_code).exception_entries  # type: ignore[attr-defined]
        if any(each.start <= frame.f_lasti < each.end for each in handlers):
            return True
        is_script = frame.f_code.co_name == "<module>" and frame.f_globals["__name__"] == "__main__"
        frame = None if is_script else frame.f_back
    return False
