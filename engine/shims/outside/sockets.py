"""Records and replays sockets and name look-ups. A replay never connects or binds a socket."""

import _socket
import errno
import io
import os
import socket
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from ...in_place import original
from ...patches import Patches
from ...tool_work import shims, this_thread
from ..callers import is_from_process_module
from ..threads.scheduler import Wait
from .calls import LARGEST_READ, Call, is_ready, never_ready, os_error, unless_blocked
from .channels import NETWORK, Channel
from .game_calls import GameCalls
from .log import ExchangeLog

#: Above the tool's own descriptors, so that a socket has the same one in every run.
_FIRST_DESCRIPTOR = 128
_LARGEST_QUICK_SEND = 4096  # bytes that a writable socket takes without blocking
_DONT_WAIT, _WAIT_ALL = (getattr(socket, name, 0) for name in ("MSG_DONTWAIT", "MSG_WAITALL"))


_RESET, _REFUSED = os_error(errno.ECONNRESET), os_error(errno.ECONNREFUSED)
#: The methods that never wait, each with its `Call.fallback`.
_SETTINGS: dict[str, object] = {
    **dict.fromkeys(("bind", "listen", "shutdown", "setsockopt")),
    "getsockname": ("0.0.0.0", 0),
    "getpeername": os_error(errno.ENOTCONN),
    "getsockopt": 0,
}
#: The `Call.returns` of each method that receives.
_RECEIVED = {"recv": bytes, "recvfrom": [bytes, object], "recvmsg": [bytes, list, int, object]}
_LOOK_UPS = ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr", "getnameinfo")


def _shown_address(address: Any) -> str:
    if isinstance(address, tuple) and len(address) > 1:
        host = address[0].decode(errors="replace") if type(address[0]) is bytes else address[0]
        return f"[{host}]:{address[1]}" if ":" in str(host) else f"{host}:{address[1]}"
    return os.fsdecode(address) if isinstance(address, str | bytes) else str(address)


class Sockets:
    def __init__(self, patches: Patches, log: ExchangeLog, game_calls: GameCalls) -> None:
        self._log, self._game_calls, self._channels = log, game_calls, log.channels
        #: By descriptor, the channel of a socket that is passing from one object to another.
        self._passing: dict[int, Channel] = {}
        self._install_making(patches)
        methods: dict[str, Any] = {
            **dict.fromkeys(("recv", "recvfrom", "recvmsg"), self._receive),
            **dict.fromkeys(("recv_into", "recvfrom_into"), self._receive_into),
            "recvmsg_into": self._receive_scattered,
            **dict.fromkeys(("send", "sendall", "sendto", "sendmsg"), self._send),
            **dict.fromkeys(("connect", "connect_ex"), self._connect),
            **dict.fromkeys(_SETTINGS, self._set),
            "_accept": self._accept,
        }
        for name, method in methods.items():
            if hasattr(socket.socket, name):
                patches.set(socket.socket, **{name: self._shim(name, method)})
        for name in (*_LOOK_UPS, "gethostname"):
            patches.set(_socket, **{name: partial(self._look_up, original(vars(_socket)[name]))})

    def _install_making(self, patches: Patches) -> None:
        kind: Any = socket.socket
        make, detach, dup, pair = kind.__init__, kind.detach, kind.dup, socket.socketpair

        def __init__(
            sock: Any, family: int = -1, type: int = -1, proto: int = -1, fileno: Any = None
        ) -> None:
            with shims(on=False):
                make(sock, family, type, proto, fileno)
            channel = None
            if fileno is not None:
                channel = self._passing.pop(fileno, None) or self._channels.at(fileno)
            elif self._game_calls.is_game() and not _is_between_processes(sock):
                channel = self._channels.new(NETWORK)
                _move_up(sock)
            if channel:
                self._channels.give(sock, channel)

        def dup_with_channel(sock: Any) -> Any:
            copy = dup(sock)
            if channel := self._channels.of(sock):
                self._channels.give(copy, channel)
            return copy

        def detach_with_channel(sock: Any) -> int:
            channel, descriptor = self._channels.of(sock), detach(sock)
            if channel and not self._channels.at(descriptor):
                self._passing = {descriptor: channel}
            return int(descriptor)

        def socketpair(*arguments: Any, **options: Any) -> Any:
            self._passing = {}
            with shims(on=False):  # on Windows it connects two sockets
                return pair(*arguments, **options)

        patches.set(kind, __init__=__init__, dup=dup_with_channel, detach=detach_with_channel)
        patches.set(kind, sendfile=kind._sendfile_use_send)
        patches.set(socket, socketpair=socketpair)

    def _shim(self, name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        real = getattr(_socket.socket, name)

        def call(sock: Any, /, *arguments: Any, **options: Any) -> Any:
            if this_thread.are_shims_off or sock.fileno() < 0:
                return real(sock, *arguments, **options)
            if channel := self._channels.of(sock):
                return method(name, channel, sock, *arguments, **options)
            if name.startswith("recv") and not is_from_process_module(sys._getframe()):
                self._wait_for_thread(sock, _flags(name, arguments) or options.get("flags", 0))
            return real(sock, *arguments, **options)

        return call

    def _wait_for_thread(self, sock: Any, flags: int) -> None:
        """Lets the other threads run until a socket with no channel, one of a pair, has data."""
        scheduler, timeout = self._log.scheduler, sock.gettimeout()
        if not (scheduler and scheduler.is_needed()) or timeout == 0 or flags & _DONT_WAIT:
            return
        wait = Wait(partial(is_ready, sock), scheduler.due_after(timeout), is_on_descriptor=True)
        if scheduler.wait_until(wait) == 0:
            with shims(on=False):
                if not is_ready(sock):
                    raise TimeoutError("timed out")

    def _read(self, call: Call, sock: Any, flags: int) -> Any:
        if sock.gettimeout() != 0 and not flags & _DONT_WAIT:
            is_quick = never_ready if flags & _WAIT_ALL else partial(is_ready, sock)
            return self._log.call(call, is_quick)
        call = call._replace(real=partial(unless_blocked, call.real))
        return self._log.poll(call, if_nothing=os_error(errno.EWOULDBLOCK))

    def _receive(self, name: str, channel: Channel, sock: Any, size: int, /, *more: Any) -> Any:
        real = partial(getattr(_socket.socket, name), sock, min(size, LARGEST_READ), *more)
        is_stream = name == "recv" and sock.type == socket.SOCK_STREAM
        fallback, returns = b"" if is_stream else _RESET, _RECEIVED[name]
        call = Call(channel, name, real, fallback, returns, brings_data=True)
        if name == "recvfrom":
            call = call._replace(address_in=lambda result: _shown_address(result[1] or ""))
        return self._read(call, sock, _flags(name, (size, *more)))

    def _receive_into(
        self, name: str, channel: Channel, sock: Any, buffer: Any, nbytes: int = 0, flags: int = 0
    ) -> Any:
        """Reads into a copy, or the real call could change the buffer in another thread's turn."""
        with memoryview(buffer) as whole, whole.cast("B") as view:
            if view.readonly or not 0 <= nbytes <= len(view):
                return getattr(_socket.socket, name)(sock, buffer, nbytes, flags)  # which raises
            name = name.removesuffix("_into")
            found = self._receive(name, channel, sock, nbytes or len(view), flags)
            data = (found if name == "recv" else found[0])[: len(view)]
            view[: len(data)] = data
        return len(data) if name == "recv" else (len(data), found[1])

    def _receive_scattered(
        self, name: str, channel: Channel, sock: Any, buffers: Any, /, *more: Any
    ) -> Any:
        buffers = [*buffers]
        if not all(_is_buffer(each) and not memoryview(each).readonly for each in buffers):
            return getattr(_socket.socket, name)(sock, buffers, *more)  # which raises
        views = [memoryview(each).cast("B") for each in buffers]
        data, *rest = self._receive("recvmsg", channel, sock, sum(map(len, views)), *more)
        source = io.BytesIO(data)
        return sum(map(source.readinto, views)), *rest

    def _accept(self, name: str, channel: Channel, sock: Any) -> Any:
        made: list[int] = []

        def real() -> Any:
            descriptor, address = _socket.socket._accept(sock)  # type: ignore[attr-defined]
            made.append(descriptor)
            return (address,)

        call = Call(channel, "accept", real, os_error(errno.ECONNABORTED), [object])
        (address,) = self._read(call, sock, 0)
        with shims(on=False):
            descriptor = made[0] if made else _socket.socket(sock.family, sock.type).detach()
        descriptor = _moved_up(descriptor)
        self._passing = {descriptor: self._channels.new(NETWORK, _shown_address(address))}
        return descriptor, address

    def _send(self, name: str, channel: Channel, sock: Any, data: Any, /, *more: Any) -> Any:
        send = getattr(_socket.socket, name)
        if name != "sendmsg" and not _is_buffer(data):
            return send(sock, data, *more)  # which raises
        sent = b"".join(data if name == "sendmsg" else [data])
        real = partial(send, sock, [sent] if name == "sendmsg" else sent, *more)
        has_address = more and (name == "sendto" or len(more) == 3)
        call = Call(channel, name, real, _RESET, type(None) if name == "sendall" else int, sent)
        call = call._replace(
            extra_send=lambda: None if name == "sendall" else len(sent),
            to=_shown_address(more[-1]) if has_address else None,
        )
        if sock.gettimeout() == 0:
            return self._log.call(call)
        return self._log.call(
            call, lambda: len(sent) <= _LARGEST_QUICK_SEND and is_ready(sock, True)
        )

    def _connect(self, name: str, channel: Channel, sock: Any, address: Any, /) -> Any:
        channel.address = _shown_address(address)
        real = partial(getattr(_socket.socket, name), sock, address)
        fallback = _REFUSED if name == "connect" else _REFUSED.errno
        call = Call(channel, name, real, fallback, sent=b"")
        return self._log.call(call, never_ready if sock.gettimeout() != 0 else None)

    def _set(self, name: str, channel: Channel, sock: Any, /, *arguments: Any) -> Any:
        if name == "bind" and arguments:
            channel.address, self._channels.has_listened = _shown_address(arguments[0]), True
        real = partial(getattr(_socket.socket, name), sock, *arguments)
        fallback = sock.type.value if arguments[1:] == (socket.SO_TYPE,) else _SETTINGS[name]
        call = Call(channel, name, real, fallback, is_harmless=name != "getpeername")
        return self._log.call(call)

    def _look_up(self, real: Any, /, *arguments: Any, **options: Any) -> Any:
        ask = partial(real, *arguments, **options)
        if not self._game_calls.is_game():
            return ask()
        channel = Channel(NETWORK)
        if not arguments:
            return self._log.call(Call(channel, real.__name__, ask, "localhost", is_harmless=True))
        fallback = socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        address = _shown_address(arguments[:2] if real.__name__ == "getaddrinfo" else arguments[0])
        call = Call(channel, real.__name__, ask, fallback, sent=b"", to=address)
        return self._log.call(call, never_ready)


def _flags(name: str, arguments: tuple[Any, ...]) -> Any:
    """Returns the flags among the positional arguments of a method that receives."""
    position = 1 if name in ("recv", "recvfrom") else 2
    return arguments[position] if position < len(arguments) else 0


def _is_buffer(data: Any) -> bool:
    try:
        memoryview(data).release()
    except TypeError:
        return False
    return True


def _is_between_processes(sock: Any) -> bool:
    is_local = sock.family == getattr(socket, "AF_UNIX", None)
    return is_local and is_from_process_module(sys._getframe())


def _move_up(sock: Any) -> None:
    if os.name == "posix":
        details = sock.family, sock.type, sock.proto
        timeout, descriptor = sock.gettimeout(), _moved_up(_socket.socket.detach(sock))
        _socket.socket.__init__(sock, *details, descriptor)
        sock.settimeout(timeout)


def _moved_up(descriptor: int) -> int:
    """Replaces a descriptor with the lowest free one from `_FIRST_DESCRIPTOR` on."""
    if os.name != "posix":
        return descriptor
    import fcntl

    try:
        moved: int = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, _FIRST_DESCRIPTOR)
    except OSError:  # the process's limit on descriptors may be lower
        return descriptor
    os.close(descriptor)
    return moved
