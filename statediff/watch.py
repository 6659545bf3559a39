"""Proves in a few bulk reads that the sheets which have been quiet are still unchanged.

Most of a world does not change from one frame to the next. Such a sheet says which memory its
cells come from, and while all of that memory is the same the sheet is not read at all.

The watch must not keep the game's objects alive, so it goes by address, in an order in which each
read makes the next one safe: owners are alive until a weak reference says otherwise; their words
show that their dicts are the same ones; the dicts show that the links are the same; only then are
the linked objects' types read.
"""

from __future__ import annotations

import gc
import weakref
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import Any, Generic, TypeVar

import numpy as np

from . import memory
from .memory import Words

Key = TypeVar("Key", bound=Hashable)
Read = Callable[[], bytes]

_END = (object(),)  # a marker, so that no item of one container can pass for one of the next
_COUNTABLE = {list, tuple, dict}
_MOST_DROPS = 12  # in one poll; past this, starting again is cheaper


def _no_words() -> Words:
    return np.empty(0, np.int64)


@dataclass(frozen=True, slots=True, kw_only=True)
class Sources:
    """Where a facet's cells come from. While all of this is the same, so are the cells."""

    #: Whether this is there only while the links to the rows stand. If not, it is in these two.
    is_borrowed: bool = False
    #: Objects whose death ends the watch.
    owners: Sequence[Any] = ()
    #: Objects that are kept alive, since nothing can tell when they die.
    held: Sequence[Any] = ()
    #: Words inside the owners and the held objects.
    words: Words = field(default_factory=_no_words)
    #: Held, or pointed at by `words`: containers whose contents count, dicts whose keys count too,
    #: and dicts of which only the length counts.
    containers: Sequence[Any] = ()
    dicts: Sequence[Any] = ()
    counted: Sequence[Any] = ()
    #: Words that are there only while all the above is the same.
    later_words: Words = field(default_factory=_no_words)


def _words_at(at: bytes) -> Read:
    gather = memory.gatherer(np.frombuffer(at, np.int64))
    return lambda: gather().tobytes()


def _contents_at(at: bytes) -> Read:
    revive = memory.reviver(at)
    return lambda: memory.addresses(gc.get_referents(*revive()))


def _keys_at(at: bytes) -> Read:
    revive = memory.reviver(at)
    return lambda: memory.addresses([*chain.from_iterable(revive())])


_STAGES = (_words_at, _contents_at, _keys_at, _words_at)
_WORDS, _CONTENTS = 0, 1


class _Entry:
    def __init__(self, sources: Sources, links: bytes, on_death: Callable[[Any], None]) -> None:
        containers = [*sources.containers, *sources.dicts]
        counted = [*sources.counted]
        if set(map(type, containers)) <= _COUNTABLE:
            # Their lengths show where each one ends, at a tenth of the cost of a marker.
            counted += containers
            containers += [_END] * bool(containers)
        else:
            containers = [item for container in containers for item in (container, _END)]
        self.questions = (
            sources.words.tobytes(),
            memory.addresses(containers),
            memory.addresses([*sources.dicts]),
            memory.word_of_each(links, memory.TYPE)
            + memory.word_of_each(memory.addresses(counted), memory.LENGTH)
            + sources.later_words.tobytes(),
        )
        self.answers = [at and read(at)() for read, at in zip(_STAGES, self.questions, strict=True)]
        self._links = links
        self._pinned: Words | None = None
        # Keys are kept so that no other string can take one's address. The sheet keeps its atoms.
        names = [name for name in chain.from_iterable(sources.dicts) if type(name) is str]
        self._kept = [weakref.ref(owner, on_death) for owner in sources.owners], sources.held, names

    def take(self, stage: int, answer: bytes) -> bool:
        """Takes a new answer, if only values have changed, so that later stages are safe."""
        old = self.answers[stage]
        if stage == _CONTENTS and len(answer) == len(old):
            if self._pinned is None:
                fixed = np.frombuffer(self._links + memory.addresses(_END), np.int64)
                self._pinned = np.flatnonzero(np.isin(np.frombuffer(old, np.int64), fixed))
            before, after = (np.frombuffer(side, np.int64)[self._pinned] for side in (old, answer))
            is_safe = before.tobytes() == after.tobytes()
        else:
            is_safe = stage == _WORDS and not any(self.questions[1:])
        if is_safe:
            self.answers[stage] = answer
        return is_safe


class _Stage:
    """One kind of read, for all entries at once."""

    def __init__(self, number: int, entries: dict[Any, _Entry]) -> None:
        answers = [entry.answers[number] for entry in entries.values()]
        self.number, self.answer = number, b"".join(answers)
        self.question = b"".join([entry.questions[number] for entry in entries.values()])
        self.read = _STAGES[number](self.question)
        self.ends = [*accumulate(map(len, answers))]


class Watch(Generic[Key]):
    def __init__(self) -> None:
        self._entries: dict[Key, _Entry] = {}
        self._bereaved: list[Key] = []
        self._stages: list[_Stage] = []

    def __iter__(self) -> Iterator[Key]:
        return iter(self._entries)

    def __bool__(self) -> bool:
        return bool(self._entries)

    def add(self, key: Key, sources: Sources, links: bytes) -> None:
        """Watches some sources, and the types of the objects at the addresses in `links`."""
        bereaved = self._bereaved  # not `self`, which would tie the watch into a cycle
        self._entries[key] = _Entry(sources, links, lambda _: bereaved.append(key))
        self._stages = []

    def drop(self, key: Key) -> bool:
        found = self._entries.pop(key, None) is not None
        if found:
            self._stages = []
        return found

    def drop_all(self) -> list[Key]:
        keys = [*self._entries]
        self._entries.clear()
        self._stages = []
        return keys

    def poll(self) -> dict[Key, bool]:
        """What may have changed, each with whether it is still watched.

        One that is has had only its values changed, and must now be read, or dropped.
        """
        changed: dict[Key, bool] = {}
        while self._bereaved:
            if self.drop(key := self._bereaved.pop()):
                changed[key] = False
        first = 0
        for _ in range(_MOST_DROPS):
            for stage in self._stages or self._assemble():
                if stage.number < first or (found := stage.read()) == stage.answer:
                    continue
                if not self._settle(stage, found, changed):
                    first = stage.number
                    break
            else:
                return changed
        return changed | dict.fromkeys(self.drop_all(), False)

    def _assemble(self) -> list[_Stage]:
        asked = zip(*[entry.questions for entry in self._entries.values()], strict=True)
        self._stages = [
            _Stage(n, self._entries) for n, questions in enumerate(asked) if any(questions)
        ]
        return self._stages

    def _settle(self, stage: _Stage, found: bytes, changed: dict[Key, bool]) -> bool:
        """Finds whose answers are new. False if one was dropped, which outdates the stages."""
        keys, done = [*self._entries], 0
        while found[done:] != stage.answer[done:]:
            offset = done + _first_difference(found[done:], stage.answer[done:])
            index = bisect_right(stage.ends, min(offset, stage.ends[-1] - 1))
            key, start, end = keys[index], stage.ends[index - 1] if index else 0, stage.ends[index]
            changed[key] = end > done and self._entries[key].take(stage.number, found[start:end])
            if not changed[key]:
                self.drop(key)
                return False
            done = end
        stage.answer = found
        return True


def _first_difference(first: bytes, second: bytes) -> int:
    common = min(len(first), len(second)) // 8
    unequal = np.frombuffer(first, np.int64, common) != np.frombuffer(second, np.int64, common)
    at = unequal.tobytes().find(1)
    return 8 * (common if at < 0 else at)
