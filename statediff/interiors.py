"""Finds the words in which CPython keeps the contents of a list, tuple, set or dict.

To compare those words costs a fifth of what it does to fetch the items, and touches none of them.
`USABLE` is false on a Python whose layouts are not known, or where the self-check fails.
"""

import sys
from array import array
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

from . import memory
from .memory import LENGTH, LIST_ITEMS, index_of

_LAYOUTS_KNOWN = (3, 11) <= sys.version_info[:2] <= (3, 14)

# Offsets in words: in the object, and then in a dict's table of keys.
_TUPLE_ITEMS = tuple.__basicsize__ // 8
_SET_USED, _SET_MASK, _SET_TABLE = 3, 4, 5
_DICT_KEYS, _DICT_VALUES = 4, 5
_KEYS_SHAPE, _KEYS_COUNT, _KEYS_INDEXES = 1, 3, 4


class Interior:
    """The indexes of the words of some containers. While those are the same, so are the contents.

    `tables` may be read only while `heads` are the same, and the rest only while both are.
    """

    def __init__(self, keys_only: bool) -> None:
        self._keys_only = keys_only
        self.heads: list[int] = []
        self.tables: list[int] = []
        #: Each points at an item or a dict's value, or is zero where one has been deleted.
        self.values: list[Iterable[int]] = []
        #: Keys, members and order.
        self.frame: list[Iterable[int]] = []

    def _add_list(self, at: int, items: list[Any]) -> None:
        self.heads += at + LENGTH, at + LIST_ITEMS
        first = index_of(memory.word(at + LIST_ITEMS))
        self.values.append(range(first, first + len(items)))

    def _add_tuple(self, at: int, items: tuple[Any, ...]) -> None:
        self.heads.append(at + LENGTH)
        self.values.append(range(at + _TUPLE_ITEMS, at + _TUPLE_ITEMS + memory.word(at + LENGTH)))

    def _add_set(self, at: int, members: Any) -> None:
        self.heads += at + _SET_USED, at + _SET_MASK, at + _SET_TABLE
        first = index_of(memory.word(at + _SET_TABLE))
        self.frame.append(range(first, first + 2 * (memory.word(at + _SET_MASK) + 1), 2))

    def _add_dict(self, at: int, mapping: dict[Any, Any]) -> None:
        self.heads.append(at + LENGTH)
        if not mapping:
            return
        self.heads.append(at + _DICT_KEYS)
        keys = index_of(memory.word(at + _DICT_KEYS))
        if values := memory.word(at + _DICT_VALUES):
            self.heads.append(at + _DICT_VALUES)
            self._add_split(index_of(values), memory.word(keys + _KEYS_COUNT), len(mapping))
        else:
            self.tables.append(keys + _KEYS_SHAPE)
            slots = _key_slots(keys)
            self.frame.append(slots)
            if not self._keys_only:
                self.values.append(range(slots.start + 1, slots.stop + 1, slots.step))

    def _add_split(self, at: int, slots: int, used: int) -> None:
        """An object's dict shares its keys with its class, and keeps its order a byte a value."""
        if sys.version_info >= (3, 13):
            self.tables.append(at)
            order = at + 1 + (memory.word(at) & 0xFF)
            self.values.append(range(at + 1, min(at + 1 + slots, order)))
            self.frame.append(range(order, order + (used + 7) // 8))
        else:
            self.values.append(range(at, at + slots))
            self.frame.append(range(at - (used + 9) // 8, at))


_ADDERS: dict[type, Callable[[Interior, int, Any], None]] = {
    list: Interior._add_list,
    tuple: Interior._add_tuple,
    set: Interior._add_set,
    frozenset: Interior._add_set,
    dict: Interior._add_dict,
}


def _key_slots(keys: int) -> range:
    """An entry is a key and a value, after a hash unless all the keys are strings."""
    _, index_bytes, only_strings = memory.word(keys + _KEYS_SHAPE).to_bytes(8, "little")[:3]
    size = 2 if only_strings else 3
    first = keys + _KEYS_INDEXES + (1 << index_bytes) // 8 + size - 2
    return range(first, first + size * memory.word(keys + _KEYS_COUNT), size)


def find(containers: Iterable[Any], keys_only: bool = False) -> Interior | None:
    """None if one of them is of a type whose layout is not known."""
    found = Interior(keys_only)
    for container in containers:
        add = _ADDERS.get(tuple if issubclass(type(container), tuple) else type(container))
        if add is None or not USABLE:
            return None
        add(found, index_of(id(container)), container)
    return found


def pack(*runs: Iterable[int]) -> bytes:
    return array("q", [*chain(*runs)]).tobytes()


def only_names(sample: object) -> Callable[[], bool]:
    """Tells, while its class lives, whether the sample's names are all that the class keeps inline.

    Their order is then that of the values in each of its objects.
    """
    own, at = vars(sample), index_of(id(vars(sample)))
    if not (USABLE and type(own) is dict and memory.word(at + _DICT_VALUES)):
        return lambda: False
    address = memory.word(at + _DICT_KEYS)
    keys, count = index_of(address), len(own)
    is_the_classes = pack([address]) in memory.read(id(type(sample)), type.__basicsize__)
    if not is_the_classes or [*map(memory.word, _key_slots(keys))] != [*map(id, own)]:
        return lambda: False
    return lambda: memory.word(keys + _KEYS_COUNT) == count


def _passes_self_check() -> bool:
    class Probe:
        pass

    first, second, items = Probe(), Probe(), [object() for _ in range(300)]
    for thing, names in (first, "abcdefghij"), (second, "jihgfedcba"):
        for name, item in zip(names, items, strict=False):
            setattr(thing, name, item)
    mappings = vars(first), {"a": items[0], "b": items[1]}, dict(enumerate(items))
    cases = [(items, items), (tuple(items), items), *((m, [*m.values()]) for m in mappings)]

    def seen(container: Any, part: str) -> list[int]:
        return [*filter(None, map(memory.word, chain(*getattr(find([container]), part))))]

    before, has_no_others = seen(vars(second), "frame"), only_names(first)
    had_no_others = has_no_others()
    Probe().other = None  # type: ignore[attr-defined]
    vars(second)["b"] = vars(second).pop("b")
    return (
        all(seen(container, "values") == [*map(id, values)] for container, values in cases)
        and all(seen(mapping, "frame") == [*map(id, mapping)] for mapping in mappings[1:])
        and {*seen({*items}, "frame")} == {*map(id, items)}
        and seen(vars(second), "frame") != before
        and (had_no_others, has_no_others()) == (True, False)
    )


USABLE = memory.USABLE and _LAYOUTS_KNOWN and dict.__basicsize__ == 8 * (_DICT_VALUES + 1)
USABLE = USABLE and _passes_self_check()
