"""Watches which environment variables the game's own code reads. It keeps no value."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from ..input.machine import VARIABLES
from ..input.variables import VariableRead, fingerprint
from ..patches import Patches
from ..tool_work import this_thread
from .callers import module_name

#: A replay supplies the language and the hash seed, and treats all users' folders as equal.
_FOLDERS = "HOME USERPROFILE APPDATA LOCALAPPDATA XDG_DATA_HOME XDG_STATE_HOME XDG_CONFIG_HOME"
_UNWATCHED = frozenset((*VARIABLES, *_FOLDERS.split(), "PYTHONHASHSEED"))
_READERS = ("getenv", "getenvb", "get", "__contains__", "setdefault", "pop")
_READERS_MODULES = ("os", "collections.abc")

#: Called with the game's frame that copies or lists all the variables, which hides what it reads.
on_listed: Callable[[FrameType], None] | None = None


class VariableWatch:
    """`on_first_read` is called with a variable's name and fingerprint, in any thread."""

    def __init__(self, seed: int, on_first_read: Callable[[str, str], None]) -> None:
        self._seed, self._on_first_read = seed, on_first_read
        self.fingerprints: dict[str, str] = {}
        self._reads: dict[tuple[str, str, int, str], None] = {}
        #: The instruction that last listed all the variables. Its reads do not count.
        self._listed_at: tuple[object, int] | None = None

    @property
    def reads(self) -> list[VariableRead]:
        """Returns the reads, the latest first."""
        return [
            VariableRead(name, file, line, re.sub(r"\.?<\w+>", "", function))
            for name, file, line, function in reversed([*self._reads])
        ]

    def install(self, patches: Patches) -> None:
        kind: Any = type(os.environ)
        real_get, real_iterate = kind.__getitem__, kind.__iter__

        def get(environment: Any, name: Any) -> Any:
            frame = None if this_thread.are_shims_off else _past_readers(sys._getframe().f_back)
            if frame and patches.is_own_frame(frame):
                try:
                    value = real_get(environment, name)
                except KeyError:
                    value = None
                self._note(os.fsdecode(name), value, frame)
            return real_get(environment, name)

        def iterate(environment: Any) -> Iterator[Any]:
            frame = sys._getframe().f_back
            while frame and module_name(frame) in _READERS_MODULES:
                frame = frame.f_back
            self._listed_at = frame and (frame.f_code, frame.f_lasti)
            is_watched = not this_thread.are_shims_off
            if on_listed and is_watched and frame and patches.is_own_frame(frame):
                on_listed(frame)
            names: Iterator[Any] = real_iterate(environment)
            return names

        patches.set(kind, __getitem__=get, __iter__=iterate)

    def _note(self, name: str, value: str | bytes | None, frame: FrameType) -> None:
        name, code = name.upper() if os.name == "nt" else name, frame.f_code
        if name in _UNWATCHED or self._listed_at == (code, frame.f_lasti):
            return
        read = name, code.co_filename, frame.f_lineno, code.co_qualname
        self._reads[read] = self._reads.pop(read, None)
        if name not in self.fingerprints:
            self.fingerprints[name] = fingerprint(name, value, self._seed)
            self._on_first_read(name, self.fingerprints[name])


def _past_readers(frame: FrameType | None) -> FrameType | None:
    while frame and frame.f_code.co_name in _READERS and module_name(frame) in _READERS_MODULES:
        frame = frame.f_back
    return frame
