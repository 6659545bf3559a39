"""Compares plain values and arrays, bit for bit, except that NaN equals NaN."""

import math
import struct
from collections.abc import Iterator
from typing import Any

from ..graph import Numbers

_FLOAT_CODES = {2: "e", 4: "f", 8: "d"}
_BLOCK = 256  # items that are first compared at once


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
        self._shape, self._dtype = first.shape or (1,), first.dtype
        self._a, self._b = a, b = first.data, second.data
        self._size = size = len(a) // math.prod(first.shape)
        blocks = (
            range(at, min(at + _BLOCK * size, len(a)), size)
            for at in range(0, len(a), _BLOCK * size)
        )
        unlike = (
            block for block in blocks if a[block.start : block.stop] != b[block.start : block.stop]
        )
        self._starts = [
            at for block in unlike for at in block if a[at : at + size] != b[at : at + size]
        ]
        if self._dtype[1:2] == "f":
            self._starts = [
                at for at in self._starts if not same(self._item(a, at), self._item(b, at))
            ]
        self.float_size = size // (2 if self._dtype[1:2] == "c" else 1)

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[tuple[str, Any, Any]]:
        for at in self._starts:
            rest, place = at // self._size, list[int]()
            for length in reversed(self._shape):
                rest, index = divmod(rest, length)
                place.insert(0, index)
            yield str(place), self._item(self._a, at), self._item(self._b, at)

    def _item(self, data: bytes, at: int) -> Any:
        order, kind, item = self._dtype[0], self._dtype[1:2], data[at : at + self._size]
        order, half = ">" if order == ">" else "<", _FLOAT_CODES.get(self._size // 2)
        if kind == "f" and self._size in _FLOAT_CODES:
            return struct.unpack(order + _FLOAT_CODES[self._size], item)[0]
        if kind == "c" and half:
            return complex(*struct.unpack(order + 2 * half, item))
        if kind in ("b", "i", "u", "m", "M"):
            number = int.from_bytes(item, "big" if order == ">" else "little", signed=kind != "u")
            return bool(number) if kind == "b" else number
        if kind == "U":
            return item.decode("utf-32-be" if order == ">" else "utf-32-le", "replace").rstrip("\0")
        return item.rstrip(b"\0")
