"""Compares plain values and arrays, bit for bit, except that NaN equals NaN."""

import math
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from .graph import Numbers

_FLOAT_CODES = {2: "e", 4: "f", 8: "d"}


def identity(atom: Any) -> tuple[type, Any]:
    """Equal for two atoms exactly when they are the same value: not for 1 and True, nor ±0.0."""
    kind = type(atom)
    return kind, repr(atom) if kind is float or kind is complex else atom


def same(first: Any, second: Any) -> bool:
    if type(first) is not type(second):
        return False
    return bool(first and first == second and type(first) is not complex) or (
        identity(first) == identity(second)
    )


def apart(first: Any, second: Any, size: int = 8) -> tuple[float | None, int | None]:
    """The distance between two floats of `size` bytes, and how many such floats it spans."""
    if not all(type(value) is float and math.isfinite(value) for value in (first, second)):
        return None, None
    return abs(second - first), abs(_rank(second, size) - _rank(first, size))


def _rank(value: float, size: int) -> int:
    magnitude = int.from_bytes(struct.pack(f"<{_FLOAT_CODES[size]}", abs(value)), "little")
    return -magnitude if value < 0 else magnitude


class ArrayComparison:
    """The elements at which two arrays of one dtype and shape differ."""

    def __init__(self, first: Numbers, second: Numbers) -> None:
        self._shape = first.shape
        self._a, self._b = (np.frombuffer(side.data, first.dtype) for side in (first, second))
        raw_a, raw_b = (side.view(np.uint8).reshape(len(side), -1) for side in (self._a, self._b))
        self._indexes = np.flatnonzero((raw_a != raw_b).any(axis=1))
        if self._a.dtype.kind == "f":
            both_nan = np.isnan(self._a[self._indexes]) & np.isnan(self._b[self._indexes])
            self._indexes = self._indexes[~both_nan]
        self.float_size = self._a.itemsize // (2 if self._a.dtype.kind == "c" else 1)

    def __len__(self) -> int:
        return len(self._indexes)

    def __iter__(self) -> Iterator[tuple[str, Any, Any]]:
        for index in self._indexes:
            place = ", ".join(map(str, np.unravel_index(index, self._shape or (1,))))
            yield f"[{place}]", self._item(self._a, index), self._item(self._b, index)

    @staticmethod
    def _item(array: Any, index: Any) -> Any:
        plain = array.dtype.kind in "biufcSU" and array.dtype.char not in "gG"
        return array[index].item() if plain else str(array[index])
