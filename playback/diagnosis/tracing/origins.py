"""Looks back from a write for the set, or the loose variable, that its value came from."""

import re
from dataclasses import dataclass
from itertools import islice, pairwise

from ....statediff import Difference
from ....statediff.compare import compare
from .blame import Blame
from .loose import plain_name, variable_of
from .places import Place, names
from .trace import SeenSet, Spot

_MOST_DIFFERENCES = 2000
_LINES_BACK = 300
_MOST_DRAW_WRITES = 200


def set_behind(blame: Blame, hashed_by: set[str]) -> SeenSet | None:
    """The last set before the write that the other run had in another order.

    Failing that, the last that was made on the spot, since its order could not be seen.
    """
    theirs = {(seen.place, seen.order) for seen in (blame.other.sets if blame.other else ())}
    ours = [s for s in blame.trace.sets if s.step <= blame.write.step and s.hashed_by & hashed_by]
    differing = [s for s in ours if s.order is not None and (s.place, s.order) not in theirs]
    unseen = [seen for seen in ours if seen.order is None]
    recent = [seen for seen in differing + unseen if seen.step >= blame.before.step - 1]
    return max(recent or differing or unseen, key=_nearness, default=None)


def _nearness(seen: SeenSet) -> tuple[bool, int]:
    return seen.order is not None, seen.step


@dataclass(frozen=True, slots=True)
class Variable:
    """One that is not compared, and that two runs had different as the frame began."""

    name: str
    difference: Difference
    read_at: Place
    #: Where `draw` last changed it, if it did on this frame.
    drawn_at: Spot | None


def variable_behind(blame: Blame) -> Variable | None:
    if not (blame.other and blame.other.loose and blame.trace.loose):
        return None
    ours, theirs = blame.trace.loose[-1].snapshot, blame.other.loose[-1].snapshot
    by_word: dict[str, tuple[str, Difference]] = {}
    for found in compare(theirs.data, ours.data, limit=_MOST_DIFFERENCES).differences:
        variable = variable_of(found.field, blame.trace.namespaces)
        words = re.findall(r"(?:^|\.)([^\W\d]\w*)", variable or found.field)
        for word in words[-1:] if variable else {*words[:1], *words[-1:]}:
            by_word.setdefault(word, (variable or plain_name(found.field), found))
    for place in islice(blame.lines_before(), _LINES_BACK):
        # A function's own name stands for its defaults and its cache.
        for word in sorted((names(place) | {place.function.rpartition(".")[2]}) & by_word.keys()):
            name, found = by_word[word]
            return Variable(name, found, place, _drawn_at(blame, name))
    return None


def _drawn_at(blame: Blame, name: str) -> Spot | None:
    for trace in filter(None, (blame.trace, blame.other)):
        for before, after in [*pairwise(trace.loose)][: -_MOST_DRAW_WRITES - 1 : -1]:
            changed = compare(
                before.snapshot.data, after.snapshot.data, limit=_MOST_DIFFERENCES
            ).differences
            if any(re.match(rf"{re.escape(name)}(?!\w)", plain_name(c.field)) for c in changed):
                return after.spot
    return None
