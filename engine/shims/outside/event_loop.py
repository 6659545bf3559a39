"""Replaces asyncio's loop on Windows with one whose sockets and waits go through the shims.

The proactor loop leaves both to the kernel. The selector loop makes the same calls as on Linux, but
on Windows it cannot start a program, so here threads serve a program's pipes.
"""

import asyncio
import contextlib
import subprocess
import sys
import threading
from asyncio import base_subprocess, proactor_events
from collections.abc import Callable
from typing import Any

from ...patches import Patches

#: Python 3.14 renamed the first to the second.
_POLICIES = ("WindowsProactorEventLoopPolicy", "_WindowsProactorEventLoopPolicy")
_proactor_events: Any = proactor_events


def install(patches: Patches) -> None:
    module = sys.modules["asyncio.windows_events"]
    for each in asyncio, module:
        patches.set(each, ProactorEventLoop=_Loop, EventLoop=_Loop)
    for policy in filter(None, map(vars(module).get, _POLICIES)):
        patches.set(policy, _loop_factory=_Loop)


class _Threads:
    """Does with threads what asyncio's pipe transports ask of a proactor."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop

    def call(self, function: Callable[..., Any], *arguments: Any) -> "asyncio.Future[Any]":
        future = self._loop.create_future()

        def run() -> None:
            settle: Callable[[Any], object]
            try:
                settle, outcome = future.set_result, function(*arguments)
            except (OSError, ValueError) as error:  # the second if the pipe has been closed
                settle, outcome = future.set_exception, BrokenPipeError(*error.args)
            with contextlib.suppress(RuntimeError):  # the loop has been closed
                self._loop.call_soon_threadsafe(lambda: future.done() or settle(outcome))

        threading.Thread(target=run, daemon=True).start()
        return future

    def recv_into(self, pipe: Any, buffer: bytearray) -> "asyncio.Future[Any]":
        return self.call(pipe.readinto, buffer)

    def send(self, pipe: Any, data: bytes) -> "asyncio.Future[Any]":
        return self.call(pipe.write, data)


class _Program(base_subprocess.BaseSubprocessTransport):
    def _start(self, args: Any, *_: Any, **options: Any) -> None:
        self._proc = subprocess.Popen(args, **options)
        ended = self._loop._proactor.call(self._proc.wait)  # type: ignore[attr-defined]
        ended.add_done_callback(lambda _: self._process_exited(ended.result()))


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self, proactor: object = None) -> None:
        super().__init__()
        self._proactor = _Threads(self)

    def _make_read_pipe_transport(self, *arguments: Any, **options: Any) -> Any:
        return _proactor_events._ProactorReadPipeTransport(self, *arguments, **options)

    def _make_write_pipe_transport(self, *arguments: Any, **options: Any) -> Any:
        return _proactor_events._ProactorBaseWritePipeTransport(self, *arguments, **options)

    async def _make_subprocess_transport(self, *arguments: Any, **options: Any) -> _Program:
        options["waiter"] = started = self.create_future()
        program = _Program(self, *arguments, **options)
        try:
            await started
        except Exception:
            program.close()
            raise
        return program
