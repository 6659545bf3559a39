"""Records and replays the programs that the game's own code starts. A replay starts none."""

import errno
import inspect
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from ...in_place import original
from ...patches import Patches, when_imported
from ...tool_work import shims, this_thread
from .askers import Askers
from .channels import PROGRAMS, Channel
from .log import Call, ExchangeLog
from .streams import Streams

_REFUSED = PermissionError(errno.EACCES, "sim starts no program in this run")
_KILLED, _NOT_FOUND = -9, 127 << 8  # as `returncode` and as `os.system` give them
_PIPE_ENDS = ("p2cread", "p2cwrite", "c2pread", "c2pwrite", "errread", "errwrite")
_Popen: Any = subprocess.Popen


class Programs:
    def __init__(
        self,
        patches: Patches,
        log: ExchangeLog,
        askers: Askers,
        streams: Streams,
        relocate: Callable[[str], str],
    ) -> None:
        """`relocate` takes out of a text the paths that differ between machines."""
        self._patches, self._log, self._askers = patches, log, askers
        self._streams, self._relocate = streams, relocate
        #: By the number that the game was given. In a replay that may be some other process's.
        self._by_pid: dict[int, Channel] = {}
        self._install_start()
        methods = {"poll": self._poll, "wait": self._wait, "communicate": self._communicate}
        methods |= dict.fromkeys(("send_signal", "terminate", "kill"), self._signal)
        for name, method in methods.items():
            patches.set(_Popen, **{name: self._shim(getattr(_Popen, name), method)})
        for name, shim in {
            "kill": self._kill,
            "killpg": self._kill,
            "waitpid": self._waitpid,
        }.items():
            if hasattr(os, name):
                patches.set(os, **{name: partial(shim, original(vars(os)[name]))})
        # asyncio then waits for a program with `waitpid`, in a thread.
        patches.set_for_game(os, ("asyncio",), pidfd_open=_refuse_pidfd)
        for name, closed in {"system": _NOT_FOUND, "startfile": _REFUSED}.items():
            if hasattr(os, name):
                run = partial(self._run, original(vars(os)[name]), askers.is_own_start, closed)
                patches.set(os, **{name: run})
        patches.stack.enter_context(when_imported("webbrowser", self._install_browser))

    def _install_browser(self) -> None:
        module: Any = sys.modules["webbrowser"]
        real = module.open

        def open_(url: str, *more: Any, **options: Any) -> Any:
            return self._run(real, self._askers.is_game, False, url, *more, **options)

        self._patches.set(module, open=open_)

    def _command(self, words: Any) -> str:
        words = [words] if isinstance(words, str | bytes | os.PathLike) else words
        line = " ".join(map(os.fsdecode, words))
        return self._relocate(line.replace(sys.executable, "python") if sys.executable else line)

    def _started(self, real: Callable[[], Any], words: Any, closed: object, returns: type) -> Call:
        command = self._command(words)
        channel = self._log.channels.new(PROGRAMS, os.path.basename(command.partition(" ")[0]))
        return Call(channel, "start", real, closed, returns, command.encode(errors="replace"))

    def _run(
        self,
        real: Any,
        is_wanted: Callable[[], bool],
        closed: object,
        /,
        *given: Any,
        **options: Any,
    ) -> Any:
        if not (given and isinstance(given[0], str | bytes | os.PathLike) and is_wanted()):
            return real(*given, **options)
        call = self._started(partial(real, *given, **options), given[0], closed, object)
        return self._log.call(call, bool, takes_time=False)

    def _install_start(self) -> None:
        make, execute = _Popen.__init__, _Popen._execute_child
        names = [*inspect.signature(execute).parameters][2:]

        def __init__(program: Any, *arguments: Any, **options: Any) -> None:
            make(program, *arguments, **options)
            if channel := self._log.channels.of(program):
                for name in ("stdin", "stdout", "stderr"):
                    if stream := getattr(program, name):
                        pipe = self._log.channels.new(PROGRAMS, channel.address)
                        setattr(program, name, self._streams.pipe(stream, pipe))

        def execute_child(program: Any, words: Any, *more: Any) -> None:
            if not self._askers.is_own_start():
                return execute(program, words, *more)  # type: ignore[no-any-return]
            words = words if isinstance(words, str | bytes | os.PathLike) else [*words]

            def start() -> int:
                execute(program, words, *more)
                return int(program.pid)

            call = self._started(start, words, _REFUSED, int)
            program.pid = self._log.call(call)
            if not self._log.is_live:
                given = dict(zip(names, more, strict=True))
                program._close_pipe_fds(*(given[name] for name in _PIPE_ENDS))
            self._log.channels.give(program, call.channel)
            self._by_pid[program.pid] = call.channel
            return None

        self._patches.set(_Popen, __init__=__init__, _execute_child=execute_child)

    def _shim(self, real: Any, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(program: Any, /, *arguments: Any, **options: Any) -> Any:
            channel = None if this_thread.are_shims_off else self._log.channels.of(program)
            if not channel:
                with shims(on=False):  # a library's wait for this machine, which takes no turns
                    return real(program, *arguments, **options)
            ask = Call(channel, real.__name__, partial(real, program, *arguments, **options))
            return method(ask, program, *arguments, **options)

        return call

    def _poll(self, call: Call, program: Any) -> Any:
        if program.returncode is None:
            program.returncode = self._log.poll(call._replace(closed=_KILLED, returns=int))
        return program.returncode

    def _wait(self, call: Call, program: Any, timeout: float | None = None) -> Any:
        if program.returncode is None:
            self._finish(call, program, timeout, None)
        return program.returncode

    def _communicate(self, call: Call, program: Any, input: Any = None, timeout: Any = None) -> Any:
        sent = input.encode(errors="replace") if isinstance(input, str) else bytes(input or b"")
        empty = "" if program.text_mode else b""
        streams = program.stdout, program.stderr
        closed = [empty if stream else None for stream in streams]
        found = self._finish(call._replace(sent=sent or None), program, timeout, closed)
        with shims(on=False):
            for stream in filter(None, (program.stdin, *streams)) if not self._log.is_live else ():
                stream.close()
        return found

    def _finish(self, call: Call, program: Any, timeout: Any, closed: Any) -> tuple[Any, ...]:
        """Waits for the program's end, and returns its two outputs."""

        def real() -> tuple[Any, ...]:
            try:
                found: Any = call.real()
            except subprocess.TimeoutExpired as error:
                return error.output, error.stderr, None
            return *(found if closed else (None, None)), program.returncode

        start, ended = self._log.now, (*(closed or (None, None)), _KILLED)
        waiting = call._replace(real=real, closed=ended, returns=tuple, brings_data=True)
        output, errors, program.returncode = self._log.call(waiting, bool, takes_time=False)
        if program.returncode is None:
            self._log.pass_time(start, timeout or 0)
            raise subprocess.TimeoutExpired(program.args, timeout, output, errors)
        return output, errors

    def _signal(self, call: Call, program: Any, *_: Any) -> None:
        """The real call looks whether the program has ended, and so may set `returncode`."""

        def real() -> Any:
            call.real()
            return program.returncode

        program.returncode = self._log.call(call._replace(real=real, is_harmless=True))

    def _kill(self, real: Any, pid: int, signal: int, /) -> None:
        channel = None if this_thread.are_shims_off else self._by_pid.get(abs(pid))
        call = partial(real, pid, signal)
        self._log.call(Call(channel, "os.kill", call, is_harmless=True)) if channel else call()

    def _waitpid(self, real: Any, pid: int, options: int, /) -> Any:
        channel = None if this_thread.are_shims_off else self._by_pid.get(pid)
        if not channel:
            return real(pid, options)
        call = Call(channel, "waitpid", partial(real, pid, options), (pid, -_KILLED), tuple)
        return self._log.call(call, None if options & getattr(os, "WNOHANG", 0) else bool, False)


def _refuse_pidfd(*_: Any) -> int:
    raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
