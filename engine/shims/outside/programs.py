"""Records and replays the programs that the game's own code starts. A replay starts none."""

import contextlib
import errno
import inspect
import os
import subprocess
import sys
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from ...in_place import original
from ...patches import Patches, when_imported
from ...tool_work import shims, this_thread
from .backstop import PROGRAM_REFUSED
from .calls import Call, never_ready, os_error
from .channels import PROGRAMS, Channel
from .game_calls import GameCalls
from .log import ExchangeLog
from .streams import Streams

_KILLED, _NOT_FOUND = -9, 127 << 8  # as `returncode` and as `os.system` give them
_PIPE_ENDS = ("p2cread", "p2cwrite", "c2pread", "c2pwrite", "errread", "errwrite")
_FINISHED = [object, object, int | None]  # its two outputs, and its exit code
_STREAMS = ("stdin", "stdout", "stderr")
_Popen: Any = subprocess.Popen


class Programs:
    def __init__(
        self,
        patches: Patches,
        log: ExchangeLog,
        game_calls: GameCalls,
        streams: Streams,
        relocate: Callable[[str], str],
    ) -> None:
        """`relocate` takes out of a text the paths that differ between machines."""
        self._patches, self._log, self._game_calls = patches, log, game_calls
        self._streams, self._relocate = streams, relocate
        #: By the pid that the game was given. In a replay some other process may have that pid.
        self._by_pid: dict[int, Channel] = {}
        #: Each `Popen`'s hidden twin, which makes the real calls. A real wait sets `returncode` at
        #: any moment, and the game must not see that.
        self._twins = weakref.WeakKeyDictionary[Any, Any]()
        self._install_start()
        methods = {"poll": self._poll, "wait": self._wait, "communicate": self._communicate}
        methods |= dict.fromkeys(("send_signal", "terminate", "kill"), self._signal)
        for name, method in methods.items():
            patches.set(_Popen, **{name: self._shim(getattr(_Popen, name), method)})
        self._replace_in_os("kill killpg", self._kill)
        self._replace_in_os("waitpid", self._waitpid)
        self._replace_in_os("getpgid getsid", self._group_of)
        self._replace_in_os("system", self._run, game_calls.is_own_start, _NOT_FOUND)
        self._replace_in_os("startfile", self._run, game_calls.is_own_start, PROGRAM_REFUSED)
        self._replace_in_os("spawnv spawnve spawnvp spawnvpe", self._spawn)
        # asyncio then waits for a program with `waitpid`, in a thread.
        patches.set_for_game(os, ("asyncio",), pidfd_open=_refuse_pidfd)
        patches.stack.enter_context(when_imported("webbrowser", self._install_browser))

    def _replace_in_os(self, names: str, shim: Callable[..., Any], *first: Any) -> None:
        """`shim` is called with the real function, then `first`, then the game's arguments."""
        for name in names.split():
            if hasattr(os, name):
                self._patches.set(os, **{name: partial(shim, original(vars(os)[name]), *first)})

    def _install_browser(self) -> None:
        module: Any = sys.modules["webbrowser"]
        real = module.open

        def open_(url: str, *more: Any, **options: Any) -> Any:
            return self._run(real, self._game_calls.is_game, False, url, *more, **options)

        self._patches.set(module, open=open_)

    def _command(self, words: Any) -> str:
        words = [words] if isinstance(words, str | bytes | os.PathLike) else words
        line = " ".join(map(os.fsdecode, words))
        return self._relocate(line.replace(sys.executable, "python") if sys.executable else line)

    def _start_call(
        self, real: Callable[[], Any], words: Any, fallback: object, returns: type
    ) -> Call:
        command = self._command(words)
        channel = self._log.channels.new(PROGRAMS, _program_name(command))
        return Call(channel, "start", real, fallback, returns, command.encode(errors="replace"))

    def _run(
        self,
        real: Any,
        is_wanted: Callable[[], bool],
        fallback: object,
        /,
        *given: Any,
        **options: Any,
    ) -> Any:
        if not (given and isinstance(given[0], str | bytes | os.PathLike) and is_wanted()):
            return real(*given, **options)
        call = self._start_call(partial(real, *given, **options), given[0], fallback, object)
        return self._log.call(call, never_ready, takes_time=False)

    def _spawn(self, real: Any, mode: int, file: Any, words: Any, *more: Any) -> Any:
        start = partial(real, mode, file, words, *more)
        if not self._game_calls.is_own_start():
            return start()
        call = self._start_call(start, words, PROGRAM_REFUSED, int)
        if mode == os.P_WAIT:
            return self._log.call(call, never_ready, takes_time=False)
        self._by_pid[abs(pid := self._log.call(call))] = call.channel
        return pid

    def _install_start(self) -> None:
        make, execute = _Popen.__init__, _Popen._execute_child
        names = [*inspect.signature(execute).parameters][2:]

        def __init__(program: Any, *arguments: Any, **options: Any) -> None:
            make(program, *arguments, **options)
            if channel := self._log.channels.of(program):
                for name in _STREAMS:
                    if stream := getattr(program, name):
                        pipe = self._log.channels.new(PROGRAMS, channel.address)
                        setattr(program, name, self._streams.pipe(stream, pipe))
                self._twins[program] = twin = object.__new__(_Popen)
                vars(twin).update(vars(program))
                program._child_created = False

        def execute_child(program: Any, words: Any, *more: Any) -> None:
            if not self._game_calls.is_own_start():
                return execute(program, words, *more)  # type: ignore[no-any-return]
            words = words if isinstance(words, str | bytes | os.PathLike) else [*words]

            def start() -> int:
                execute(program, words, *more)
                return int(program.pid)

            call = self._start_call(start, words, PROGRAM_REFUSED, int)
            program.pid = self._log.call(call)
            if not self._log.is_live:
                given = dict(zip(names, more, strict=True))
                program._close_pipe_fds(*(given[name] for name in _PIPE_ENDS))
            self._log.channels.give(program, call.channel)
            self._by_pid[abs(program.pid)] = call.channel
            return None

        self._patches.set(_Popen, __init__=__init__, _execute_child=execute_child)

    def _shim(self, real: Any, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(program: Any, /, *arguments: Any, **options: Any) -> Any:
            channel = None if this_thread.are_shims_off else self._log.channels.of(program)
            if not channel:
                with shims(on=False):  # a library's program, whose wait gives no thread a turn
                    return real(program, *arguments, **options)
            twin = self._twins[program]
            vars(twin).update({name: getattr(program, name) for name in _STREAMS})
            ask = Call(channel, real.__name__, partial(real, twin, *arguments, **options))
            return method(ask, program, *arguments, **options)

        return call

    def _poll(self, call: Call, program: Any) -> Any:
        if program.returncode is None:
            program.returncode = self._log.poll(call._replace(fallback=_KILLED, returns=int))
        return program.returncode

    def _wait(self, call: Call, program: Any, timeout: float | None = None) -> Any:
        if program.returncode is None:
            self._finish(call, program, timeout, None)
        return program.returncode

    def _communicate(self, call: Call, program: Any, input: Any = None, timeout: Any = None) -> Any:
        sent = input.encode(errors="replace") if isinstance(input, str) else bytes(input or b"")
        empty = "" if program.text_mode else b""
        streams = program.stdout, program.stderr
        fallback = [empty if stream else None for stream in streams]
        found = self._finish(call._replace(sent=sent or None), program, timeout, fallback)
        if not self._log.is_live:
            with shims(on=False):
                for stream in filter(None, (program.stdin, *streams)):
                    stream.close()
        return found

    def _finish(self, call: Call, program: Any, timeout: Any, fallback: Any) -> tuple[Any, ...]:
        """Waits for the program's end, and returns its two outputs."""

        def real() -> tuple[Any, ...]:
            try:
                found: Any = call.real()
            except subprocess.TimeoutExpired as error:
                return error.output, error.stderr, None
            return *(found if fallback else (None, None)), self._twins[program].returncode

        start, ended = self._log.now, (*(fallback or (None, None)), _KILLED)
        waiting = call._replace(real=real, fallback=ended, returns=_FINISHED, brings_data=True)
        output, errors, program.returncode = self._log.call(waiting, never_ready, takes_time=False)
        if program.returncode is None:
            self._log.time_out(start, timeout or 0)
            raise subprocess.TimeoutExpired(program.args, timeout, output, errors)
        return output, errors

    def _signal(self, call: Call, program: Any, *_: Any, **__: Any) -> None:
        if program.returncode is None:
            self._log.call(call._replace(is_harmless=True))

    def _channel_of(self, pid: int) -> Channel | None:
        return None if this_thread.are_shims_off else self._by_pid.get(pid)

    def _group_of(self, real: Any, pid: int, /) -> Any:
        if not (channel := self._channel_of(pid)):
            return real(pid)
        ask = Call(channel, real.__name__, partial(real, pid), pid, int, is_harmless=True)
        self._by_pid[abs(group := self._log.call(ask))] = channel
        return group

    def _kill(self, real: Any, pid: int, signal: int, /) -> None:
        if channel := self._channel_of(abs(pid)):
            self._log.call(Call(channel, "os.kill", partial(real, pid, signal), is_harmless=True))
        else:
            real(pid, signal)

    def _waitpid(self, real: Any, pid: int, options: int, /) -> Any:
        if not (channel := self._channel_of(pid)):
            return real(pid, options)
        call = Call(channel, "waitpid", partial(real, pid, options), (pid, -_KILLED), [int, int])
        is_ready = None if options & getattr(os, "WNOHANG", 0) else never_ready
        return self._log.call(call, is_ready, takes_time=False)


def _program_name(command: str) -> str:
    """A pack shows this name, so it leaves out `NAME=value` words and a URL's path."""
    words = (word for word in command.split() if "://" in word or "=" not in word)
    if "://" not in (first := next(words, "")):
        return os.path.basename(first.partition("?")[0])
    with contextlib.suppress(ValueError):
        return urlsplit(first).hostname or ""
    return ""


def _refuse_pidfd(*_: Any) -> int:
    raise os_error(errno.ENOSYS)
