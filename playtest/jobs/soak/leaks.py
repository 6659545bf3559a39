"""Distinguishes a leak from a cache that is filling, and finds the lines that allocate it."""

import ast
import gc
import os
import sys
import tracemalloc
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ....engine.crash import Owns
from ....engine.wording import shown_path
from ....playback.process.spawn import memory_of

_MIN_RUNS = 8
_TRACED_RUNS = 5  # in each of two periods, after one run to warm up
_DEEPEST = 12  # stack frames that are searched for a line of the game's
# The smallest growth per restart that counts: bytes on one line, and objects.
_MIN_BYTES, _MIN_BLOCKS = 64, 0.5
# Process size grows in steps, so it can confirm only a large leak, and prove only a larger one.
_MIN_SIZE, _MIN_IN_C = 1000, 100_000
_LISTED = 5


@dataclass(frozen=True, slots=True)
class Leak:
    """All figures are per restart."""

    size: float
    #: Each file and line, with its bytes; and each type, with its objects.
    lines: tuple[tuple[str, int, float], ...]
    types: tuple[tuple[str, float], ...]


def _collect() -> None:
    """Collects several times, since a physics space is freed in stages."""
    for _ in range(4):
        if not gc.collect():
            break
    # Python's attribute cache holds thousands of names, and would look like a leak.
    getattr(sys, "_clear_internal_caches" if sys.version_info >= (3, 13) else "_clear_type_cache")()


def _growth(values: Sequence[int]) -> float:
    """Returns the growth per run: the lesser of the last two quarters', ignoring peaks."""
    quarter = len(values) // 4
    reach = max(1, quarter // 2)
    ends = (len(values) - n * quarter for n in (2, 1, 0))
    first, middle, last = (min(values[end - reach : end]) for end in ends)
    return min(middle - first, last - middle) / quarter


class MemoryMeter:
    """Samples memory use. Its arrays are preallocated, or it would measure its own growth."""

    def __init__(self, runs: int) -> None:
        self._blocks, self._bytes = array("q", bytes(8 * runs)), array("q", bytes(8 * runs))
        self._runs = 0

    @property
    def memory(self) -> tuple[int, ...]:
        return tuple(self._bytes[: self._runs])

    def sample(self) -> None:
        _collect()
        self._bytes[self._runs] = memory_of(os.getpid())
        self._blocks[self._runs] = sys.getallocatedblocks()
        self._runs += 1

    def leak(self, play: Callable[[], None], owns: Owns) -> Leak | None:
        """Tracing is slow, so a few more runs are traced only if something has grown."""
        if self._runs < _MIN_RUNS:
            return None
        blocks, size = _growth(self._blocks), _growth(self._bytes)
        if blocks < _MIN_BLOCKS and size < _MIN_SIZE:
            return None
        lines, types = _trace(play, owns)
        traced = sum(each[2] for each in lines)
        # What a full cache evicts was allocated before tracing began, so the cache seems to grow.
        is_in_python = lines and (blocks >= _MIN_BLOCKS or 2 * size >= traced >= _MIN_SIZE)
        if not is_in_python and size < _MIN_IN_C:
            return None
        total = max(traced, size) if size >= _MIN_IN_C else traced
        return Leak(total, tuple(lines[:_LISTED]), tuple(types[:_LISTED]))


def _trace(
    play: Callable[[], None], owns: Owns
) -> tuple[list[tuple[str, int, float]], list[tuple[str, float]]]:
    lines, types = [], []
    tracemalloc.start(_DEEPEST)
    try:
        for runs in (1, _TRACED_RUNS, _TRACED_RUNS):
            for _ in range(runs):
                play()
            _collect()
            # Stored as text, so that these counts do not show up in the next ones.
            types.append(repr(_types()))
            lines.append(repr(_lines(owns)))
    finally:
        tracemalloc.stop()
    grown = [(shown_path(file), line, size) for (file, line), size in _grown(lines)]
    leaked = [(name, count) for name, count in _grown(types) if count >= _MIN_BLOCKS]
    return [each for each in grown if each[2] >= _MIN_BYTES], leaked


def _grown(counts: list[str]) -> list[tuple[Any, float]]:
    first, middle, last = (Counter(ast.literal_eval(each)) for each in counts)
    steady = (middle - first) & (last - middle)
    return [(key, count / _TRACED_RUNS) for key, count in steady.most_common()]


def _lines(owns: Owns) -> dict[tuple[str, int], int]:
    found = Counter[tuple[str, int]]()
    for each in tracemalloc.take_snapshot().statistics("traceback"):
        own = next((place for place in reversed(each.traceback) if owns(place.filename)), None)
        if own:
            found[own.filename, own.lineno] += each.size
    return dict(found)


def _types() -> dict[str, int]:
    """Counts objects by type. gc does not track bytes or surfaces, so referents are added."""
    listed = gc.get_objects()
    others = {id(each): each for each in gc.get_referents(*listed) if not gc.is_tracked(each)}
    return dict(Counter(type(each).__qualname__ for each in (*listed, *others.values())))
