"""Readers for numpy's arrays, scalars and generators."""

from typing import Any

import numpy as np
import numpy.random
import xxhash

from ...graph import Role
from ..facets import Array
from ..layout import encode
from .reader import Reader, itself, label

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


def _describe_legacy(generator: np.random.RandomState) -> str:
    state: Any = generator.get_state(legacy=False)
    if isinstance(state["state"].get("key"), np.ndarray):
        state["state"]["key"] = state["state"]["key"].astype("<u8").tobytes()
    return _describe(state)


_ARRAY = Reader((lambda scope: Array(scope, _array),))

READERS: dict[type, Reader] = {
    np.ndarray: _ARRAY,
    np.void: _ARRAY,
    np.generic: Reader((itself(_scalar),), is_value=True),
    np.dtype: label(str),
    np.ufunc: label(lambda function: str(function.__name__)),
    np.random.RandomState: Reader((itself(_describe_legacy, Role.RANDOM),)),
    np.random.Generator: Reader(
        (itself(lambda g: _describe_source(g.bit_generator), Role.RANDOM),)
    ),
    np.random.BitGenerator: Reader((itself(_describe_source, Role.RANDOM),)),
    np.random.SeedSequence: Reader((itself(lambda seeds: _describe(seeds.state), Role.RANDOM),)),
}
