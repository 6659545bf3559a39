"""Proves in a few bulk reads that the sheets which have been quiet are still unchanged.

Most of a world does not change from one frame to the next. Such a sheet says which memory its
cells come from, and while all of that memory is the same the sheet is not read at all.

The watch must not keep the game's objects alive, so it goes by address, in stages of which each
makes the next one safe: owners are alive until a weak reference says otherwise; their words show
that their containers are the same ones; those show where their contents are; the contents show
that the links are the same; only then are the linked objects' types read.
"""

from __future__ import annotations

import weakref
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator
from itertools import accumulate, chain, compress
from typing import Any, Generic, TypeVar

import numpy as np

from . import interiors, memory
from .interiors import Interior, pack
from .layout import ATOMS
from .memory import Words
from .sources import Sources

Key = TypeVar("Key", bound=Hashable)

_STAGES = _OWN, _HEADS, _TABLES, _CONTENTS, _TYPES = range(5)


class _Entry:
    def __init__(
        self, sources: Sources, inside: Interior, links: bytes, on_death: Callable[[Any], None]
    ) -> None:
        lengths = memory.word_of_each(memory.addresses([*sources.counted]), memory.LENGTH)
        values = pack(*inside.values)
        #: The indexes of its words, stage by stage.
        self.questions = (
            sources.words.tobytes(),
            pack(inside.heads) + lengths + sources.later_words.tobytes(),
            pack(inside.tables),
            values + pack(*inside.frame),
            memory.word_of_each(links, memory.TYPE),
        )
        self._links, self._values = links, len(values) // 8
        self._held = sources.held
        self._fixed: set[int] | None = None
        # Keys are kept so that no other can take one's address. The sheet keeps its atoms.
        dicts = (container for container in sources.containers if type(container) is dict)
        keys = [key for key in chain.from_iterable(dicts) if type(key) in ATOMS]
        self._kept = [weakref.ref(owner, on_death) for owner in sources.owners], keys

    def survives(self, stage: int, old: Words, new: Words) -> bool:
        """Whether only values have changed, so that its words are still the ones to watch."""
        if stage != _CONTENTS:
            return stage == _OWN and not any(self.questions[1:])
        if self._fixed is None:
            self._fixed = {0, *memoryview(self._links).cast("q"), *map(id, self._held)}
        (changed,) = (old != new).nonzero()
        is_replaced = changed[-1] < self._values and 0 not in new[changed].tolist()
        return is_replaced and self._fixed.isdisjoint(old[changed].tolist())


class _Stage(Generic[Key]):
    """One read, for all entries at once."""

    def __init__(self, number: int) -> None:
        self.number = number
        self._questions: dict[Key, bytes] = {}
        self._answers: dict[Key, bytes] = {}
        #: All the indexes, and what was last found there. None after an entry has come or gone.
        self.at: Words | None = None
        self.answer = b""

    def add(self, key: Key, question: bytes) -> None:
        self._questions[key], self.at = question, None
        self._answers[key] = memory.words(np.frombuffer(question, np.int64)).tobytes()

    def drop(self, key: Key) -> None:
        del self._questions[key], self._answers[key]
        self.at = None

    def __bool__(self) -> bool:
        return bool(self._questions)

    def assemble(self) -> Words:
        self.answer = b"".join(self._answers.values())
        self.at = np.frombuffer(bytearray().join(self._questions.values()), np.int64)
        return self.at

    def take(self, found: Words) -> list[tuple[Key, Words, Words]]:
        """Takes a new answer. Gives each entry whose part is new, with the old part and the new."""
        before, keys = np.frombuffer(self.answer, np.int64), [*self._answers]
        starts = [0, *accumulate(map(len, self._answers.values()))]
        unequal, changes, end = (found != before).tobytes(), [], 0
        while (at := unequal.find(1, end)) >= 0:
            index = bisect_right(starts, 8 * at) - 1
            start, end = starts[index] // 8, starts[index + 1] // 8
            self._answers[keys[index]] = (new := found[start:end]).tobytes()
            changes.append((keys[index], before[start:end], new))
        self.answer = found.tobytes()
        return changes


class Watch(Generic[Key]):
    def __init__(self) -> None:
        self._entries: dict[Key, _Entry] = {}
        self._bereaved: list[Key] = []
        self._stages = [_Stage[Key](number) for number in _STAGES]
        self._in_use: list[_Stage[Key]] = []

    def __iter__(self) -> Iterator[Key]:
        return iter(self._entries)

    def __bool__(self) -> bool:
        return bool(self._entries)

    def add(self, key: Key, sources: Sources, links: bytes) -> bool:
        """Watches some sources, and the types of the objects at these addresses, if it can."""
        inside = interiors.find(sources.containers, sources.keys_only)
        if inside is None:
            return False
        bereaved = self._bereaved  # not `self`, which would tie the watch into a cycle
        entry = self._entries[key] = _Entry(sources, inside, links, lambda _: bereaved.append(key))
        for stage, question in zip(self._stages, entry.questions, strict=True):
            if question:
                stage.add(key, question)
        self._in_use = [*filter(None, self._stages)]
        return True

    def drop(self, key: Key) -> bool:
        entry = self._entries.pop(key, None)
        for stage in compress(self._stages, entry.questions if entry else ()):
            stage.drop(key)
        return entry is not None

    def drop_all(self) -> list[Key]:
        return [key for key in [*self._entries] if self.drop(key)]

    def poll(self) -> dict[Key, bool]:
        """What may have changed, each with whether it is still watched.

        One that is has had only its values changed, and must now be read, or dropped.
        """
        changed: dict[Key, bool] = {}
        while self._bereaved:
            if self.drop(key := self._bereaved.pop()):
                changed[key] = False
        for stage in self._in_use:
            found = memory.words(stage.assemble() if stage.at is None else stage.at)
            # They are of one length, and this compares them with no copy.
            if not stage.answer.startswith(found):  # type: ignore[arg-type, unused-ignore]
                for key, old, new in stage.take(found):
                    changed[key] = self._entries[key].survives(stage.number, old, new)
                    if not changed[key]:
                        self.drop(key)
        return changed
