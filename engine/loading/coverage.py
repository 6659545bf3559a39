"""Finds the game's functions that a run never reached."""

import contextlib
import inspect
import sys
from collections.abc import Iterator
from types import CodeType

from ...statediff.origins import nested_code
from ..wording import shown_path
from .own_code import OwnCode

#: How many times slower a frame may run while coverage is measured.
SLOWDOWN = 1 if sys.version_info >= (3, 12) else 4


class Coverage:
    def __init__(self, code: OwnCode) -> None:
        self._code = code
        self._reached: set[int] = set()

    @contextlib.contextmanager
    def measured(self) -> Iterator[None]:
        add, undo = self._reached.add, contextlib.ExitStack()
        if sys.version_info >= (3, 12):  # where a function costs nothing after its first call
            monitoring, event = sys.monitoring, sys.monitoring.events.PY_START
            tool = next(number for number in (3, 4, 1) if monitoring.get_tool(number) is None)

            def on_start(code: CodeType, offset: int) -> object:
                add(id(code))
                return monitoring.DISABLE

            monitoring.use_tool_id(tool, "simreplay")
            monitoring.register_callback(tool, event, on_start)
            monitoring.set_events(tool, event)
            undo.callback(monitoring.free_tool_id, tool)
            undo.callback(monitoring.set_events, tool, 0)
        else:
            undo.callback(sys.setprofile, sys.getprofile())
            sys.setprofile(lambda frame, event, argument: add(id(frame.f_code)))
        with undo:
            yield

    def functions(self) -> list[CodeType]:
        return [
            code
            for module in self._code.compiled
            for code in nested_code(module)
            if code.co_flags & inspect.CO_OPTIMIZED
            and not code.co_name.startswith(("<", "__annotate"))
        ]

    def unreached(self, functions: list[CodeType]) -> tuple[str, ...]:
        found = sorted(
            (shown_path(code.co_filename), code.co_firstlineno, code.co_qualname)
            for code in functions
            if id(code) not in self._reached
        )
        return tuple(f"{file}:{line} {name}" for file, line, name in found)
