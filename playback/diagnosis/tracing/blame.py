"""From traces to the line that first wrote a differing value."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache

from ....statediff.compare import compare
from ....statediff.decode import decode
from ....statediff.ignore import Patterns
from ....statediff.layout import Role
from ....statediff.naming import name_nodes, name_of
from .places import Place
from .trace import UPDATE, Moment, Trace

_ALL = 1_000_000  # differences
_MOST_LOOKS = 600


@dataclass(frozen=True, slots=True)
class Blame:
    """In `trace`, all was well at `before`, and was not at `write`."""

    trace: Trace
    before: Moment
    write: Moment
    #: The run that it was held against, if that was traced too.
    other: Trace | None = None
    #: The line after which the two runs went different ways, if they did before the write.
    branch: Place | None = None

    def lines_before(self) -> Iterator[Place]:
        """The write's own stack, and then the lines that ran before it, the latest first."""
        yield from self.write.spot.stack[:1] if self.write.spot else ()
        lines = reversed(self.trace.lines.items())
        yield from (place for step, place in lines if step < self.write.step)


def next_moments(first: Trace, second: Trace) -> list[tuple[Trace, int]] | None:
    """For each run, the moment after the last state that both were in, at one line.

    Not after the first that differs: a loop over a set may take two ways to the same end.
    """
    if first.moments[-1].hash == second.moments[-1].hash:
        return None
    reached = defaultdict(list)
    for index, moment in enumerate(first.moments):
        reached[moment.hash].append(index)
    for theirs in reversed(range(len(second.moments))):
        for ours in reversed(reached.get(second.moments[theirs].hash, ())):
            # A counter that is one ahead meets the other's states too, but never on the same line.
            places = _lines_during(first, ours), _lines_during(second, theirs)
            sides = (first.moments[ours], ours), (second.moments[theirs], theirs)
            is_before_frame = all(moment.is_in_draw or not index for moment, index in sides)
            if is_before_frame or not all(places) or places[0] & places[1]:
                return [(first, ours + 1), (second, theirs + 1)]
    return None


def _lines_during(trace: Trace, index: int) -> set[Place]:
    start, *following = (moment.step for moment in trace.moments[index : index + 2])
    end = following[0] if following else next(reversed(trace.lines), 0) + 1
    return {place for step, place in trace.lines.items() if start <= step < end}


def between(first: Trace, second: Trace) -> Blame | None:
    """If both runs write, the one that does something that the other does not is blamed."""
    sides = next_moments(first, second)
    if sides is None:
        return None
    rest = [trace.moments[index:] for trace, index in sides]
    # The side with an extra write comes to the other's next write after it.
    waits = [_wait_for(rest[1 - side], rest[side]) for side in (0, 1)]
    is_second = bool(rest[1]) and (not rest[0] or rest[1][0].is_in_draw or waits[1] <= waits[0])
    (trace, index), (other, other_index) = sides[::-1] if is_second else sides
    before, write = trace.moments[index - 1], trace.moments[index]
    ours = [place for step, place in trace.lines.items() if _counts(step, before, write.step)]
    theirs = (p for step, p in other.lines.items() if _counts(step, other.moments[other_index - 1]))
    pairs = enumerate(zip(ours, theirs, strict=False))
    parted = next((at for at, (mine, its) in pairs if mine != its), 0)
    return Blame(trace, before, write, other, ours[parted - 1] if parted else None)


def parting(first: Trace, second: Trace) -> Blame | None:
    """For a crash or an exit, which writes nothing: where the one that ends early turns off."""
    trace, other = sorted(
        (second, first), key=lambda each: (each.hash is not None, len(each.lines))
    )
    ours, theirs = ([item for item in t.lines.items() if item[0] >= UPDATE] for t in (trace, other))
    parted = next(
        (n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a[1] != b[1]), 0
    )
    if not ours:
        return None
    end = replace(trace.moments[-1], since=ours[-1][0], step=ours[-1][0] + 1, spot=None)
    return Blame(trace, trace.moments[0], end, other, ours[parted - 1][1] if parted else None)


def _counts(step: int, after: Moment, until: float = math.inf) -> bool:
    return max(after.step, UPDATE) <= step < until


def _wait_for(wanted: list[Moment], moments: list[Moment]) -> float:
    spots = [moment.spot for moment in moments]
    return spots.index(wanted[0].spot) if wanted and wanted[0].spot in spots else math.inf


def alone(trace: Trace, fields: Collection[str]) -> Blame | None:
    """With only a recording to go by: the first line to give one of these fields its last value."""
    moments = trace.moments

    def unsettled(index: int) -> int:
        found = compare(
            moments[-1].snapshot.data, moments[index].snapshot.data, limit=_ALL
        ).differences
        names = {each.field for each in found}
        return sum(any(field[:end] in names for end in _ends(field)) for field in fields)

    if len(moments) < 2 or not (at_first := unsettled(0)):
        return None
    index = bisect_left(range(len(moments)), True, lo=1, key=lambda at: unsettled(at) < at_first)
    return Blame(trace, moments[index - 1], moments[index])


def _ends(field: str) -> list[int]:
    """Of the names of the field and of all that holds it."""
    return [at for at, letter in enumerate(field) if letter in ".[{"] + [len(field)]


def written(blame: Blame) -> list[str]:
    found = compare(blame.write.snapshot.data, blame.before.snapshot.data, limit=_ALL)
    return [each.field for each in found.differences]


def draws(trace: Trace, generator: str) -> Counter[Place]:
    """How many times each line moved this generator on."""
    state = cache(lambda index: generators(trace.moments[index]).get(generator))
    return _changers(trace.moments, lambda low, high: state(low) != state(high))


def writers(blame: Blame, field: str) -> Counter[Place]:
    """The lines that changed a field before the blamed one did."""
    moments = [moment for moment in blame.trace.moments if moment.step < blame.write.step]

    def differs(low: int, high: int) -> bool:
        found = compare(
            moments[high].snapshot.data, moments[low].snapshot.data, limit=_ALL
        ).differences
        return any(each.field == field for each in found)

    return _changers(moments, differs)


def _changers(moments: list[Moment], differs: Callable[[int, int], bool]) -> Counter[Place]:
    """By halving, since a look is slow. It misses a change that a later one undoes."""
    found, spans = Counter[Place](), [(0, len(moments) - 1)] * bool(moments[1:])
    for _ in range(_MOST_LOOKS):
        if spans and differs(*(span := spans.pop())):
            low, high = span
            if high - low > 1:
                spans += [((low + high) // 2, high), (low, (low + high) // 2)]
            elif (spot := moments[high].spot) and moments[high].is_exact:
                found[spot.stack[0]] += 1
    return found


def generators(moment: Moment) -> dict[str, object]:
    """The state of each, by its field."""
    nodes = name_nodes(decode(moment.snapshot.data), Patterns())
    return {
        name_of(node, label): node.fields[label]
        for node in nodes
        for label, role in node.roles.items()
        if role is Role.CHANCE
    }
