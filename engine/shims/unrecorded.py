"""Warns when a script starts something whose timing or results are not recorded."""

import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from typing import Any

from ..patches import Patches
from ..tool_work import ToolWork

#: The game may make these calls through any of these modules.
_WRAPPERS = (
    *("threading", "concurrent", "multiprocessing", "subprocess"),
    *("socket", "urllib", "http", "requests", "ssl"),
)
_CALLS = ((BaseProcess, "start", "another process", "What it does"),)
_LEGACY_CALLS = (
    (threading.Thread, "start", "a thread", "Its timing"),
    (subprocess.Popen, "__init__", "a subprocess", "What it does"),
    (socket.socket, "__init__", "a socket", "What comes over it"),
)


def install(patches: Patches, warn: Callable[[str], None]) -> None:
    def noticing(real: Any, what: str, effect: str) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            if patches.is_own(sys._getframe(1), _WRAPPERS):
                with ToolWork():
                    warn(f"The game uses {what}. {effect} is not recorded, so a replay may differ.")
            return real(*arguments, **options)

        call.__module__ = "limits"  # its name in recordings under rules 1
        return call

    for kind, method, what, effect in (*_CALLS, *_LEGACY_CALLS * patches.is_legacy):
        patches.set(kind, **{method: noticing(getattr(kind, method), what, effect)})
