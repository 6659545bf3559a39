"""Reads the attributes of many objects of one class without building their dicts.

CPython keeps an object's attributes inline until something asks for its `__dict__`. From then on
the game's own reads and writes of that object cost twice as much. So names are taken from one
object, and values from `gc.get_referents`. While the class has known no other names, a full count
of values proves that they go with those names; after that, each is also read by its name. An object
for which the proof fails is read through its dict.
"""

from __future__ import annotations

import gc
import keyword
from collections.abc import Callable
from functools import lru_cache
from itertools import compress, count
from typing import Any

import numpy as np

from . import interiors, memory

Names = tuple[Any, ...]

_DICT = memory.addresses([dict])


def overrides(kind: type, method: str) -> bool:
    return getattr(kind, method, None) is not getattr(object, method, None)


def has_plain_access(kind: type) -> bool:
    """Whether reading an attribute that is there, or is missing, runs none of the class's code."""
    return not (overrides(kind, "__getattribute__") or overrides(kind, "__getattr__"))


@lru_cache(maxsize=256)
def _compile(names: Names) -> Callable[[list[Any], type], list[Any]]:
    """A reader of these attributes, each row followed by its class, as in `gc.get_referents`."""
    source = (
        "def read(rows, kind):\n"
        "    cells = []\n"
        "    for row in rows:\n"
        f"        cells += ({''.join(f'row.{name}, ' for name in names)}kind,)\n"
        "    return cells\n"
    )
    namespace: dict[str, Any] = {}
    exec(compile(source, "<simreplay attribute reader>", "exec"), namespace)
    read: Callable[[list[Any], type], list[Any]] = namespace["read"]
    return read


class InlineReader:
    def __init__(self, kind: type) -> None:
        self._kind = kind
        self._names: Names | None = None
        self._odd_ids: set[int] = set()
        self._odd_rows: list[int] = []
        self._batch = b""
        self._given_up = False
        self._has_no_others: Callable[[], bool] = lambda: False

    @classmethod
    def of(cls, kind: type) -> InlineReader | None:
        inline = kind.__basicsize__ == _Plain.__basicsize__ and has_plain_access(kind)
        return cls(kind) if inline and memory.USABLE else None

    def read(self, rows: list[Any]) -> tuple[list[Names], list[Any]] | None:
        """Each row's names and all their values, or None if the dicts must be read after all."""
        if self._given_up:
            return None
        if self._names is None:
            self._names = tuple(vars(rows[0]))
            self._odd_ids, self._has_no_others = {id(rows[0])}, interiors.only_names(rows[0])
            self._given_up = not all(map(self._is_plain, self._names))
            return self.read(rows)
        found = self._read(rows, self._names)
        if found is None:
            self._odd_ids = {id(row) for row in rows if self._prove([row], self._names) is None}
            self._batch = b""
            self._given_up = len(self._odd_ids) > max(32, len(rows) // 4)
            found = None if self._given_up else self._read(rows, self._names)
        return found

    def _is_plain(self, name: object) -> bool:
        """False for a name that source cannot spell, or behind which the class has code."""
        if not (type(name) is str and name.isascii() and name.isidentifier()):
            return False
        behind = (vars(base)[name] for base in self._kind.__mro__ if name in vars(base))
        return not keyword.iskeyword(name) and not any(hasattr(type(b), "__get__") for b in behind)

    def _prove(self, rows: list[Any], names: Names) -> list[Any] | None:
        cells, width = gc.get_referents(*rows), len(names)
        is_full = self._has_no_others() and self._are_full(cells, len(rows), width)
        if not (is_full or self._are_named(cells, rows, names)):
            return None
        del cells[width :: width + 1]
        return cells

    def _are_named(self, cells: list[Any], rows: list[Any], names: Names) -> bool:
        # A default in the class would answer for a row that has that value under another name.
        if not all(vars(base).keys().isdisjoint(names) for base in self._kind.__mro__):
            return False
        try:
            return memory.addresses(_compile(names)(rows, self._kind)) == memory.addresses(cells)
        except AttributeError:
            return False

    def _are_full(self, cells: list[Any], rows: int, width: int) -> bool:
        """Each row shows its values, its dict if that was built, and its class."""
        if len(cells) != rows * (width + 1) or not width:
            return False
        at = np.frombuffer(memory.addresses(cells), np.int64).reshape(rows, width + 1)
        last_types = memory.type_addresses(at[:, -2].tobytes())
        return (
            at[:, -1].tobytes() == memory.addresses([self._kind]) * rows and _DICT not in last_types
        )

    def _read(self, rows: list[Any], names: Names) -> tuple[list[Names], list[Any]] | None:
        batch = memory.addresses(rows)
        if batch != self._batch:
            self._batch = batch
            is_odd = map(self._odd_ids.__contains__, map(id, rows)) if self._odd_ids else ()
            self._odd_rows = [*compress(count(), is_odd)]
            self._odd_ids = {id(rows[index]) for index in self._odd_rows}
        plain = rows.copy()
        for index in reversed(self._odd_rows):
            del plain[index]
        cells = self._prove(plain, names)
        if cells is None:
            return None
        row_names, surplus = [names] * len(rows), 0
        for index in self._odd_rows:
            own = vars(rows[index])
            start = index * len(names) + surplus
            cells[start:start] = own.values()
            row_names[index] = (*own,)
            surplus += len(own) - len(names)
        return row_names, cells


class _Plain:
    pass
