"""Readers for numpy's arrays, scalars and generators."""

from typing import Any

import numpy as np
import numpy.random
import xxhash

from .. import memory
from ..facets import Array, Column
from ..ignore import Scope
from ..layout import Role, encode
from ..sources import Sources
from .reader import Reader, itself, label

_OBJECT_HEAD = object.__basicsize__
_OWN_WORDS = np.arange((np.random.RandomState.__basicsize__ - _OBJECT_HEAD) // 8)
_MT19937_WORDS = np.arange(624 // 2 + 1)
_LONG = (np.longdouble, np.clongdouble)  # their padding bytes hold whatever was there before


def _array(thing: Any) -> tuple[str, str, Any]:
    plain = np.ndarray.view(thing, np.ndarray) if isinstance(thing, np.ndarray) else np.array(thing)
    dtype, shape = plain.dtype, str(plain.shape)
    if dtype.names:
        return "fields", shape, {name: plain[name] for name in dtype.names}
    if dtype.hasobject or dtype.type in _LONG:
        return dtype.name, shape, plain.tolist()
    return dtype.str, shape, plain.tobytes()


def _scalar(number: np.generic) -> Any:
    return (
        str(number)
        if isinstance(number, (*_LONG, np.datetime64, np.timedelta64))
        else number.item()
    )


def _flatten(state: Any) -> Any:
    if isinstance(state, dict):
        return [(key, _flatten(value)) for key, value in state.items()]
    return state.tolist() if isinstance(state, np.ndarray | np.generic) else state


def _describe(state: Any) -> str:
    return f"state {xxhash.xxh3_64_hexdigest(encode(_flatten(state)))}"


def _describe_source(source: Any) -> str:
    spawned = getattr(getattr(source, "seed_seq", None), "n_children_spawned", 0)
    return _describe(source.state) + f", {spawned} spawned" * bool(spawned)


class _LegacyStates:
    """Describes a RandomState, calling the slow `get_state` only when its memory has changed."""

    def __init__(self) -> None:
        self._last: dict[int, tuple[bytes, str]] = {}

    def __call__(self, generator: np.random.RandomState) -> str:
        raw = _raw(generator) if _RAW_IS_RIGHT and memory.USABLE else None
        last = self._last.get(id(generator))
        if last is None or raw != last[0]:
            if len(self._last) > 64:
                self._last.clear()
            state: Any = generator.get_state(legacy=False)
            if isinstance(state["state"].get("key"), np.ndarray):
                state["state"]["key"] = state["state"]["key"].astype("<u8").tobytes()
            last = raw or b"", _describe(state)
            self._last[id(generator)] = last
        return last[1]


def _words(generator: Any) -> memory.Words | None:
    """The generator's own struct, which caches a Gaussian, and then the words behind it."""
    source = generator._bit_generator
    if type(source) is not np.random.MT19937:
        return None
    own = memory.index_of(id(generator) + _OBJECT_HEAD) + _OWN_WORDS
    return np.concatenate([own, memory.index_of(source.ctypes.state_address) + _MT19937_WORDS])


def _raw(generator: Any) -> bytes | None:
    words = _words(generator)
    return None if words is None else memory.words(words).tobytes()


def _raw_sees_every_draw() -> bool:
    probe = np.random.RandomState(1)
    seen = set()
    try:
        for draw in (probe.get_state, probe.rand, probe.randn, probe.randn, probe.seed):
            draw()
            seen.add(_raw(probe))
    except AttributeError:
        return False
    return len(seen) == 5


def _legacy_sources(rows: list[Any]) -> Sources | None:
    words = [_words(row) for row in rows] if _RAW_IS_RIGHT else [None]
    found = [some for some in words if some is not None]
    if len(found) < len(rows) or set(map(type, rows)) != {np.random.RandomState}:
        return None
    own, behind = np.hsplit(np.array(found), [len(_OWN_WORDS)])
    return Sources(held=rows, words=own, later_words=behind)


def _legacy(scope: Scope) -> Column:
    return Column(scope, _LegacyStates(), "", Role.RANDOM).watched(_legacy_sources)


_RAW_IS_RIGHT = memory.USABLE and _raw_sees_every_draw()
_ARRAY = Reader((lambda scope: Array(scope, _array),))

READERS: dict[type, Reader] = {
    np.ndarray: _ARRAY,
    np.void: _ARRAY,
    np.generic: Reader((itself(_scalar),), is_value=True),
    np.dtype: label(str),
    np.ufunc: label(lambda function: str(function.__name__)),
    np.random.RandomState: Reader((_legacy,)),
    np.random.Generator: Reader(
        (itself(lambda g: _describe_source(g.bit_generator), Role.RANDOM),)
    ),
    np.random.BitGenerator: Reader((itself(_describe_source, Role.RANDOM),)),
    np.random.SeedSequence: Reader((itself(lambda seeds: _describe(seeds.state), Role.RANDOM),)),
}
