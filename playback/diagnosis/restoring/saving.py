"""Saves and loads a hosted game, in the way that `-restore` names."""

import copy
import inspect
import os
import pickle
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from ....engine import UsageError
from ....engine.crash import Owns, describe_error
from ....engine.errors import nearest
from ....engine.host import Host
from ....engine.hosts.class_game import ClassHost
from ....engine.messages import Emitter, reconnected_to
from ....engine.tool_work import shims
from ....statediff.insides import frame_locals
from ..tracing.places import Place

PICKLE, COPY = "pickle", "copy"
_HOOKS = "__deepcopy__", "__getstate__", "__setstate__", "__reduce__", "__reduce_ex__"
_MOST_DEPTH = 12


class UndefinedError(UsageError):
    """The save or the load, or a name that it uses, has not been defined."""


class Saver:
    """Use it between frames. What the game's save or load raises becomes a UsageError."""

    def __init__(self, restore: str, host: Host, emit: Emitter) -> None:
        self._restore, self._owns, self._emit, self._code = restore, host.code.owns, emit, host.code
        self._loop = host.loop if isinstance(host, ClassHost) else None
        self._names = [] if restore in (PICKLE, COPY) else restore.split(",")
        if self._names:
            self._check_signatures()

    def places(self) -> list[Place | None]:
        """Where the save and the load are defined."""
        if self._names:
            return [_place_of(self._function(name), self._owns) for name in self._names]
        hooks = (_place_of(getattr(self._game, name, None), self._owns) for name in _HOOKS)
        return [next(filter(None, hooks), None)] * 2

    @property
    def _game(self) -> object:
        return self._loop and self._loop.game

    def save(self, frame: int) -> object:
        if self._names:
            return self._call(self._names[0], frame)
        way: Callable[[object], object] = pickle.dumps if self._restore == PICKLE else copy.deepcopy
        try:
            with shims(on=True):
                return way(self._game)
        except Exception as error:
            verb = "pickled" if self._restore == PICKLE else "copied"
            raise UsageError(
                f"The game cannot be {verb} on frame {frame}"
                f"{self._why_not(way, self._game, '', error)}\n"
                "Leave that out in __getstate__ and make it again in __setstate__, or write a "
                "save and a load and pass -restore=SAVE,LOAD."
            ) from None

    def load(self, data: Any, frame: int) -> None:
        if self._names:
            loaded = self._call(self._names[1], frame, *self._load_arguments(data))
        else:
            loaded = self.unpickled(data, frame) if self._restore == PICKLE else data
        if self._loop and isinstance(loaded, type(self._game)):
            self._loop.adopt(loaded)

    def _load_arguments(self, data: object) -> tuple[object, ...]:
        """A save that writes a file may return nothing, its success, a size or the path."""
        load = self._function(self._names[1])
        if _accepts(load, 0) and isinstance(data, bool | None):
            return ()
        if _accepts(load, 1):
            return (data,)
        with shims(on=True):
            if isinstance(data, int | os.PathLike) or (type(data) is str and os.path.exists(data)):
                return ()
        raise self._unfit(self._names[1], "takes no argument, though the save returns data")

    def packed(self, data: Any, frame: int) -> bytes:
        """The saved data, for another process."""
        try:
            return data if self._restore == PICKLE else pickle.dumps(data)
        except Exception as error:
            raise UsageError(
                f"What {self._names[0]}() returned on frame {frame} cannot be pickled"
                f"{self._why_not(pickle.dumps, data, 'data', error)}\n"
                "A player who joins late must be sent it, so return plain data in place of that."
            ) from None

    def unpacked(self, data: bytes, frame: int) -> object:
        return data if self._restore == PICKLE else self.unpickled(data, frame)

    def unpickled(self, data: bytes, frame: int) -> object:
        try:
            with shims(on=True), reconnected_to(self._emit):
                return pickle.loads(data)
        except Exception as error:
            raise UsageError(
                f"The save of frame {frame} cannot be unpickled: {self._described(error)}\n"
                "Fix the __setstate__ or __reduce__ of that object, or save plain data and pass "
                "-restore=SAVE,LOAD."
            ) from None

    def _call(self, name: str, frame: int, *arguments: object) -> object:
        function = self._function(name)
        try:
            with shims(on=True), reconnected_to(self._emit):
                return function(*arguments)
        except (Exception, SystemExit) as error:
            raise (UndefinedError if isinstance(error, NameError) else UsageError)(
                f"{name}() failed for frame {frame}: {self._described(error)}\n"
                f"Fix it, or name other functions in -restore. {self._contract()}"
            ) from None

    def _function(self, name: str) -> Any:
        known = self._members()
        found = getattr(self._game, name, None) if self._loop else known.get(name)
        if not callable(found):
            what = f"{type(self._game).__name__} has no method"
            raise UndefinedError(
                f"{what if self._loop else 'The script has no function'} {name!r}."
                f"{nearest(name, known or dir(self._game))}\n"
                f"Name two that it has in -restore=SAVE,LOAD. {self._contract()}"
            )
        return found

    def _members(self) -> dict[str, object]:
        """A script's functions, each also as `module.name`. The main module's take precedence."""
        if self._loop:
            return {}
        modules = sorted(self._code.loaded.items(), key=lambda item: item[0] == "__main__")
        found: dict[str, object] = {}
        for module, variables in (*((name, vars(x)) for name, x in modules), *self._running()):
            functions = {name: x for name, x in variables.items() if inspect.isroutine(x)}
            found |= functions | {f"{module}.{name}": x for name, x in functions.items()}
        return found

    def _running(self) -> Iterator[tuple[str, Any]]:
        for frame, _ in traceback.walk_stack(sys._getframe()):
            code = frame.f_code
            if code.co_flags & inspect.CO_OPTIMIZED and self._owns(code.co_filename):
                yield code.co_name, frame_locals(frame)

    def _check_signatures(self) -> None:
        save, load = map(self._function, self._names)
        if not _accepts(save, 0):
            raise self._unfit(self._names[0], "needs an argument")
        if not (_accepts(load, 1) or _accepts(load, 0)):
            raise self._unfit(self._names[1], "needs more than one argument")

    def _unfit(self, name: str, why: str) -> UsageError:
        return UsageError(
            f"{name}() {why}. {self._contract()}\n"
            "Write two functions that fit, and name those in -restore."
        )

    def _contract(self) -> str:
        save, load = (f"{'game.' * bool(self._loop)}{name}" for name in self._names)
        return (
            f"sim calls `data = {save}()`, and later `{load}(data)`, or `{load}()` if the save "
            "only writes a file."
        )

    def _described(self, error: BaseException) -> str:
        return describe_error(error, self._owns)

    def _why_not(
        self, way: Callable[[Any], object], top: object, name: str, error: Exception
    ) -> str:
        field = (name + _culprit(way, top, str(error), {id(top)})).removeprefix(".")
        return f"{f', because of {field}' * (field != name)}: {self._described(error)}"


def _accepts(function: Callable[..., object], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # it has no signature
        pass
    return True


def _place_of(function: Any, owns: Owns) -> Place | None:
    code = getattr(inspect.unwrap(function), "__code__", None)
    if not (code and owns(code.co_filename)):
        return None
    return Place(code.co_filename, code.co_firstlineno, code.co_qualname)


def _culprit(way: Callable[[Any], object], value: object, message: str, seen: set[int]) -> str:
    """The path from `value` to the innermost part of it on which `way` fails with this message."""
    for label, part in _parts(value) if len(seen) < _MOST_DEPTH else ():
        if id(part) not in seen and _fails(way, part, message):
            deeper = _culprit(way, part, message, seen | {id(part)})
            # A part that only leads back to its owner fails too, and is not to blame.
            if deeper or not any(id(each) in seen for _, each in _parts(part)):
                return label + deeper
    return ""


def _fails(way: Callable[[Any], object], value: object, message: str) -> bool:
    try:
        with shims(on=True):
            way(value)
    except Exception as error:
        return str(error) == message
    return False


def _parts(value: object) -> list[tuple[str, object]]:
    if isinstance(value, dict):
        return [(f"[{key!r}]", item) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [(f"[{index}]", item) for index, item in enumerate(value)]
    attributes = {} if inspect.ismodule(value) else getattr(value, "__dict__", {})
    return [(f".{name}", item) for name, item in attributes.items()]
