"""Replaces attributes for the length of a run, and tells the game's calls from a library's."""

import contextlib
import functools
import sys
from _thread import get_ident
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType, FrameType, FunctionType
from typing import Any

from ..crash import Owns


class Patches:
    def __init__(self, stack: contextlib.ExitStack, owns: Owns) -> None:
        self.stack = stack
        self.owns = functools.cache(owns)
        self._thread = get_ident()
        self._suspended: set[int] = set()

    @property
    def is_suspended(self) -> bool:
        return get_ident() in self._suspended

    @contextlib.contextmanager
    def suspended(self) -> Iterator[bool]:
        """For the tool's own code, which must see the real world. Gives False if it already did."""
        is_outermost = not self.is_suspended
        self._suspended.add(get_ident())
        try:
            yield is_outermost
        finally:
            if is_outermost:
                self._suspended.discard(get_ident())

    @contextlib.contextmanager
    def outlasting_the_run(self) -> Iterator[None]:
        """What is set in here is never undone. After the run only our own thread is spared it."""
        stack, self.stack = self.stack, contextlib.ExitStack()
        try:
            yield
        finally:
            self.stack = stack
        stack.callback(self._suspended.add, self._thread)

    def before(self, target: Any, name: str, effect: Callable[[], None]) -> None:
        real = getattr(target, name)

        def both() -> None:
            effect()
            real()

        self.set(target, **{name: both})

    def set(self, target: Any, **values: Any) -> None:
        """Only what is there is replaced, since pygame and pygame-ce differ in what they have."""
        for name, value in values.items():
            if hasattr(target, name):
                self.stack.callback(setattr, target, name, getattr(target, name))
                is_built_in = type(getattr(target, name)) is BuiltinFunctionType
                is_function = type(value) is FunctionType
                setattr(target, name, Stand(value) if is_built_in and is_function else value)

    def set_for_game(self, target: Any, through: tuple[str, ...] = (), **values: Any) -> None:
        """Replaces functions for the game's own code, even `through` these modules."""
        for name, value in values.items():
            if hasattr(target, name):
                self.set(target, **{name: self._switch(getattr(target, name), value, through)})

    def _switch(self, real: Any, virtual: Callable[..., Any], through: tuple[str, ...]) -> Any:
        is_own = self.is_own

        def switch(*arguments: Any, **options: Any) -> Any:
            return (virtual if is_own(sys._getframe(1), through) else real)(*arguments, **options)

        return functools.update_wrapper(Stand(switch), real)

    def is_own(self, frame: FrameType | None, through: tuple[str, ...] = ()) -> bool:
        # A module of the game's own may begin with such a name, as `random_events` does.
        while (
            frame
            and str(frame.f_globals.get("__name__")).startswith(through)
            and not self.owns(frame.f_code.co_filename)
        ):
            frame = frame.f_back
        if frame is None or self.is_suspended or not self.is_game_thread():
            return False
        # A dataclass's generated `__init__` has no file, but shares its module's globals.
        file = frame.f_code.co_filename
        return self.owns(str(frame.f_globals.get("__file__", file)) if file[:1] == "<" else file)

    def is_game_thread(self) -> bool:
        return get_ident() == self._thread


class Stand(functools.partial[Any]):
    """Stands in for a built-in function, which is not bound when it is kept on a class."""

    def __get__(self, instance: object, owner: type | None = None) -> "Stand":
        return self


# As a report shows it, and so that no class of a game's can have the same name.
Stand.__qualname__ = "stand-in function"
