"""Reads of raw memory, and the words that CPython's objects begin with.

Each read replaces a Python-level loop with one copy. `USABLE` is false where the self-check
fails, or with SIMREPLAY_PLAIN=1; callers then take their plain path, which gives the same bytes.
Every address given here must be that of something known to be alive.
"""

import ctypes
import os
import sys
from array import array
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: Indexes of words, or the words found there.
Words = NDArray[np.int64]

TYPE = 1  # the word of any object that points at its type
LENGTH = 2  # the word of a list, tuple or dict that holds its length
LIST_ITEMS = 3  # the word of a list that points at its items

_WORD = 8
_SPAN = 1 << 56
_TUPLE_ITEMS = tuple.__basicsize__
_BYTES_DATA = (bytes.__basicsize__ - 1) // _WORD
_BEFORE_OBJECT = (-3, -4)  # the words in which versions of CPython keep a pointer to the dict
_MANAGED_DICT = 1 << 4  # the flag of a type whose objects do


def read(address: int, size: int) -> bytes:
    return _bytes[address - _WORD : address - _WORD + size].tobytes()


def index_of(address: int) -> int:
    """The index at which `words` finds the word at an address."""
    return address // _WORD - 1


def indexes(packed: bytes, *offsets: int) -> Words:
    """A row for each of these addresses, with the indexes of the words at these offsets."""
    return (np.frombuffer(packed, np.int64) >> 3)[:, None] + (np.array(offsets, np.int64) - 1)


def word_of_each(packed: bytes, offset: int) -> bytes:
    """As `indexes` for one offset, packed."""
    return packed and ((np.frombuffer(packed, np.int64) >> 3) + (offset - 1)).tobytes()


def addresses(items: Any) -> bytes:
    """The `id` of each item of a list or tuple, packed. No other thread may change the list."""
    if not USABLE or not items:
        return array("Q", map(id, items)).tobytes()
    if type(items) is list:
        start = _words[(id(items) >> 3) + LIST_ITEMS - 1] - _WORD
    else:
        start = id(items) + _TUPLE_ITEMS - _WORD
    return _bytes[start : start + _WORD * len(items)].tobytes()


def reviver(packed: bytes) -> Callable[[], list[Any]]:
    """The inverse of `addresses`, to be called any number of times. The caller keeps `packed`."""
    start = (id(packed) >> 3) + _BYTES_DATA - 1
    revive: Callable[[], list[Any]] = _slice_objects(
        slice(start, start + (len(packed) >> 3))
    ).tolist
    return revive


def type_addresses(packed: bytes) -> bytes:
    """The `id` of the type of each object at these addresses."""
    return words(np.frombuffer(packed, np.int64) >> 3).tobytes()


def dict_pointers(things: list[Any], dicts: list[Any]) -> Words | None:
    """The word of each object, all of one type, that points at its dict."""
    offset = type(things[0]).__dictoffset__
    if offset < 0 and type(things[0]).__flags__ & _MANAGED_DICT:
        candidates: tuple[int, ...] = _BEFORE_OBJECT
    else:
        candidates = (offset // _WORD,) if offset > 0 else ()
    for candidate in candidates:
        found = indexes(addresses(things), candidate)
        if words(found).tobytes() == addresses(dicts):
            return found
    return None


def _view(kind: str) -> Any:
    """All memory as an array. It starts one word in because address 0 is refused."""
    described = {"data": (_WORD, True), "shape": (_SPAN // _WORD,), "typestr": kind, "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__=described))


def _passes_self_check() -> bool:
    probe = [None, 1.5, "text", [0, 0], {1: 2}, (0, 0, 0), int]
    packed = array("Q", map(id, probe)).tobytes()
    return (
        addresses(probe) == addresses(tuple(probe)) == packed
        and read(id(packed) + _BYTES_DATA * _WORD, len(packed)) == packed
        and type_addresses(packed) == addresses([type(item) for item in probe])
        and words(indexes(addresses(probe[3:6]), LENGTH)).tolist() == [[2], [1], [3]]
        and reviver(packed)() == probe
    )


#: The word at an index, and those at many.
word: Callable[[int], int]
words: Callable[[Words], Words]

USABLE = (
    sys.implementation.name == "cpython"
    and sys.byteorder == "little"
    and (object.__basicsize__, list.__basicsize__) == (2 * _WORD, 5 * _WORD)
    and not os.environ.get("SIMREPLAY_PLAIN")
)
if USABLE:
    try:
        _bytes = memoryview((ctypes.c_char * _SPAN).from_address(_WORD)).cast("B").toreadonly()
        _words = _bytes.cast("Q")
        # Only methods are kept: a debugger that printed these arrays would read unmapped memory.
        word, words = _words.__getitem__, _view("<i8").take
        _slice_objects = _view("|O").__getitem__
        USABLE = _passes_self_check()
    except (ValueError, OverflowError, IndexError, TypeError, MemoryError):
        USABLE = False
