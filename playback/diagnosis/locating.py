"""Has a frame traced, in two runs or in one, and tells what the traces show."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from ..experiments.circumstances import Circumstances
from ..experiments.experiment import Plan
from ..experiments.lab import Job, Lab
from ..tracing import blame as blaming
from ..tracing.blame import Blame
from ..tracing.places import Place
from ..tracing.trace import Request, Spot, Trace
from .causes import Line, Remark, Write
from .failures import Failure

_MOST_PASSES = 5
_MOST_FIELDS, _MOST_REMARKS = 5, 12
_FUNCTION = re.compile(r"[\w.]+\(\)(#\d+)?")


def trace_pair(
    lab: Lab, failure: Failure, first: Circumstances, second: Circumstances
) -> Blame | None:
    def starts(traces: list[Trace]) -> list[int]:
        sides = blaming.next_moments(*traces) or []
        return [trace.moments[min(at, len(trace.moments) - 1)].since for trace, at in sides]

    return _narrow(lab, failure, [first, second], lambda traces: blaming.between(*traces), starts)


def trace_alone(lab: Lab, failure: Failure, given: Circumstances) -> Blame | None:
    def blame(traces: list[Trace]) -> Blame | None:
        return blaming.alone(traces[0], failure.fields)

    def starts(traces: list[Trace]) -> list[int]:
        return [found.write.since] if (found := blame(traces)) else [0]

    return _narrow(lab, failure, [given], blame, starts)


def _narrow(
    lab: Lab,
    failure: Failure,
    ways: list[Circumstances],
    blame: Callable[[list[Trace]], Blame | None],
    starts: Callable[[list[Trace]], list[int]],
) -> Blame | None:
    """A long frame is looked at only now and then, so it is run again to look closer."""
    lab.announce(f"tracing frame {failure.frame}")
    functions = frozenset(call[0] for name in failure.fields if (call := _FUNCTION.match(name)))
    found, dense_from = None, [0] * len(ways)
    for _ in range(_MOST_PASSES):
        plans = (
            Plan(circumstances=way, trace=Request(failure.frame, start, functions), is_blind=True)
            for way, start in zip(ways, dense_from, strict=True)
        )
        jobs = [Job(plan=plan, frames=failure.frame or 1, compare=False) for plan in plans]
        traces = [outcome.findings.trace for outcome in lab.run(jobs)]
        # One that died on the way would seem to have gone another way.
        whole = [t for t in traces if t and t.moments and (t.hash is not None or failure.crash)]
        if len(whole) < len(ways) or not (closer := blame(whole)):
            break
        found = closer
        if _is_settled(found, whole):
            break
        dense_from = starts(whole)
    return found


def _is_settled(found: Blame, traces: list[Trace]) -> bool:
    """The other run, had it been looked at more often, might have been in this state too."""
    sides = blaming.next_moments(*traces) if found.other else None
    following = (moment for trace, at in sides or () for moment in trace.moments[at : at + 1])
    return found.write.is_exact and all(moment.is_exact for moment in following)


def lines(spot: Spot) -> tuple[Line, ...]:
    return tuple(map(Line.at, spot.stack))


def write_of(blame: Blame, failure: Failure) -> Write | None:
    spot = blame.write.spot
    if spot is None:
        return None
    written = blaming.written(blame)
    fields = [field for field in written if field in failure.fields] or written
    return Write(
        failure.frame,
        lines(spot),
        tuple(fields[:_MOST_FIELDS]),
        blame.write.is_in_draw,
        spot.is_in_step,
        spot.is_in_thread,
        blame.write.is_exact,
    )


def touches(blame: Blame) -> tuple[Remark, ...]:
    """Those in a callback first."""
    calls: dict[tuple[bool, Place], list[str]] = {}
    for touch in blame.trace.touches:
        calls.setdefault((not touch.is_in_callback, touch.place), []).append(touch.call)
    ordered = sorted(calls.items(), key=lambda item: item[0][0])
    return tuple(
        Remark(", ".join(names) + " in a callback" * (not is_outside), Line.at(place))
        for (is_outside, place), names in ordered[:_MOST_REMARKS]
    )


def draws(blame: Blame, fields: Sequence[str]) -> tuple[Remark, ...]:
    """For the first of these fields that is a generator. Lines where the runs differ go first."""
    known = blaming.generators(blame.trace.moments[-1])
    generator = next((field for field in fields if field in known), None)
    if generator is None:
        return ()
    ours = blaming.draws(blame.trace, generator)
    theirs = blaming.draws(blame.other, generator) if blame.other else Counter(ours)
    remarks = []
    for place in sorted(ours | theirs, key=lambda place: ours[place] == theirs[place]):
        other = f", and {_times(theirs[place])} in the other run" * (ours[place] != theirs[place])
        remarks.append(Remark(f"{generator} {_times(ours[place])}{other}", Line.at(place)))
    return tuple(remarks[:_MOST_REMARKS])


def _times(count: int) -> str:
    return {0: "never", 1: "once", 2: "twice"}.get(count, f"{count} times")
