"""Has a frame traced, in two runs or in one, and tells what the traces show."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from .causes import Remark, SourceLine, Write
from .experiments.experiment import ExperimentPlan
from .experiments.lab import ExperimentJob, Lab
from .experiments.run_conditions import RunConditions
from .failures import ReplayFailure
from .tracing import blame as blaming
from .tracing.blame import Blame
from .tracing.places import Place
from .tracing.trace import Moment, Spot, Trace, TraceRequest

_MOST_PASSES, _LOOKS_A_PASS = 5, 100
_MOST_FIELDS, _MOST_REMARKS = 5, 12
_FUNCTION = re.compile(r"[\w.]+\(\)(#\d+)?")


def trace_pair(
    lab: Lab, failure: ReplayFailure, first: RunConditions, second: RunConditions
) -> Blame | None:
    def blame(traces: list[Trace]) -> tuple[Blame | None, list[Moment]]:
        sides = None if failure.crash else blaming.next_moments(*traces)
        if sides is None:
            is_ending = failure.crash or "done" in failure.fields
            return blaming.parting(*traces) if is_ending else None, []
        following = [trace.moments[min(at, len(trace.moments) - 1)] for trace, at in sides]
        return blaming.between(*traces), following

    return _narrow(lab, failure, [first, second], blame)


def trace_alone(lab: Lab, failure: ReplayFailure, given: RunConditions) -> Blame | None:
    def blame(traces: list[Trace]) -> tuple[Blame | None, list[Moment]]:
        found = blaming.alone(traces[0], failure.fields)
        return found, [found.write] if found else []

    return _narrow(lab, failure, [given], blame)


def _narrow(
    lab: Lab,
    failure: ReplayFailure,
    ways: list[RunConditions],
    blame: Callable[[list[Trace]], tuple[Blame | None, list[Moment]]],
) -> Blame | None:
    """A long frame is looked at only now and then, so it is run again to look closer.

    `blame` also gives each run's first moment at which something may have been wrong.
    """
    lab.announce(f"tracing frame {failure.frame}")
    functions = frozenset(call[0] for name in failure.fields if (call := _FUNCTION.match(name)))
    found, windows = None, list[range | None]([None] * len(ways))
    for _ in range(_MOST_PASSES):
        plans = (
            ExperimentPlan(
                conditions=way, trace=TraceRequest(failure.frame, window, functions), is_blind=True
            )
            for way, window in zip(ways, windows, strict=True)
        )
        jobs = [
            ExperimentJob(plan=plan, frames=failure.frame or 1, compare=False) for plan in plans
        ]
        traces = [outcome.findings.trace for outcome in lab.run(jobs)]
        # One that died on the way would seem to have gone another way.
        whole = [t for t in traces if t and t.moments and (t.hash is not None or failure.crash)]
        closer, suspects = blame(whole) if len(whole) == len(ways) else (None, [])
        found = closer or found
        if all(moment.is_exact for moment in suspects):
            break
        windows = [*_windows(suspects)]
    return found


def _windows(suspects: list[Moment]) -> list[range]:
    """Two runs can be seen to agree only at steps that both look at, so all have one stride."""
    span = max(moment.step - moment.since for moment in suspects)
    stride = 1 << (span // _LOOKS_A_PASS).bit_length()
    starts = (moment.since // stride * stride for moment in suspects)
    return [range(start, start + span + 2 * stride, stride) for start in starts]


def lines(spot: Spot) -> tuple[SourceLine, ...]:
    return tuple(map(SourceLine.at, spot.stack))


def write_of(blame: Blame, failure: ReplayFailure) -> Write | None:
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
        blame.other is not None,
    )


def writers(blame: Blame, write: Write) -> tuple[Remark, ...]:
    if write.is_compared or not write.fields:
        return ()
    found = blaming.writers(blame, write.fields[0])
    return tuple(Remark(place.text, SourceLine.at(place)) for place in found)[:_MOST_REMARKS]


def touches(blame: Blame) -> tuple[Remark, ...]:
    """Those in a callback first."""
    calls: dict[tuple[bool, Place], list[str]] = {}
    for touch in blame.trace.touches:
        calls.setdefault((not touch.is_in_callback, touch.place), []).append(touch.call)
    ordered = sorted(calls.items(), key=lambda item: item[0][0])
    return tuple(
        Remark(", ".join(names) + " in a callback" * (not is_outside), SourceLine.at(place))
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
        remarks.append(Remark(f"{generator} {_times(ours[place])}{other}", SourceLine.at(place)))
    return tuple(remarks[:_MOST_REMARKS])


def _times(count: int) -> str:
    return {0: "never", 1: "once", 2: "twice"}.get(count, f"{count} times")
