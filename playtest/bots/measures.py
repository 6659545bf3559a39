"""Calls a game's optional `measures()` method, and checks what it returns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real

from ...engine import UsageError
from .entities import raised_error

Value = bool | int | float | str


@dataclass(frozen=True, slots=True)
class Measures:
    values: dict[str, Value] = field(default_factory=dict)
    #: The reasons to grade the level as Check, and as Failed.
    check: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()


def measures(game: object) -> Measures:
    name, method = f"{type(game).__name__}.measures()", getattr(type(game), "measures", None)
    if not callable(method):
        return Measures()
    try:
        given = method(game)
    except Exception as error:
        return Measures(failed=(" ".join(str(raised_error(name, error)).split()),))
    if not isinstance(given, Mapping):
        raise UsageError(f'{name} gave {given!r:.60}. Return a dict, such as {{"rooms": 5}}.')
    values = {str(k): _value(v) for k, v in given.items() if k not in ("check", "failed")}
    return Measures(values, *(_reasons(name, key, given.get(key)) for key in ("check", "failed")))


def _value(given: object) -> Value:
    if isinstance(given, bool) or type(given).__name__.startswith("bool"):
        return bool(given)
    if isinstance(given, Real) and math.isfinite(given):
        return int(given) if isinstance(given, Integral) else float(given)
    return "" if given is None else str(given)


def _reasons(name: str, key: str, given: object) -> tuple[str, ...]:
    if not given or isinstance(given, str):
        return (str(given),) if given else ()
    if not isinstance(given, list | tuple):
        raise UsageError(f"In {name}, {key!r} is {given!r:.60}. Make it a list of reasons.")
    return tuple(map(str, given))
