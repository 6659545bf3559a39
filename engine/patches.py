"""Installs shims for the length of a run, and tells the game's calls from a library's."""

import contextlib
import functools
import importlib.util
import sys
import types
from _thread import get_ident
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from numbers import Real
from types import BuiltinFunctionType, FrameType, FunctionType, MethodType
from typing import Any, NoReturn

from ..statediff.origins import disguised, left_out, name_and_module
from . import rules as all_rules
from .crash import Owns
from .in_place import is_immutable, member_replaced, original, redirected
from .tool_work import this_thread

#: Takes the real function and a call's arguments, and raises what the real call would raise.
Check = Callable[..., object]

left_out.append(__name__)


@functools.cache
def is_within(module: str, packages: tuple[str, ...]) -> bool:
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def dry_run(real: Callable[..., Any], /, *arguments: Any, **options: Any) -> None:
    """A `Check` that just calls the real function, for one that has no side effects."""
    real(*arguments, **options)


class Patches:
    def __init__(
        self, stack: contextlib.ExitStack, owns: Owns, rules: int = all_rules.CURRENT
    ) -> None:
        self.stack, self.is_legacy = stack, rules == all_rules.LEGACY
        self.owns = functools.cache(owns)
        self._thread = get_ident()

    @contextlib.contextmanager
    def outlasting_the_run(self) -> Iterator[None]:
        """Shims set in this block stay after the run. Only our own thread then bypasses them."""
        stack, self.stack = self.stack, after_the_run
        try:
            yield
        finally:
            self.stack = stack
        stack.callback(setattr, this_thread, "are_shims_off", True)
        after_the_run.callback(setattr, this_thread, "are_shims_off", False)

    def set(self, target: Any, **values: Any) -> None:
        """Replaces attributes. Missing ones are skipped, since pygame and pygame-ce differ.

        A built-in function is changed in place, so its shim must call `original(function)`.
        """
        for name, value in values.items():
            if not hasattr(target, name):
                continue
            real = _unbound(target, name)
            is_function = callable(value) and not isinstance(value, type)
            is_built_in = type(real) is BuiltinFunctionType and is_function
            if is_immutable(target):
                self.stack.enter_context(member_replaced(target, name, _method(value, real)))
            elif is_built_in and not self.is_legacy:
                self.stack.enter_context(redirected(real, value))
            else:
                self.stack.callback(setattr, target, name, real)
                if type(value) is FunctionType and is_built_in:
                    value = FunctionShim(value)
                elif type(value) is FunctionType and not self.is_legacy:
                    functools.update_wrapper(value, real)
                setattr(target, name, value)

    def set_property(self, kind: type, name: str, get: Callable[[Any], object]) -> None:
        """Replaces a computed attribute of a C type."""
        self.stack.enter_context(member_replaced(kind, name, property(get)))

    def set_checked(self, target: Any, check: Check | None = dry_run, /, **shims: Any) -> None:
        """Replaces functions for every caller but the tool. `check` raises the real errors."""
        for name, shim in shims.items():
            if hasattr(target, name):
                real = original(_unbound(target, name))
                self.set(target, **{name: shim if self.is_legacy else _checked(real, check, shim)})

    def after(self, target: Any, name: str, effect: Callable[..., object]) -> None:
        """Calls `effect` with the same arguments, once the real function has returned."""
        real = original(getattr(target, name, None))

        def both(*arguments: Any, **options: Any) -> Any:
            result = real(*arguments, **options)
            if not this_thread.are_shims_off:
                effect(*arguments, **options)
            return result

        both.__qualname__ = "Patches.before.<locals>.both"  # its name in recordings under rules 1
        self.set(target, **{name: both})

    def set_for_game(
        self, target: Any, through: tuple[str, ...] = (), check: Check | None = None, **shims: Any
    ) -> None:
        """Replaces functions for calls from the game's code, direct or `through` these modules."""
        for name, shim in shims.items():
            if hasattr(target, name):
                real = original(_unbound(target, name))
                switch = self._switch(real, None if self.is_legacy else check, shim, through)
                self.set(target, **{name: functools.update_wrapper(FunctionShim(switch), real)})

    def _switch(
        self, real: Any, check: Check | None, shim: Callable[..., Any], through: tuple[str, ...]
    ) -> Callable[..., Any]:
        def switch(*arguments: Any, **options: Any) -> Any:
            if this_thread.are_shims_off or not self.is_own(sys._getframe().f_back, through):
                return real(*arguments, **options)
            if check:
                check(real, *arguments, **options)
            return shim(*arguments, **options)

        return switch

    def disguise(self, kind: type, real: type) -> None:
        """Gives a shim class the real class's names. Its instances are still not game state."""
        if kind in disguised:
            return
        disguised[kind] = name_and_module(kind)
        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(kind, name, getattr(real, name))
        if "__reduce__" not in vars(kind) and not self.is_legacy:
            kind.__reduce__ = _refuse_pickling  # type: ignore[method-assign, assignment]

    def is_own(self, frame: FrameType | None, through: tuple[str, ...] = ()) -> bool:
        """Whether the caller is the game's code on its own thread, skipping `through` modules."""
        if this_thread.are_shims_off or not self.is_game_thread():
            return False
        return bool((frame := self.caller(frame, through)) and self.is_own_frame(frame))

    def caller(self, frame: FrameType | None, through: tuple[str, ...]) -> FrameType | None:
        """Returns the first frame, from this one outwards, that is not in a `through` module."""
        while frame and through and not self.owns(frame.f_code.co_filename):
            name = str(frame.f_globals.get("__name__"))
            if not (name.startswith(through) if self.is_legacy else is_within(name, through)):
                break
            frame = frame.f_back
        return frame

    def is_own_frame(self, frame: FrameType) -> bool:
        # A dataclass's generated `__init__` has no file, but shares its module's globals.
        file = frame.f_code.co_filename
        return self.owns(str(frame.f_globals.get("__file__", file)) if file[:1] == "<" else file)

    def is_game_thread(self) -> bool:
        return get_ident() == self._thread


#: The shims that stay in a child process once its run is over. Close it only if no thread is left.
after_the_run = contextlib.ExitStack()


def without_waiting(real: Callable[..., Any], /, *arguments: Any, **options: Any) -> None:
    """A `Check` for a function that waits: it makes the call with every duration set to 0."""
    real(*(type(x)() if isinstance(x, Real) and float(x) > 0 else x for x in arguments), **options)


def _unbound(target: Any, name: str) -> Any:
    return vars(target)[name] if is_immutable(target) else getattr(target, name)


def _checked(real: Any, check: Check | None, shim: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        if this_thread.are_shims_off:
            return real(*arguments, **options)
        try:
            if check:
                check(real, *arguments, **options)
            return shim(*arguments, **options)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:
                raise
        # The arguments do not fit the shim's signature, so let the real function raise its error.
        return real(*arguments, **options)

    return call


def _refuse_pickling(thing: object) -> NoReturn:
    raise TypeError(f"cannot pickle '{type(thing).__module__}.{type(thing).__name__}' object")


class FunctionShim(functools.partial[Any]):
    """Replaces a built-in function. Like one, it does not become a method when set on a class."""

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self


# Old recordings hold this name, so it must not change. No game's class can have it.
FunctionShim.__qualname__ = "stand-in function"


class _Method(FunctionShim):
    """Replaces a method of a C type. A class method is bound to the class."""

    is_class_method = False

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        receiver = owner if self.is_class_method else instance
        return self if receiver is None else MethodType(self, receiver)


def _method(shim: Any, real: Any) -> _Method:
    method = _Method(shim)
    functools.update_wrapper(method, real, updated=())
    method.is_class_method = type(real) is types.ClassMethodDescriptorType or (
        type(real) is _Method and real.is_class_method
    )
    return method


class _AfterImport:
    """A finder that stays until the module has run: a game may find it now and import it later."""

    def __init__(self, name: str, then: Callable[[], None]) -> None:
        self._name, self._then, self._is_finding = name, then, False

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != self._name or self._is_finding:
            return None
        self._is_finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        if spec and spec.loader:
            spec.loader = _LoaderThen(spec, self._finish)  # type: ignore[assignment]
        return spec

    def _finish(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)
            self._then()


class _LoaderThen:
    """Calls `then` after a load. It puts the real loader back, or the run would be kept alive."""

    def __init__(self, spec: ModuleSpec, then: Callable[[], None]) -> None:
        self._spec, self._then = spec, then
        self._real: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def exec_module(self, module: types.ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._real
        self._real.exec_module(module)
        self._then()


@contextlib.contextmanager
def when_imported(name: str, then: Callable[[], None]) -> Iterator[None]:
    """Calls `then` once a module is imported, so that a game without it never loads it."""
    finder = _AfterImport(name, then)
    if name in sys.modules:
        then()
    else:
        sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        if finder in sys.meta_path:
            sys.meta_path.remove(finder)
