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
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from . import memory
from .memory import Words

Key = TypeVar("Key", bound=Hashable)

_END = (object(),)  # follows each container, so that no item can pass for one of the next
_MOST_CULPRITS = 12


def _no_words() -> Words:
    return np.empty(0, np.int64)


@dataclass(frozen=True, slots=True)
class Sources:
    """Where a facet's cells come from. While all of this is the same, so are the cells."""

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


def _read_words(at: bytes) -> bytes:
    return memory.words(np.frombuffer(at, np.int64)).tobytes()


def _read_contents(at: bytes) -> bytes:
    return memory.addresses(gc.get_referents(*memory.objects(at)))


def _read_keys(at: bytes) -> bytes:
    return memory.addresses([*chain.from_iterable(memory.objects(at))])


_STAGES: tuple[Callable[[bytes], bytes], ...] = (
    _read_words,
    _read_contents,
    _read_keys,
    _read_words,
)


class _Entry(NamedTuple):
    questions: tuple[bytes, ...]  # one for each stage
    answers: tuple[bytes, ...]
    kept: Any


class Watch(Generic[Key]):
    def __init__(self) -> None:
        self._entries: dict[Key, _Entry] = {}
        self._bereaved: list[Key] = []
        self._stages: list[tuple[int, Callable[[bytes], bytes], bytes, bytes]] | None = []

    def add(self, key: Key, sources: Sources, links: bytes) -> None:
        """Watches some sources, and the types of the objects at the addresses in `links`."""
        containers = [*sources.containers, *sources.dicts]
        separated: list[Any] = [_END] * (2 * len(containers))
        separated[::2] = containers
        questions = (
            sources.words.tobytes(),
            memory.addresses(separated),
            memory.addresses([*sources.dicts]),
            memory.indexes(links, memory.TYPE).tobytes()
            + memory.indexes(memory.addresses([*sources.counted]), memory.LENGTH).tobytes()
            + sources.later_words.tobytes(),
        )
        answers = tuple(read(question) for read, question in zip(_STAGES, questions, strict=True))
        bereaved = self._bereaved  # not `self`, which would tie the watch into a cycle

        def on_death(_: object) -> None:
            bereaved.append(key)

        # Names are kept so that no other string can take one's address. The sheet keeps its atoms.
        names = [name for name in chain.from_iterable(sources.dicts) if type(name) is str]
        references = [weakref.ref(owner, on_death) for owner in sources.owners]
        self._entries[key] = _Entry(questions, answers, (references, sources.held, names))
        self._stages = None

    def drop(self, key: Key) -> bool:
        found = self._entries.pop(key, None) is not None
        if found:
            self._stages = None
        return found

    def drop_all(self) -> list[Key]:
        keys = [*self._entries]
        self._entries.clear()
        self._stages = None
        return keys

    def poll(self) -> list[Key]:
        """Stops watching what may have changed, and gives its keys."""
        changed = []
        while self._bereaved:
            key = self._bereaved.pop()
            if self.drop(key):
                changed.append(key)
        for _ in range(_MOST_CULPRITS):
            culprit = self._first_changed()
            if culprit is None:
                return changed
            self.drop(culprit)
            changed.append(culprit)
        return changed + self.drop_all()

    def _first_changed(self) -> Key | None:
        if self._stages is None:
            self._stages = []
            for stage, read in enumerate(_STAGES):
                question = b"".join([entry.questions[stage] for entry in self._entries.values()])
                answer = b"".join([entry.answers[stage] for entry in self._entries.values()])
                self._stages += [(stage, read, question, answer)] if question else []
        for stage, read, question, answer in self._stages:
            found = read(question)
            if found != answer:
                return self._owner_of(stage, _first_difference(found, answer))
        return None

    def _owner_of(self, stage: int, offset: int) -> Key:
        ends = [*accumulate(len(entry.answers[stage]) for entry in self._entries.values())]
        return [*self._entries][bisect_right(ends, min(offset, ends[-1] - 1))]


def _first_difference(first: bytes, second: bytes) -> int:
    count = min(len(first), len(second)) // 8
    unequal = np.frombuffer(first, np.int64, count) != np.frombuffer(second, np.int64, count)
    at = unequal.tobytes().find(1)
    return 8 * (count if at < 0 else at)
