"""Readers for numpy's arrays, scalars and generators."""

import marshal
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import numpy.random
from xxhash import xxh3_64_hexdigest

from ...graph import Role
from ..parts import Buffer, Copy, Memory, Number, Numbers
from .reader import Reader, itself, label

_LONG = (np.longdouble, np.clongdouble)  # their padding bytes hold whatever was there before
_MT19937_BYTES = 624 * 4 + 4
_SCALARS = {np.float64: "d", np.float32: "f", np.int64: "q", np.int32: "i", np.uint8: "B"}


def _other_array(thing: Any) -> dict[str, Any]:
    """An array of objects, records, dates or long floats."""
    plain = np.ndarray.view(thing, np.ndarray) if isinstance(thing, np.ndarray) else np.array(thing)
    dtype = plain.dtype
    value: Any
    if dtype.names:
        name, value = "fields", {name: plain[name] for name in dtype.names}
    elif dtype.kind in "mM":
        name, value = dtype.name, plain.astype("<i8")
    elif dtype.type in _LONG:
        name, value = dtype.name, plain.astype(str)
    else:
        name, value = dtype.name, plain.tolist()
    return {".dtype": name, ".shape": str(plain.shape), "": value}


def _scalar(number: np.generic) -> Any:
    is_text = isinstance(number, (*_LONG, np.datetime64, np.timedelta64))
    return str(number) if is_text else number.item()


def _scalar_in_place(kind: Any, code: str) -> Reader:
    number = Number("", code, source=(object.__basicsize__, Copy.BYTES, kind().itemsize))
    return Reader((Numbers([number], lambda x: [x.item()], lambda: [kind(77)]),), is_value=True)


def _flatten(state: Any) -> Any:
    if isinstance(state, dict):
        return [(key, _flatten(value)) for key, value in state.items()]
    return state.tolist() if isinstance(state, np.ndarray | np.generic) else state


def _describe(state: Any) -> str:
    # Later versions of marshal write reference counts into the bytes.
    return f"state {xxh3_64_hexdigest(marshal.dumps(_flatten(state), 2))}"


def _describe_source(source: Any) -> str:
    if source.lock is None:
        raise ValueError("its __init__ has not run, and numpy would crash")
    spawned = getattr(getattr(source, "seed_seq", None), "n_children_spawned", 0)
    return _describe(source.state) + f", {spawned} spawned" * bool(spawned)


def _describe_legacy(generator: np.random.RandomState) -> str:
    state: Any = np.random.RandomState.get_state(generator, legacy=False)
    if isinstance(state["state"].get("key"), np.ndarray):
        state["state"]["key"] = state["state"]["key"].astype("<u8").tobytes()
    return _describe(state)


def _legacy_sources(generator: Any) -> Iterator[Any]:
    """The generator's own struct, which caches a Gaussian, and then the words behind it."""
    source = generator._bit_generator
    yield generator
    is_known = type(source) is np.random.MT19937
    yield Memory(source.ctypes.state_address, 0, _MT19937_BYTES) if is_known else object()


_random = partial(itself, role=Role.RANDOM)

READERS: dict[type, Reader] = {
    np.ndarray: Reader((Buffer(_other_array),)),
    np.void: Reader((Buffer(_other_array),)),
    np.generic: Reader((itself(_scalar),), is_value=True),
    **{kind: _scalar_in_place(kind, code) for kind, code in _SCALARS.items()},
    np.dtype: label(str),
    np.ufunc: label(lambda function: str(function.__name__)),
    np.random.RandomState: Reader((_random(_describe_legacy, watch=_legacy_sources),)),
    np.random.Generator: Reader((_random(lambda g: _describe_source(g.bit_generator)),)),
    np.random.BitGenerator: Reader((_random(_describe_source),)),
    np.random.SeedSequence: Reader((_random(lambda seeds: _describe(seeds.state)),)),
}
