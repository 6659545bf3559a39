"""An audit hook that stops a run which is not live from reaching outside past the shims."""

import contextlib
import errno
import sys
from collections.abc import Callable
from typing import Any

from ...tool_work import shims
from ..audit import audited
from ..callers import is_machine_call
from .askers import Askers

_SENDS = ("socket.connect", "socket.sendto", "socket.sendmsg")
_LOOK_UPS = ("getaddrinfo", "gethostbyname", "gethostbyaddr", "getnameinfo")
_NETWORK = (*_SENDS, *(f"socket.{name}" for name in _LOOK_UPS))
_PROGRAMS = (
    "subprocess.Popen",
    "os.system",
    "os.exec",
    "os.posix_spawn",
    "os.spawn",
    "os.startfile",
)


def guarding(
    askers: Askers, warn: Callable[[str], None]
) -> contextlib.AbstractContextManager[None]:
    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _PROGRAMS:
            is_stopped = askers.is_own_start()
        else:
            is_stopped = askers.is_game() and not _stays_here(event, arguments)
        if not is_stopped:
            return
        what = "reaching the network" if event in _NETWORK else "starting a program"
        with shims(on=False):
            warn(f"The game was stopped from {what} ({event}). -live lets it reach outside.")
        if event in _NETWORK:
            raise ConnectionRefusedError(errno.ECONNREFUSED, "sim opens no connection in this run")
        raise PermissionError(errno.EACCES, "sim starts no program in this run")

    return audited((*_NETWORK, *_PROGRAMS, "webbrowser.open"), check)


def _stays_here(event: str, arguments: tuple[Any, ...]) -> bool:
    """A pair of sockets, or one between the game's own processes."""
    if event not in _SENDS:
        return False
    caller = sys._getframe(3)
    is_path = not isinstance(arguments[1], tuple)
    return (
        caller.f_code.co_name.endswith("socketpair")
        or arguments[1] is None
        or (is_path and is_machine_call(caller))
    )
