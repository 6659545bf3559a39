"""Records and replays standard input, and the pipes to the game's programs."""

import builtins
import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ...in_place import original
from ...patches import Patches, when_imported
from ...tool_work import shims, this_thread
from ..callers import module_name, past_shims
from .calls import LARGEST_READ, Call, is_ready, never_ready, os_error, unless_blocked
from .channels import STANDARD_INPUT, Channel
from .game_calls import GameCalls
from .log import ExchangeLog

_END = EOFError("EOF when reading a line")


class Streams:
    def __init__(self, patches: Patches, log: ExchangeLog, game_calls: GameCalls) -> None:
        self._patches, self._log, self._game_calls = patches, log, game_calls
        self._channel = Channel(STANDARD_INPUT)
        self._read, self._write = original(os.read), original(os.write)
        patches.set(os, read=self.read, write=self.write)
        patches.set(builtins, input=partial(self._prompt, original(builtins.input)))
        patches.stack.enter_context(when_imported("getpass", self._install_getpass))
        self._input: _Input | None = None
        if sys.stdin is not None:
            self._input = _Input(sys.stdin, self._ask)
            patches.set(sys, stdin=self._input)
            log.channels.give(self._input, self._channel)

    def _install_getpass(self) -> None:
        module: Any = sys.modules["getpass"]
        real = module.getpass

        def getpass(prompt: str = "Password: ", *more: Any, **options: Any) -> Any:
            return self._ask("getpass", partial(real, prompt, *more, **options), _END)

        self._patches.set(module, getpass=getpass)

    def _is_game_call(self) -> bool:
        """A debugger's prompt is not the game's, though a `cmd.Cmd` of the game's is."""
        asker = past_shims(sys._getframe(), "cmd", "code", "_pyrepl")
        return module_name(asker) not in ("pdb", "bdb") and self._game_calls.is_game()

    def _ask(self, name: str, real: Callable[[], Any], fallback: object) -> Any:
        if not self._is_game_call():
            with shims(on=False):
                return real()
        call = Call(self._channel, name, real, fallback, brings_data=True)
        if name == "isatty":
            return self._log.call(call._replace(is_harmless=True, brings_data=False))
        return self._log.call(call, never_ready, takes_time=False)

    def _prompt(self, real: Any, prompt: object = "", /) -> Any:
        if sys.stdin is not self._input:  # the game has put another in its place
            return real(prompt)
        if not self._log.is_live and self._is_game_call():
            print(prompt, end="", flush=True)
        return self._ask("input", partial(real, prompt), _END)

    def read(self, descriptor: int, size: int, /) -> bytes:
        channel = None if this_thread.are_shims_off else self._log.channels.at(descriptor)
        if not channel:
            return bytes(self._read(descriptor, size))
        real = partial(self._read, descriptor, min(size, LARGEST_READ))
        call = Call(channel, "read", real, b"", bytes, brings_data=True)
        if _is_blocking(descriptor):
            is_quick = partial(is_ready, descriptor) if os.name == "posix" else never_ready
            return bytes(self._log.call(call, is_quick, takes_time=False)[:size])
        call = call._replace(real=partial(unless_blocked, real))
        return bytes(self._log.poll(call, if_nothing=os_error(errno.EAGAIN))[:size])

    def write(self, descriptor: int, data: Any, /) -> int:
        channel = None if this_thread.are_shims_off else self._log.channels.at(descriptor)
        if not channel:
            return int(self._write(descriptor, data))
        sent = bytes(memoryview(data))
        real = partial(self._write, descriptor, sent)
        call = Call(channel, "write", real, os_error(errno.EPIPE), int, sent, sent.__len__)
        is_quick = never_ready if _is_blocking(descriptor) else None
        return int(self._log.call(call, is_quick, takes_time=False))

    def pipe(self, stream: Any, channel: Channel) -> Any:
        """Returns a stream like this new one, whose reads and writes are recorded."""
        if isinstance(stream, io.TextIOWrapper):
            names = "encoding", "errors", "line_buffering", "write_through"
            details = {name: getattr(stream, name) for name in names}
            return io.TextIOWrapper(self.pipe(stream.detach(), channel), **details)
        if isinstance(stream, io.BufferedReader | io.BufferedWriter):
            return type(stream)(self.pipe(stream.detach(), channel))
        made = _Pipe(stream, self)
        self._log.channels.give(made, channel)
        return made


def _is_blocking(descriptor: int) -> bool:
    return os.name != "posix" or os.get_blocking(descriptor)


class _Pipe(io.RawIOBase):
    def __init__(self, file: io.FileIO, streams: Streams) -> None:
        self._file, self._streams, self.name, self.mode = file, streams, file.name, file.mode

    def readable(self) -> bool:
        return self._file.readable()

    def writable(self) -> bool:
        return self._file.writable()

    def fileno(self) -> int:
        return self._file.fileno()

    def close(self) -> None:
        super().close()
        self._file.close()

    def readinto(self, buffer: Any) -> int | None:
        data = unless_blocked(partial(self._streams.read, self.fileno(), len(buffer)))
        if data is None:
            return None
        buffer[: len(data)] = data
        return len(data)

    def write(self, data: Any) -> int | None:
        written: int | None = unless_blocked(partial(self._streams.write, self.fileno(), data))
        return written


class _Input:
    """Replaces `sys.stdin`, or its buffer."""

    def __init__(self, real: Any, ask: Callable[..., Any], nothing: str | bytes = "") -> None:
        self._real, self._ask, self._nothing = real, ask, nothing

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._real)

    @property
    def buffer(self) -> "_Input":
        return _Input(self._real.buffer, self._ask, b"")

    def __getattr__(self, name: str) -> Any:
        real = getattr(self._real, name)
        fallback = {"readlines": [], "isatty": False}.get(name, self._nothing)
        if name not in ("read", "read1", "readline", "readlines", "isatty"):
            return real
        return lambda *arguments: self._ask(name, partial(real, *arguments), fallback)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    def __enter__(self) -> "_Input":
        return self

    def __exit__(self, *_: object) -> None:
        self._real.close()

    def __repr__(self) -> str:
        return repr(self._real)
