"""Compares plain values and arrays, bit for bit, except that NaN equals NaN."""

import math
import re
import struct
from collections.abc import Iterable, Iterator
from typing import Any

from ..graph import Numbers

_FLOAT_CODES = {2: "e", 4: "f", 8: "d"}
_ELEMENT = re.compile(r"\[\d{1,18}(, \d{1,18})*\]")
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


def float_distance(first: Any, second: Any, size: int = 8) -> tuple[float | None, int | None]:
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
            place = _place(self._shape, at // self._size)
            yield place, self._item(self._a, at), self._item(self._b, at)

    def _item(self, data: bytes, at: int) -> Any:
        return _element(self._dtype, data[at : at + self._size])


def elements(array: Numbers, labels: Iterable[str] | None, most: int) -> Iterator[tuple[str, Any]]:
    """The label and value of each element that is among `labels`, or else of the first `most`."""
    shape = array.shape or (1,)
    count = math.prod(shape)
    size = len(array.data) // count
    numbers = range(min(count, most)) if labels is None else (number_in(shape, x) for x in labels)
    for number in numbers:
        if number is not None:
            item = array.data[number * size : (number + 1) * size]
            yield _place(shape, number), _element(array.dtype, item)


def number_in(shape: tuple[int, ...], label: str) -> int | None:
    """Which element of an array a label such as `[2, 5]` names, if any."""
    index = [*map(int, label[1:-1].split(","))] if _ELEMENT.fullmatch(label) else []
    if len(index) != len(shape) or not all(map(int.__lt__, index, shape)):
        return None
    return sum(at * math.prod(shape[axis + 1 :]) for axis, at in enumerate(index))


def _place(shape: tuple[int, ...], number: int) -> str:
    place = list[int]()
    for length in reversed(shape):
        number, index = divmod(number, length)
        place.insert(0, index)
    return str(place)


def _element(dtype: str, item: bytes) -> Any:
    order, kind = ">" if dtype[0] == ">" else "<", dtype[1:2]
    if kind == "f" and len(item) in _FLOAT_CODES:
        return struct.unpack(order + _FLOAT_CODES[len(item)], item)[0]
    if kind == "c" and (half := _FLOAT_CODES.get(len(item) // 2)):
        return complex(*struct.unpack(order + 2 * half, item))
    if kind in ("b", "i", "u", "m", "M"):
        number = int.from_bytes(item, "big" if order == ">" else "little", signed=kind != "u")
        return bool(number) if kind == "b" else number
    if kind == "U":
        return item.decode("utf-32-be" if order == ">" else "utf-32-le", "replace").rstrip("\0")
    return item.rstrip(b"\0")
