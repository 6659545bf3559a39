"""The state of things that run: functions, generators and iterators."""

import collections
import dis
import gc
import itertools
import types
import warnings
from functools import lru_cache
from typing import Any

from ...insides import SUSPENDED, awaited_by, frame_locals
from ...origins import is_left_out

_YIELD = dis.opmap["YIELD_VALUE"]


def _can_reduce(iterator: object) -> bool:
    try:
        iterator_state(iterator)
    except TypeError:  # Python 3.14 took pickling out of itertools
        return False
    return True


def function_state(function: types.FunctionType) -> dict[str, Any]:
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


def receiver(method: Any) -> list[Any]:
    """What a built-in method is bound to. A built-in function's module is of no interest."""
    bound = method.__self__
    return [None if issubclass(type(bound), types.ModuleType) else bound]


@lru_cache(maxsize=4096)
def _yields_passed(code: types.CodeType, offset: int) -> int:
    """Unlike a line or an offset, this survives a new comment and a new Python."""
    return code.co_code[: offset + 1 : 2].count(_YIELD)


def suspended_state(routine: Any) -> dict[str, Any]:
    prefix, awaited = SUSPENDED[type(routine)]
    frame = getattr(routine, f"{prefix}_frame")
    state: dict[str, Any] = {".__qualname__": routine.__qualname__}
    if frame is None:
        return state | {".<yield>": None}
    state[".<yield>"] = _yields_passed(frame.f_code, frame.f_lasti)
    for name, value in frame_locals(frame).items():
        state[f".<locals>.{name.replace('.', '_')}"] = value
    state[f".{awaited}"] = awaited_by(routine)
    # The iterators of its `for` loops are on its stack, where only the collector can see them.
    named = set(map(id, state.values()))
    loops = (
        x for x in gc.get_referents(routine) if hasattr(type(x), "__next__") and id(x) not in named
    )
    state |= {f".<loop>[{depth}]": iterator for depth, iterator in enumerate(loops)}
    return state


def iterator_state(iterator: Any) -> dict[str, Any]:
    """What pickle would save of an iterator, which takes nothing from it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            reduced = iterator.__reduce__()
        except RuntimeError:  # its dict has changed size, which the game will hear of soon enough
            return {".<position>": None}
    return dict(zip((".<source>", ".<position>"), reduced[1:], strict=False))


_SAMPLES = (
    *map(iter, ([], (), "", "é", b"", range(0), range(2**70), {}, {}.values(), {}.items())),
    *map(reversed, ([], ())),
    iter(collections.deque()),
    enumerate(()),
    zip((), strict=False),
    map(id, ()),
    filter(None, ()),
    itertools.chain(),
    itertools.cycle(()),
    itertools.islice((), 0),
    itertools.repeat(0),
)
ITERATORS = [type(sample) for sample in _SAMPLES if _can_reduce(sample)]
