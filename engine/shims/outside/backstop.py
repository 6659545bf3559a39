"""An audit hook that stops a run which is not live from reaching outside past the shims."""

import contextlib
import errno
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from ...in_place import original
from ...patches import Patches, when_imported
from ...tool_work import shims
from ..audit import audited
from ..callers import is_from_process_module
from .game_calls import GameCalls

PROGRAM_REFUSED = PermissionError(errno.EACCES, "sim starts no program in this run")

_SIGNALS = ("os.kill", "os.killpg")
_SENDS = ("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg")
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


def install(patches: Patches, game_calls: GameCalls, warn: Callable[[str], None]) -> None:
    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _SIGNALS:
            is_stopped = game_calls.is_game() and arguments[1] and not _is_ours(arguments[0])
        elif event in _PROGRAMS:
            is_stopped = game_calls.is_own_start()
        else:
            is_stopped = game_calls.is_game() and not _stays_here(event, arguments)
        if not is_stopped:
            return
        what = "reaching the network" if event in _NETWORK else "starting or signalling a program"
        with shims(on=False):
            warn(f"The game was stopped from {what} ({event}). -live lets it reach outside.")
        if event in _NETWORK:
            raise ConnectionRefusedError(errno.ECONNREFUSED, "sim opens no connection in this run")
        raise PermissionError(*PROGRAM_REFUSED.args)

    events = *_NETWORK, *_PROGRAMS, *_SIGNALS, "webbrowser.open"
    patches.stack.enter_context(audited(events, check))
    patches.stack.enter_context(when_imported("_overlapped", partial(_audit_overlapped, patches)))


def _audit_overlapped(patches: Patches) -> None:
    """Windows' asynchronous sockets raise no audit events. The address is their last argument."""

    def with_event(event: str, real: Any) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            sys.audit(event, None, arguments[-1])
            return real(*arguments)

        return call

    module: Any = sys.modules["_overlapped"]
    patches.set(module, WSAConnect=with_event("socket.connect", original(module.WSAConnect)))
    for name, event in {"ConnectEx": "socket.connect", "WSASendTo": "socket.sendto"}.items():
        patches.set(module.Overlapped, **{name: with_event(event, vars(module.Overlapped)[name])})


def _is_ours(process: int) -> bool:
    """Whether it is this process or a child of it. Any other number may come from the recording."""
    if process == os.getpid():
        return True
    with contextlib.suppress(ChildProcessError, AttributeError):  # not every system has `waitid`
        os.waitid(os.P_PID, max(process, 1), os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return True
    return is_from_process_module(sys._getframe(3))


def _stays_here(event: str, arguments: tuple[Any, ...]) -> bool:
    """Whether the call is on a socket pair, or on a socket between the game's own processes."""
    if event not in _SENDS:
        return False
    caller = sys._getframe(3)
    is_path = not isinstance(arguments[1], tuple)
    return (
        caller.f_code.co_name.endswith("socketpair")
        or arguments[1] is None
        or (is_path and is_from_process_module(caller))
    )
