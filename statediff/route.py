"""A route sorts a sheet's cells into atoms and links. It stands while their types do."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, count
from operator import itemgetter
from typing import Any, Generic, TypeVar

from .facets import Facet, Lane
from .layout import ATOMS, Cell, encode, pack_numbers

Target = TypeVar("Target")
Pick = Callable[[Any], Sequence[Any]]

_IS_LINK = bytes(kind == Cell.LINK for kind in range(256))
_IS_ATOM = bytes(kind == Cell.ATOM for kind in range(256))
_MOST_INDEXES = 256


@dataclass(slots=True)
class Route(Generic[Target]):
    head: bytes
    #: These pick from the cells. None picks all of them.
    atoms: Pick | None
    links: Pick | None
    #: The table that each link goes to, and for each table how to pick its share of the links.
    targets: list[Target]
    shares: tuple[tuple[Target, Pick | None], ...]


def make_route(
    facet: Facet, types: list[type], cells: list[Any], target: Callable[[type, Lane], Target]
) -> Route[Target]:
    kinds = bytes(map(ATOMS.__contains__, types))
    if facet.picky:
        lanes = zip(kinds, facet.lanes(cells), strict=False)
        kinds = bytes(Cell.IGNORED if lane.scope.ignored else kind for kind, lane in lanes)
    is_link = kinds.translate(_IS_LINK)
    targets = []
    if 1 in is_link:
        links = [*compress(zip(types, facet.lanes(cells), strict=False), is_link)]
        known = {link: target(*link) for link in dict.fromkeys(links)}
        targets = [*map(known.__getitem__, links)]
    numbers = dict(zip(dict.fromkeys(targets), count()))
    choices = [*map(numbers.__getitem__, targets)] if len(numbers) > 1 else []
    shares: list[list[int]] = [[] for _ in numbers]
    for index, choice in enumerate(choices):
        shares[choice].append(index)
    uniform = kinds.count(kinds[:1]) == len(kinds)
    described = kinds[:1] if uniform else kinds, len(numbers), pack_numbers(choices)
    return Route(
        facet.layout + encode(described),
        masker(kinds.translate(_IS_ATOM)),
        masker(is_link),
        targets,
        tuple(
            (to, _picker(own) if choices else None) for to, own in zip(numbers, shares, strict=True)
        ),
    )


def masker(mask: bytes) -> Pick | None:
    """Picks the cells where the mask is set."""
    if 0 not in mask:
        return None
    if mask.count(1) > _MOST_INDEXES:
        return lambda cells: [*compress(cells, mask)]
    return _picker(compress(count(), mask))


def _picker(chosen: Iterable[int]) -> Pick:
    indexes = [*chosen]
    if not indexes:
        return itemgetter(slice(0))
    first, last = indexes[0], indexes[-1]
    stride = indexes[1] - first if indexes[1:] else 1
    if indexes == [*range(first, last + 1, stride)]:
        return itemgetter(slice(first, last + 1, stride))
    return itemgetter(*indexes)
