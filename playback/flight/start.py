"""`record_play`, the one call. Little is imported until it has something to do."""

import atexit
import dis
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FrameType
from typing import NoReturn

from ...engine.hosts.hosting import is_hosting
from ..model.settings import as_patterns
from . import say

#: What Python does in a process that `multiprocessing` has started in a packaged build.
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
) -> None:
    """Records this play of a script in `folder`, and packs it there after a crash or `hotkey`.

    It starts the script again from its first line, under the recorder, and does not return. If
    there can be no recording it says why on standard error, and returns. Under `sim` it does
    nothing. `notify` is given the path of each pack, in place of our own notice on the screen.
    """
    is_worker = hasattr(sys, "frozen") and _WORKER_FLAGS.intersection(sys.argv[1:])
    if is_hosting() or is_worker or _started:
        return
    caller = sys._getframe(1)
    try:
        from .recorded_play import RecordedPlay

        flight = RecordedPlay.of(caller, Path(folder), keep, hotkey, notify)
        ending = flight and flight.fly(None if build is None else str(build), as_patterns(ignore))
    except Exception as error:
        say(f"This play is not recorded. {error}")
        return
    if ending:
        _started.append(True)
        _leave(ending, caller)


def _leave(ending: SystemExit, caller: FrameType) -> NoReturn:
    """The script has run to its end, so the rest of its first start must not."""
    if not _is_in_try(caller):
        raise ending
    if ending.code is not None and not isinstance(ending.code, int):
        print(ending.code, file=sys.stderr)
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(ending.code if isinstance(ending.code, int) else int(ending.code is not None))


def _is_in_try(frame: FrameType | None) -> bool:
    """Where a bare `except:` would take our exit, and play the game a second time."""
    while frame:
        handlers = dis.Bytecode(frame.f_code).exception_entries  # type: ignore[attr-defined]
        if any(each.start <= frame.f_lasti < each.end for each in handlers):
            return True
        is_script = frame.f_code.co_name == "<module>" and frame.f_globals["__name__"] == "__main__"
        frame = None if is_script else frame.f_back
    return False
