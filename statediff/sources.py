"""What a facet tells the watch: the memory that its cells come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from .layout import ATOMS
from .memory import Words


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
    #: Held, or pointed at by `words`: containers whose contents count, dicts of which only the
    #: length counts, and further words.
    containers: Sequence[Any] = ()
    counted: Sequence[Any] = ()
    later_words: Words = field(default_factory=_no_words)
    #: Whether the containers are dicts that stand in for sets.
    keys_only: bool = False


FindSources = Callable[[list[Any]], Sources | None]


def unknown(rows: list[Any]) -> Sources | None:
    return None


def immutable(rows: list[Any]) -> Sources:
    """For things that hold none of the game's objects, so that nobody can tell if they are kept."""
    return Sources(held=rows)


def contents_of(rows: list[Any]) -> Sources | None:
    """For plain lists, tuples and dicts."""
    is_bare = isinstance(rows[0], tuple) and not type(rows[0]).__dictoffset__
    is_fixed = is_bare and set(map(type, chain(*map(tuple.__iter__, rows)))) <= ATOMS
    return immutable(rows) if is_fixed else Sources(is_borrowed=True, containers=rows)
