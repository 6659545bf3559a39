"""Notices when a script runs a library's function that reads the mouse's buttons.

That tells a UI library in use from one that is only imported, and from any other library.
"""

import contextlib
import dis
import inspect
import sys
from itertools import pairwise
from types import CodeType, FrameType, ModuleType
from typing import Any

from ...crash import Owns
from ...third_party import library_of

_BUTTON_EVENTS = frozenset({"MOUSEBUTTONDOWN", "MOUSEBUTTONUP"})
_PERIOD, _PAUSE = 64, 16  # frames


class ClickReaders:
    """Traces the calls of some frames. To trace them all would halve the game's speed."""

    def __init__(self, owns: Owns, stack: contextlib.ExitStack) -> None:
        self._owns = owns
        self._is_found = self._has_candidate = False
        self._modules_seen = self._due = 0
        self._seen: dict[int, CodeType] = {}
        self._outer_trace: Any = None
        stack.callback(self._stop)

    def is_found(self, frame: int, has_events: bool) -> bool:
        """Whether such a function has run. Call it before each frame, until it returns True."""
        self._stop()
        if not self._is_found and self._is_due(frame, has_events) and self._may_be_loaded():
            running: FrameType | None = sys._getframe()
            while running:  # a library's own loop is called only once
                self._look_at(running)
                running = running.f_back
            if not self._is_found:
                self._outer_trace = sys.gettrace()
                sys.settrace(self._on_call)
        return self._is_found

    def _is_due(self, frame: int, has_events: bool) -> bool:
        """Some libraries are called only with an event, so frames that have one are preferred."""
        if has_events and frame >= self._due:
            self._due = frame + _PAUSE
            return True
        return frame.bit_count() == 1 or frame % _PERIOD == 0

    def _may_be_loaded(self) -> bool:
        if not self._has_candidate and len(sys.modules) != self._modules_seen:
            self._modules_seen = len(sys.modules)
            # Not `vars`, which would load a lazy module.
            modules = (x for x in [*sys.modules.values()] if issubclass(type(x), ModuleType))
            spaces = (object.__getattribute__(module, "__dict__") for module in modules)
            self._has_candidate = any(_has_pygame(x) and library_of(x, self._owns) for x in spaces)
        return self._has_candidate

    def _stop(self) -> None:
        if sys.gettrace() == self._on_call:  # else a debugger has taken over
            sys.settrace(self._outer_trace)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        if id(frame.f_code) not in self._seen:
            self._look_at(frame)
        return self._outer_trace and self._outer_trace(frame, event, argument)

    def _look_at(self, frame: FrameType) -> None:
        code = self._seen[id(frame.f_code)] = frame.f_code
        if _reads_clicks(code) and library_of(frame.f_globals, self._owns):
            self._is_found = True


def _has_pygame(variables: dict[str, Any]) -> bool:
    if not _BUTTON_EVENTS.isdisjoint(variables):
        return True
    modules = (value for value in [*variables.values()] if type(value) is ModuleType)
    return any(vars(x).get("__name__", "").partition(".")[0] == "pygame" for x in modules)


def _reads_clicks(code: CodeType) -> bool:
    if not code.co_flags & inspect.CO_OPTIMIZED:  # a module or a class body, run by an import
        return False
    if not _BUTTON_EVENTS.isdisjoint(code.co_names):
        return True
    if "get_pressed" not in code.co_names:
        return False
    return ("mouse", "get_pressed") in pairwise(x.argval for x in dis.get_instructions(code))
