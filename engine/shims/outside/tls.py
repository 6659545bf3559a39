"""Records and replays TLS as plain text. A replay makes no handshake, and checks no certificate."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from ...patches import Patches
from ...tool_work import this_thread
from .calls import LARGEST_READ, Call, IsReady, never_ready, unless_blocked
from .channels import NETWORK, Channel
from .game_calls import GameCalls
from .log import ExchangeLog

_WANTS_READ = "The operation did not complete (read)"
_QUESTIONS = "pending getpeercert cipher shared_ciphers version compression selected_alpn_protocol"


def install(patches: Patches, log: ExchangeLog, game_calls: GameCalls) -> None:
    """Call it once `ssl` is imported."""
    ssl: Any = sys.modules["ssl"]
    connection, buffer = ssl._ssl._SSLSocket, ssl.MemoryBIO
    reset = ConnectionResetError(0, "The connection is closed")

    def channel_of(thing: Any) -> Channel | None:
        """asyncio encrypts in memory. What that gives is recorded, and then sent on a socket."""
        owner = getattr(thing, "owner", None)
        if isinstance(owner, ssl.SSLSocket):
            return log.channels.of(owner)
        host = getattr(thing, "server_hostname", None) or "TLS"
        return Channel(NETWORK, address=host) if game_calls.is_game() else None

    def replace(kind: type, name: str, shim: Callable[..., Any]) -> None:
        real = vars(kind)[name]

        def call(thing: Any, /, *arguments: Any) -> Any:
            if this_thread.are_shims_off or not (channel := channel_of(thing)):
                return real(thing, *arguments)
            plain = Call(channel, f"{kind.__name__}.{name}", partial(real, thing, *arguments))
            return shim(plain, partial(real, thing), thing, *arguments)

        patches.set(kind, **{name: call})

    def may_block(thing: Any) -> IsReady | None:
        is_socket = isinstance(thing.owner, ssl.SSLSocket)
        return never_ready if is_socket and thing.owner.gettimeout() != 0 else None

    def read(call: Call, real: Any, thing: Any, size: int, into: Any = None) -> Any:
        if into is not None:
            with memoryview(into) as whole, whole.cast("B") as view:
                size = min(size, len(view)) if size > 0 else len(view)
                data = read(call, real, thing, size)[:size]
                view[: len(data)] = data
            return len(data)
        ask = partial(real, min(size, LARGEST_READ))
        call = call._replace(real=ask, fallback=b"", returns=bytes, brings_data=True)
        if may_block(thing):
            return log.call(call, never_ready)
        call = call._replace(real=partial(unless_blocked, ask, ssl.SSLWantReadError))
        return log.poll(call, ssl.SSLWantReadError(ssl.SSL_ERROR_WANT_READ, _WANTS_READ))

    def write(call: Call, real: Any, thing: Any, data: Any) -> Any:
        sent = bytes(memoryview(data))
        call = call._replace(real=partial(real, sent), sent=sent, extra_send=sent.__len__)
        return log.call(call._replace(fallback=reset, returns=int), may_block(thing))

    def handshake(call: Call, real: Any, thing: Any) -> None:
        log.call(call._replace(fallback=reset), may_block(thing))

    def shutdown(call: Call, real: Any, thing: Any) -> Any:
        log.call(call._replace(real=lambda: real() and None), may_block(thing))
        return thing.owner if isinstance(thing.owner, ssl.SSLSocket) else None

    def ask(fallback: object, call: Call, *_: Any) -> Any:
        return log.call(call._replace(fallback=fallback, is_harmless=True))

    replace(connection, "read", read)
    replace(connection, "write", write)
    replace(connection, "do_handshake", handshake)
    replace(connection, "shutdown", shutdown)
    for name in _QUESTIONS.split():
        replace(connection, name, partial(ask, 0 if name == "pending" else None))
    replace(buffer, "read", partial(ask, b""))
    replace(buffer, "write", partial(ask, 0))
    pending = vars(buffer)["pending"].__get__

    def pending_bytes(thing: Any) -> int:
        if this_thread.are_shims_off or not (channel := channel_of(thing)):
            return int(pending(thing))
        return int(ask(0, Call(channel, "MemoryBIO.pending", partial(pending, thing))))

    patches.set_property(buffer, "pending", pending_bytes)
