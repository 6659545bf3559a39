"""Readers for things that run: functions, generators, iterators and tasks."""

import collections
import contextvars
import dis
import functools
import gc
import itertools
import sys
import types
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from ...graph import Role
from ...insides import SUSPENDED, await_chain, awaited_by, frame_locals, is_running
from ...namespaces import Unordered, Variables, cached_results
from ...origins import function_name, is_left_out
from ..parts import Named, Row, Slots, only_itself
from .reader import Reader, fields, hide, itself, label

_YIELD = dis.opmap["YIELD_VALUE"]


def members(kind: type, names: str) -> Slots:
    return Slots({name: vars(kind)[name] for name in names.split()}, {})


def _function_state(function: types.FunctionType) -> dict[str, Any]:
    if is_left_out(function.__globals__.get("__name__")):
        return {}
    state = {f".{name}": value for name, value in vars(function).items()}
    if function.__defaults__:
        state[".__defaults__"] = function.__defaults__
    if function.__kwdefaults__:
        state[".__kwdefaults__"] = function.__kwdefaults__
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        # Not `cell_contents`, which raises for a variable that is not yet bound.
        for value in gc.get_referents(cell):
            state[f".<closure>.{name}"] = value
    return state


def _function_sources(function: types.FunctionType) -> list[Any]:
    vars(function)  # which is made when first asked for
    found = function, function.__qualname__, function.__code__, function.__closure__
    return [x for x in (*found, *(function.__closure__ or ())) if x is not None]


def _receiver(method: Any) -> list[Any]:
    """What a built-in method is bound to. A built-in function's module is of no interest."""
    bound = method.__self__
    return [None if issubclass(type(bound), types.ModuleType) else bound]


@functools.lru_cache(maxsize=4096)
def _yields_passed(code: types.CodeType, offset: int) -> int:
    """Unlike a line or an offset, this survives a new comment and a new Python."""
    return code.co_code[: offset + 1 : 2].count(_YIELD)


def _suspended_state(routine: Any, has_awaited: bool = True) -> dict[str, Any]:
    prefix, awaited = SUSPENDED[type(routine)]
    frame = getattr(routine, f"{prefix}_frame")
    state: dict[str, Any] = {".__qualname__": routine.__qualname__}
    if frame is None:
        return state | {".<yield>": None}
    state[".<yield>"] = _yields_passed(frame.f_code, frame.f_lasti)
    for name, value in frame_locals(frame).items():
        state[f".<locals>.{name.replace('.', '_')}"] = value
    # The iterators of its `for` loops are on its stack, where only the collector can see them.
    named = {*map(id, state.values()), id(inner := awaited_by(routine))}
    stack = (x for x in gc.get_referents(routine) if id(x) not in named)
    loops = (x for x in stack if any("__next__" in vars(base) for base in type(x).__mro__))
    state |= {f".{awaited}": inner} if has_awaited else {}
    return state | {f".<loop>[{depth}]": iterator for depth, iterator in enumerate(loops)}


class _Task(Named):
    """The game's own coroutines in a task's chain. A library's hold the event loop's insides."""

    def __init__(self) -> None:
        super().__init__(dict)

    def read(self, thing: Any) -> Row:
        found: dict[str, Any] = {".done()": thing.done()}
        # Not `get_coro()`, which crashes on a task that is half made.
        for routine, code in await_chain(thing._coro):
            if self.reading.readings.owns(code.co_filename) and not is_running(routine):
                name = f".{routine.__qualname__.replace('.<locals>', '')}()"
                name += f"#{len(found)}" * (name in found)
                found[name] = Variables(_suspended_state(routine, has_awaited=False))
        for held in gc.get_referents(thing):
            if type(held) is contextvars.Context and len(held):
                found[".get_context()"] = held
        if thing.done() and not thing.cancelled():  # `result()` would mark an error as seen
            found |= {".result()": thing._result, ".exception()": thing._exception}
        return super().read(found)


def _context(context: contextvars.Context) -> dict[str, Any]:
    """By name, since a context's own order is that of addresses. `decimal` adds its own."""
    found: dict[str, list[Any]] = {}
    for variable, value in sorted(context.items(), key=lambda item: item[0].name):
        found.setdefault(f"[{variable.name!r}]", []).append(value)
    found.pop("['decimal_context']", None)
    return {name: each[0] if len(each) == 1 else Unordered(each) for name, each in found.items()}


def _context_variable(variable: contextvars.ContextVar[Any]) -> dict[str, Any]:
    try:
        return {".name": variable.name, ".get()": variable.get()}
    except LookupError:
        return {".name": variable.name}


def _iterator_state(iterator: Any) -> dict[str, Any]:
    """What pickle would save of an iterator, which takes nothing from it."""
    try:
        if sys.version_info >= (3, 12) and type(iterator).__module__ == "itertools":
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                reduced = iterator.__reduce__()
        else:
            reduced = iterator.__reduce__()
    except RuntimeError:  # its dict has changed size, which the game will hear of soon enough
        return {".<position>": None}
    return dict(zip((".<source>", ".<position>"), reduced[1:], strict=False))


def _iterators() -> Iterator[type]:
    samples: list[Any] = [[], (), "", "é", b"", range(0), range(2**70), collections.deque()]
    yield from (type(iter(x)) for x in (*samples, {0: 0}, {0: 0}.values(), {0: 0}.items()))
    yield from (type(reversed([])), reversed, enumerate, zip, map, filter)
    if sys.version_info < (3, 14):  # which took pickling out of itertools
        yield from (itertools.chain, itertools.cycle, itertools.islice, itertools.repeat)


def _routine_name(routine: Any) -> str:
    return str(routine.__qualname__)


_WRAPPED = hide("__module__", "__name__", "__qualname__", "__doc__", "__type_params__")
_WRAPPED |= hide("__annotations__", "__annotate__")
_BUILT_IN = (
    itself(_routine_name, Role.LABEL, only_itself),
    fields("__self__", _receiver, only_itself),
)

CACHE = Reader(
    (fields("<cache>", lambda function: [cached_results(function)]),),
    relabel=_WRAPPED | hide("cache_parameters"),
)
READERS: dict[type, Reader] = {
    types.FunctionType: Reader(
        (
            itself(function_name, Role.LABEL, _function_sources),
            Named(_function_state, watch=_function_sources),
        ),
        "none",
    ),
    **{
        kind: Reader((members(kind, "__func__"),), relabel=_WRAPPED, is_value=True)
        for kind in (staticmethod, classmethod)
    },
    property: Reader((members(property, "fget fset fdel"),), relabel=_WRAPPED),
    types.CellType: Reader(
        (Named(lambda c: dict(zip([".cell_contents"], gc.get_referents(c), strict=False))),)
    ),
    types.MethodType: Reader((members(types.MethodType, "__func__ __self__"),), is_value=True),
    **dict.fromkeys(
        (types.BuiltinFunctionType, types.MethodWrapperType), Reader(_BUILT_IN, is_value=True)
    ),
    **dict.fromkeys(
        (types.MethodDescriptorType, types.WrapperDescriptorType), label(_routine_name)
    ),
    functools.partial: Reader(
        (members(functools.partial, "func args keywords"),), relabel=_WRAPPED
    ),
    **dict.fromkeys(SUSPENDED, Reader((Named(_suspended_state),))),
    itertools.count: Reader((itself(itertools.count.__repr__, Role.LABEL),)),
    **dict.fromkeys(_iterators(), Reader((Named(_iterator_state),))),
    contextvars.ContextVar: Reader((Named(_context_variable),)),
    contextvars.Context: Reader((Named(_context),), is_value=True),
}
BY_NAME: dict[str, Callable[[Any], Reader]] = dict.fromkeys(
    ("_asyncio.Task", "asyncio.Task"), lambda _: Reader((_Task(),), "none")
)
