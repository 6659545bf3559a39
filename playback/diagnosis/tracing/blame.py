"""Finds in traces the line that first wrote a differing value, and where the value came from."""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Set
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, pairwise

from ....statediff import Difference
from ....statediff.compare.decode import decode
from ....statediff.graph import Role
from ....statediff.ignore import Patterns
from ....statediff.naming import name_nodes, name_of
from .loose import plain_name, variable_of
from .places import Place
from .syntax import Function, functions_in, names
from .trace import UPDATE, Moment, SeenSet, Spot, Trace

_MOST_COMPARISONS, _MOST_DIFFERENCES = 600, 2000
_LINES_BACK, _MOST_DRAW_WRITES = 300, 200


@dataclass(frozen=True, slots=True)
class Blame:
    """In `trace`, the state was right at `before`, and wrong at `write`."""

    trace: Trace
    before: Moment
    write: Moment
    #: The run that it was compared with, if that was traced too.
    other: Trace | None = None
    #: The line after which the two runs went different ways, if they did before the write.
    branch: Place | None = None

    @property
    def traces(self) -> list[Trace]:
        return [self.trace, *filter(None, [self.other])]

    @property
    def functions(self) -> list[Function]:
        """All the functions of each file in which a line ran, in either trace."""
        files = {line.file for trace in self.traces for line in trace.lines.values()}
        return [function for file in files for function in functions_in(file)]

    def lines_before(self) -> Iterator[Place]:
        """The line of the write, and then the lines that ran before it, the latest first."""
        yield from self.write.spot.stack[:1] if self.write.spot else ()
        lines = reversed(self.trace.lines.items())
        yield from (place for step, place in lines if step < self.write.step)

    def recent_lines(self) -> list[Place]:
        """The first few hundred of `lines_before`, in which to look for a value's source."""
        return [*islice(self.lines_before(), _LINES_BACK)]


def next_moments(first: Trace, second: Trace) -> list[tuple[Trace, int]] | None:
    """Returns each run's moment after the last state that both were in on the same line.

    The first difference would not do: a loop over a set may reach the same end in two orders.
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
    # The side with an extra write reaches the other side's next write later.
    distances = [_distance_to(rest[1 - side], rest[side]) for side in (0, 1)]
    is_second = bool(rest[1]) and (
        not rest[0] or rest[1][0].is_in_draw or distances[1] <= distances[0]
    )
    (trace, index), (other, other_index) = sides[::-1] if is_second else sides
    before, write = trace.moments[index - 1], trace.moments[index]
    ours = [place for step, place in trace.lines.items() if _is_between(step, before, write.step)]
    theirs = (
        p for step, p in other.lines.items() if _is_between(step, other.moments[other_index - 1])
    )
    pairs = enumerate(zip(ours, theirs, strict=False))
    fork = next((at for at, (mine, its) in pairs if mine != its), 0)
    return Blame(trace, before, write, other, ours[fork - 1] if fork else None)


def early_end(first: Trace, second: Trace) -> Blame | None:
    """A crash or an exit writes nothing, so this finds where the shorter run branched off."""
    trace, other = sorted(
        (second, first), key=lambda each: (each.hash is not None, len(each.lines))
    )
    ours, theirs = ([item for item in t.lines.items() if item[0] >= UPDATE] for t in (trace, other))
    fork = next((n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a[1] != b[1]), 0)
    if not ours:
        return None
    end = replace(trace.moments[-1], since=ours[-1][0], step=ours[-1][0] + 1, spot=None)
    return Blame(trace, trace.moments[0], end, other, ours[fork - 1][1] if fork else None)


def _is_between(step: int, after: Moment, until: float = math.inf) -> bool:
    return max(after.step, UPDATE) <= step < until


def _distance_to(wanted: list[Moment], moments: list[Moment]) -> float:
    spots = [moment.spot for moment in moments]
    return spots.index(wanted[0].spot) if wanted and wanted[0].spot in spots else math.inf


def alone(trace: Trace, fields: Collection[str]) -> Blame | None:
    """With no second trace, blames the first line to give one of the fields its last value."""
    moments = trace.moments

    def unsettled(index: int) -> int:
        differing = {each.field for each in moments[-1].differences(moments[index])}
        return sum(any(field[:end] in differing for end in _ends(field)) for field in fields)

    if len(moments) < 2 or not (at_first := unsettled(0)):
        return None
    index = bisect_left(range(len(moments)), True, lo=1, key=lambda at: unsettled(at) < at_first)
    return Blame(trace, moments[index - 1], moments[index])


def _ends(field: str) -> list[int]:
    """The lengths of the field's name and of the names of all that contains it."""
    return [at for at, letter in enumerate(field) if letter in ".[{"] + [len(field)]


def written(blame: Blame) -> list[str]:
    return [each.field for each in blame.write.differences(blame.before)]


def draws(trace: Trace, generator: str) -> Counter[Place]:
    """How many times each line drew from this generator."""
    state = cache(lambda index: generators(trace.moments[index]).get(generator))
    return _changers(trace.moments, lambda low, high: state(low) != state(high))


def writers(blame: Blame, field: str) -> Counter[Place]:
    """The lines that changed a field before the blamed one did."""
    moments = [moment for moment in blame.trace.moments if moment.step < blame.write.step]

    def differs(low: int, high: int) -> bool:
        return any(each.field == field for each in moments[high].differences(moments[low]))

    return _changers(moments, differs)


def _changers(moments: list[Moment], differs: Callable[[int, int], bool]) -> Counter[Place]:
    """Bisects, since comparing is slow. It misses a change that a later one undoes."""
    found, spans = Counter[Place](), [(0, len(moments) - 1)] * bool(moments[1:])
    for _ in range(_MOST_COMPARISONS):
        if spans and differs(*(span := spans.pop())):
            low, high = span
            if high - low > 1:
                spans += [((low + high) // 2, high), (low, (low + high) // 2)]
            elif (spot := moments[high].spot) and moments[high].is_exact:
                found[spot.stack[0]] += 1
    return found


def generators(moment: Moment) -> dict[str, object]:
    """Maps each random generator's field to its state."""
    nodes = name_nodes(decode(moment.snapshot.data), Patterns())
    return {
        name_of(node, label): node.fields[label]
        for node in nodes
        for label, role in node.roles.items()
        if role is Role.RANDOM
    }


def set_behind(blame: Blame, hashed_by: Set[str]) -> SeenSet | None:
    """The last set before the write that the other run had in another order.

    Failing that, the last set that a line built itself, since its order could not be seen.
    """
    theirs = {(seen.place, seen.order) for seen in (blame.other.sets if blame.other else ())}
    ours = [s for s in blame.trace.sets if s.step <= blame.write.step and hashed_by & s.hashed_by]
    differing = [s for s in ours if s.order is not None and (s.place, s.order) not in theirs]
    unseen = [seen for seen in ours if seen.order is None]
    recent = [seen for seen in differing + unseen if seen.step >= blame.before.step - 1]
    candidates = recent or differing or unseen
    return max(candidates, key=lambda seen: (seen.order is not None, seen.step), default=None)


@dataclass(frozen=True, slots=True)
class Variable:
    """A variable that is not compared, and that differed between two runs as the frame began."""

    name: str
    difference: Difference
    read_at: Place
    #: Where `draw` last changed it, if it did on this frame.
    drawn_at: Spot | None
    #: The word by which the source knows it.
    word: str

    @property
    def is_cache(self) -> bool:
        """Whether it is what `functools.cache` holds for a function."""
        return "<cache>" in self.difference.field


def variable_behind(blame: Blame) -> Variable | None:
    if not (blame.other and blame.other.loose and blame.trace.loose):
        return None
    by_word: dict[str, tuple[str, Difference]] = {}
    for found in blame.other.loose[-1].differences(blame.trace.loose[-1], _MOST_DIFFERENCES):
        variable = variable_of(found.field, blame.trace.namespaces)
        words = re.findall(r"(?:^|\.)([^\W\d]\w*)", variable or found.field)
        for word in words[-1:] if variable else {*words[:1], *words[-1:]}:
            by_word.setdefault(word, (variable or plain_name(found.field), found))
    for place in blame.recent_lines():
        # A function's own name stands for its defaults and its cache.
        for word in sorted((names(place) | {place.function.rpartition(".")[2]}) & by_word.keys()):
            name, found = by_word[word]
            return Variable(name, found, place, _drawn_at(blame, name), word)
    return None


def _drawn_at(blame: Blame, name: str) -> Spot | None:
    for trace in blame.traces:
        for before, after in [*pairwise(trace.loose)][: -_MOST_DRAW_WRITES - 1 : -1]:
            changed = before.differences(after, _MOST_DIFFERENCES)
            if any(re.match(rf"{re.escape(name)}(?!\w)", plain_name(c.field)) for c in changed):
                return after.spot
    return None
