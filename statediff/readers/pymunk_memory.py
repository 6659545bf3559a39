"""Reads bodies and shapes straight from Chipmunk's structs, thirty times sooner than properties.

The offsets hold only where pymunk_shortcuts.py has checked them.
"""

import math
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pymunk

from .. import memory
from ..layout import pack_numbers
from ..memory import Words
from ..sources import Sources

# Word offsets in Chipmunk's structs, in the order of the blocks in pymunk_types.py.
_MOTION = (10, 11, 15, 21, 22, 14)
_BODY = (2, 4, 6, 7, 12, 13, 16, 33, 31)  # the last two are the idle time and the sleeping root
_SHAPE = (12, 3, 13, 14, 15, 16, 18, 19, 20)
SHAPE_BODY = 2
_GEOMETRY = {pymunk.Circle: (24, 25, 28), pymunk.Segment: (24, 25, 26, 27, 36), pymunk.Poly: (24,)}
_PLANES = (25, 26)  # a polygon's count, and its planes: first as placed, then as defined
_PLANE_WORDS = 4
SPACE = range(9)
JOINT_SETTINGS, JOINT_WORDS = range(6, 10), 13  # each kind's own settings follow
_INFINITY = np.array(math.inf).view(np.int64).item()
# Adding -0.0 changes nothing, and adding 0.0 makes every zero positive, as the plain reader does.
_ZEROS = np.array([-0.0, -0.0, -0.0, 0.0, 0.0, -0.0])


class _Directory(dict[int, int]):
    """Where the struct of each live object is. It holds none, and learns of their deaths."""

    def __init__(self) -> None:
        self._watchers: dict[int, tuple[Any, ...]] = {}
        self.deaths = 0

    def find(self, rows: list[Any], handle: str) -> Words:
        ids = [*map(id, rows)]
        starts = [*map(self.get, ids)]
        if None in starts:
            starts = [
                start or self._enter(row, handle) for start, row in zip(starts, rows, strict=True)
            ]
        return np.array(starts, np.int64)[:, None]

    def _enter(self, row: Any, handle: str) -> int:
        from pymunk._chipmunk_cffi import ffi

        key, struct = id(row), vars(row)[handle]

        def forget(_: Any) -> None:
            self.deaths += 1
            self.pop(key, None)
            self._watchers.pop(key, None)

        # The struct is watched too: calling `__init__` again frees it and keeps the object.
        self._watchers[key] = weakref.ref(row, forget), weakref.ref(struct, forget)
        self[key] = memory.index_of(int(ffi.cast("uintptr_t", struct)))
        return self[key]


_directory = _Directory()


def owners(rows: list[Any], handle: str) -> list[Any]:
    return [*rows, *(vars(row)[handle] for row in rows)]


class Structs:
    """Some words of each object's struct. Their indexes are kept while the batch is the same."""

    def __init__(self, handle: str, offsets: Iterable[int]) -> None:
        self._handle, self._offsets = handle, np.array([*offsets], np.int64)
        self._batch: tuple[bytes, int] | None = None
        self._indexes = self._offsets

    def words(self, rows: list[Any]) -> Words:
        batch = memory.addresses(rows), _directory.deaths
        if batch != self._batch:
            self._batch, self._indexes = batch, _directory.find(rows, self._handle) + self._offsets
        return memory.words(self._indexes)

    def sources(self, rows: list[Any]) -> Sources | None:
        self.words(rows)
        return Sources(owners=owners(rows, self._handle), words=self._indexes)


class Motion(Structs):
    def __init__(self) -> None:
        super().__init__("_body", _MOTION)

    def read(self, rows: list[Any]) -> bytes:
        return self._packed(self.words(rows))

    def again(self) -> bytes | None:
        """A row that has died may have left its address to another, with another struct."""
        is_same = self._batch and self._batch[1] == _directory.deaths
        return self._packed(memory.words(self._indexes)) if is_same else None

    def _packed(self, words: Words) -> bytes:
        packed = words.tobytes()
        if 0x80 in packed[31::48] or 0x80 in packed[39::48]:  # the top bytes of x and y
            packed = (words.view(np.float64) + _ZEROS).tobytes()
        return packed


class _Settings(Structs):
    """Words that seldom change, and that `convert` turns into what the properties give."""

    def __init__(
        self, handle: str, offsets: Iterable[int], convert: Callable[[Words], None]
    ) -> None:
        super().__init__(handle, offsets)
        self._convert = convert
        self._raw = self._converted = b""

    def read(self, rows: list[Any]) -> bytes:
        words = self.words(rows)
        raw = words.tobytes()
        if raw != self._raw:
            self._convert(words)
            self._raw, self._converted = raw, words.tobytes()
        return self._converted


def _convert_body(words: Words) -> None:
    is_static, is_kinematic = words[:, -2] == _INFINITY, words[:, 0] == _INFINITY
    words[:, -2] = np.where(is_static, pymunk.Body.STATIC, is_kinematic)
    words[:, -1] = words[:, -1] != 0


def _convert_shape(words: Words) -> None:
    words[:, 0] &= 0xFF  # `sensor` is one byte, and the rest of its word is padding


def settings_of(kind: type) -> _Settings:
    if kind is pymunk.Body:
        return _Settings("_body", _BODY, _convert_body)
    return _Settings("_shape", _SHAPE + _GEOMETRY[kind], _convert_shape)


class Vertices(Structs):
    def __init__(self) -> None:
        super().__init__("_shape", _PLANES)
        self._raw = self._lengths = b""
        self._vertices: Words = np.empty(0, np.int64)

    def read(self, rows: list[Any]) -> tuple[bytes, bytes]:
        planes = self.words(rows)
        if planes.tobytes() != self._raw:
            self._raw = planes.tobytes()
            counts = planes[:, 0] & 0xFFFFFFFF
            firsts = np.repeat(planes[:, 1] // 8 + memory.index_of(0), counts)
            within = np.arange(len(firsts)) + np.repeat(2 * counts - counts.cumsum(), counts)
            self._vertices = (firsts + _PLANE_WORDS * within)[:, None] + np.arange(2)
            self._lengths = pack_numbers(counts.tolist())
        return self._lengths, memory.words(self._vertices).tobytes()

    def sources(self, rows: list[Any]) -> Sources | None:
        self.read(rows)
        return Sources(
            owners=owners(rows, "_shape"), words=self._indexes, later_words=self._vertices
        )
