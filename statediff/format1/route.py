"""Sorts a sheet's cells into atoms, and links to each table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress, count
from typing import Any, Generic, TypeVar

from ..labels import ATOMS
from .facets import Facet, Lane
from .layout import Cell, encode, pack_numbers

Target = TypeVar("Target")

_MOST_IN_A_TUPLE = 256


@dataclass(slots=True)
class Route(Generic[Target]):
    head: bytes
    atoms: Sequence[Any]
    links: dict[Target, list[Any]]


def make_route(
    facet: Facet, cells: list[Any], target: Callable[[type, Lane], Target]
) -> Route[Target]:
    kinds = bytes(map(ATOMS.__contains__, map(type, cells)))
    if facet.picky:
        lanes = zip(kinds, facet.lanes(cells), strict=False)
        kinds = bytes(Cell.IGNORED if lane.scope.ignored else kind for kind, lane in lanes)
    links: dict[Target, list[Any]] = {}
    targets = []
    if Cell.LINK in kinds:
        for kind, cell, lane in zip(kinds, cells, facet.lanes(cells), strict=False):
            if not kind:
                targets.append(target(type(cell), lane))
                links.setdefault(targets[-1], []).append(cell)
    numbers = dict(zip(links, count()))
    choices = map(numbers.__getitem__, targets if len(numbers) > 1 else ())
    is_uniform = kinds.count(kinds[:1]) == len(kinds)
    described = kinds[:1] if is_uniform else kinds, len(numbers), pack_numbers(choices)
    return Route(facet.layout + encode(described), _atoms(cells, kinds), links)


def _atoms(cells: list[Any], kinds: bytes) -> Sequence[Any]:
    """A few atoms that are unevenly spaced are a tuple, and others a list. The bytes tell which."""
    if kinds.count(Cell.ATOM) == len(kinds):
        return cells
    at = [*compress(count(), map((1).__eq__, kinds))]
    is_even = len(at) < 3 or at == [*range(at[0], at[-1] + 1, at[1] - at[0])]
    return (list if is_even or len(at) > _MOST_IN_A_TUPLE else tuple)(map(cells.__getitem__, at))
