"""An audit hook that blocks and reports any write that would bypass the overlay."""

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

from ...crash import Owns, innermost_own
from ...tool_work import shims, this_thread
from ...wording import shown_path
from ..audit import audited
from .databases import file_of
from .disk import is_device, kind_of, path_of, real_path
from .file_calls import DELETES_ON_CLOSE
from .overlay import Overlay

_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | DELETES_ON_CLOSE


class _Target(NamedTuple):
    """The positions, among an event's arguments, of a path that is changed and of its `dir_fd`."""

    path: int = 0
    folder: int | None = None


_WRITES = {
    **dict.fromkeys(("open", "os.truncate", "sqlite3.connect"), (_Target(),)),
    **dict.fromkeys(("os.setxattr", "os.removexattr", "os.chflags"), (_Target(),)),
    **dict.fromkeys(("os.remove", "os.rmdir"), (_Target(0, 1),)),
    **dict.fromkeys(("os.mkdir", "os.chmod"), (_Target(0, 2),)),
    **dict.fromkeys(("os.chown", "os.utime"), (_Target(0, 3),)),
    **dict.fromkeys(("os.rename", "os.link"), (_Target(0, 2), _Target(1, 3))),
    "os.symlink": (_Target(1, 2),),
    **dict.fromkeys(("_winapi.CopyFile2", "_winapi.CreateJunction"), (_Target(1),)),
}


def guarding(
    overlay: Overlay, owns: Owns, warn: Callable[[str], None]
) -> contextlib.AbstractContextManager[None]:
    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if this_thread.are_shims_off or (event == "open" and not _is_writing(*arguments)):
            return
        with shims(on=False):
            for target in _WRITES[event]:
                path = _path(event, arguments, target)
                if path and not (overlay.is_spared(path) or _is_harmless(event, path)):
                    place = _place(sys._getframe(), owns)
                    warn(
                        f"A write to {shown_path(path)} was stopped{place}: "
                        f"that call ({event}) cannot be sent to the overlay."
                    )
                    reason = "sim stopped a write to the real disk"
                    raise PermissionError(errno.EACCES, reason, path)

    return audited(_WRITES, check)


def _is_writing(path: Any, mode: str | None, flags: int) -> bool:
    return bool(flags & _WRITING_FLAGS or {*"wax+"} & {*(mode or "")})


def _path(event: str, arguments: tuple[Any, ...], target: _Target) -> str | None:
    given = arguments[target.path]
    if isinstance(given, int):
        # These two need a descriptor that is open for writing, and that was checked as it opened.
        return None if event in ("open", "os.truncate") else path_of(given)
    if not isinstance(given, str | bytes | os.PathLike):
        return None
    text = file_of(os.fsdecode(given)) if event == "sqlite3.connect" else os.fsdecode(given)
    if not text or "\0" in text:
        return None
    if is_device(text):
        return text
    folder = -1 if target.folder is None else arguments[target.folder]
    start = "" if folder is None or folder < 0 else path_of(folder) or ""
    try:
        return real_path(os.path.join(start, text), follows=event == "open")
    except OSError:  # the working folder is gone, so the call will fail
        return None


def _is_harmless(event: str, path: str) -> bool:
    """A pipe or a device may be opened."""
    return event == "open" and (
        is_device(path) or kind_of(path) not in (None, stat.S_IFREG, stat.S_IFDIR)
    )


def _place(frame: FrameType | None, owns: Owns) -> str:
    frame = innermost_own(frame, owns)
    return f" at {shown_path(frame.f_code.co_filename)}:{frame.f_lineno}" if frame else ""
