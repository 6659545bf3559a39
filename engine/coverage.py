"""Finds the game's functions that a run never reached."""

import contextlib
import inspect
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

from ..statediff.origins import nested_code
from .loading import OwnCode
from .paths import shown_path


class Coverage:
    def __init__(self, code: OwnCode) -> None:
        self._code = code
        self._reached: set[int] = set()

    @contextlib.contextmanager
    def measured(self) -> Iterator[None]:
        add, before = self._reached.add, sys.getprofile()

        def on_event(frame: FrameType, event: str, argument: Any) -> None:
            add(id(frame.f_code))

        sys.setprofile(on_event)
        try:
            yield
        finally:
            sys.setprofile(before)

    def unreached(self) -> tuple[str, ...]:
        found = sorted(
            (shown_path(code.co_filename), code.co_firstlineno, code.co_qualname)
            for module in self._code.compiled
            for code in nested_code(module)
            if code.co_flags & inspect.CO_OPTIMIZED
            and not code.co_name.startswith(("<", "__annotate"))
            and id(code) not in self._reached
        )
        return tuple(f"{file}:{line} {name}" for file, line, name in found)
