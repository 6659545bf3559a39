"""Finds the places in a graph that can be entered and not left."""

from collections.abc import Iterator
from dataclasses import dataclass

from .graph import Graph, Spot
from .grid import Cell

_MAX_FALL = 12  # spots; a larger cycle is an area even with nowhere to rest


@dataclass(slots=True)
class OneWay:
    entry: Cell
    places: set[Cell]
    is_trap: bool
    #: How many places can still be reached from this area.
    reach: int


def one_way_areas(graph: Graph) -> list[OneWay]:
    """Returns the areas, starting with those from which most is still reachable."""
    unfinished = {node.spot for node in graph.nodes if node.untried and not node.is_variant}
    groups = [*_components(graph.edges)]
    group_of = {spot: number for number, group in enumerate(groups) for spot in group}
    bits = {place: 1 << n for n, place in enumerate(dict.fromkeys(p for _, p in group_of))}
    everywhere = (1 << len(bits)) - 1
    reach, can_finish = list[int](), list[bool]()
    for group in groups:  # each component comes after all those that it leads to
        later = {group_of[to] for spot in group for to in graph.edges.get(spot, ())} - {len(reach)}
        is_open, places = not unfinished.isdisjoint(group), 0
        for each in (*(bits[place] for _, place in group), *(reach[number] for number in later)):
            places |= each
        reach.append(everywhere if is_open else places)
        has_end = is_open or not graph.endings.isdisjoint(group)
        can_finish.append(has_end or any(can_finish[number] for number in later))

    areas: list[OneWay] = []
    for start, ends in graph.edges.items():
        for end in sorted(ends):
            group, number = groups[group_of[end]], group_of[end]
            # A spot where the player cannot stay, such as one in mid-fall, is not an area.
            can_stay = len(group) > _MAX_FALL or not graph.rests.isdisjoint(group)
            if can_stay and not reach[number] & bits[start[1]]:
                is_trap = not can_finish[number]
                own = {place for _, place in group}
                _merge(areas, OneWay(end[1], own, is_trap, reach[number].bit_count()))
    return sorted(areas, key=lambda area: -area.reach)


def _merge(areas: list[OneWay], new: OneWay) -> None:
    """Adds an area, or merges it with one that overlaps: each layer finds the same area again."""
    for area in areas:
        if not area.places.isdisjoint(new.places):
            area.places |= new.places
            area.is_trap, area.reach = area.is_trap or new.is_trap, max(area.reach, new.reach)
            return
    areas.append(new)


def _components(edges: dict[Spot, set[Spot]]) -> Iterator[list[Spot]]:
    """Yields the strongly connected components (Tarjan). A maze is too deep for recursion."""
    number: dict[Spot, int] = {}
    low: dict[Spot, float] = {}
    waiting: list[Spot] = []
    for root in edges:
        walk = [] if root in number else [(root, iter(sorted(edges[root])), len(waiting))]
        while walk:
            spot, ends, depth = walk[-1]
            if spot not in number:
                low[spot] = number[spot] = len(number)
                waiting.append(spot)
            if (end := next(ends, None)) is not None:
                if end in number:
                    low[spot] = min(low[spot], low[end])
                else:
                    walk.append((end, iter(sorted(edges.get(end, ()))), len(waiting)))
                continue
            walk.pop()
            if low[spot] == number[spot]:
                group, waiting[depth:] = waiting[depth:], []
                low.update(dict.fromkeys(group, float("inf")))
                yield group
            elif walk:
                low[walk[-1][0]] = min(low[walk[-1][0]], low[spot])
