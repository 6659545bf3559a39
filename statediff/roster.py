"""Tells, for the objects of one type, which links of a walk lead to an object already met."""

from itertools import count
from operator import eq
from typing import NamedTuple

from .layout import Sharing, pack_numbers

_ALL_NEW = bytes([Sharing.ALL_NEW])
_LISTED = bytes([Sharing.LISTED])


class Batch(NamedTuple):
    addresses: bytes
    #: What the snapshot says of how these links are shared.
    sharing: bytes
    #: A flag for each link, cut short where the rest are clear. None if all are set.
    is_new: bytes | None
    known_before: int


class Roster:
    """Numbers the links to one type in walk order. An object's slot is that of its first link.

    Slots are counted type by type, so a spawn leaves the links to every other type as they were.
    Who shares what follows from the addresses alone, so while the batches of addresses repeat the
    last walk's, its answers stand. No address reaches the snapshot.
    """

    def __init__(self) -> None:
        self._slots: dict[int, int] = {}
        self._batches: list[Batch] = []
        self._next_batch = self._next_slot = 0
        #: This type's place among the types of the walk under way, or -1 until it is met.
        self.ordinal = -1

    def restart(self) -> None:
        self._next_batch = self._next_slot = 0
        self.ordinal = -1

    def slot(self, thing: object) -> int | None:
        """The slot of an object that the walk under way has met."""
        slot = self._slots.get(id(thing))
        return slot if slot is not None and slot < self._next_slot else None

    def admit(self, addresses: bytes) -> Batch:
        batches, at = self._batches, self._next_batch
        if at == len(batches) or batches[at][0] != addresses:
            self._forget_from(at)
            batches.append(self._number(addresses))
        self._next_batch = at + 1
        self._next_slot += len(addresses) >> 3
        return batches[at]

    def _forget_from(self, at: int) -> None:
        if at == 0:
            self._slots.clear()
        elif at < len(self._batches):
            for _ in range(len(self._slots) - self._batches[at].known_before):
                self._slots.popitem()
        del self._batches[at:]

    def _number(self, addresses: bytes) -> Batch:
        known, ids = len(self._slots), memoryview(addresses).cast("Q").tolist()
        slots = [*map(self._slots.setdefault, ids, count(self._next_slot))]
        if len(self._slots) - known == len(slots):
            return Batch(addresses, _ALL_NEW, None, known)
        is_new = bytes(map(eq, slots, count(self._next_slot))) if len(self._slots) > known else b""
        return Batch(addresses, _LISTED + pack_numbers(slots), is_new, known)
