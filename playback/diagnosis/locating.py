"""Traces a frame, in two runs or in one, and builds a `Cause` from what the traces show."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from .causes import Cause, Remark, SourceLine, Write
from .conditions import KINDS
from .conditions.kind import CauseKind
from .cures import Clues, cure_for
from .experiments.experiment import ExperimentPlan
from .experiments.lab import Lab
from .failures import ReplayFailure
from .origins import origins_of
from .run_conditions import RunConditions
from .tracing import blame as blaming
from .tracing.blame import Blame
from .tracing.places import Place
from .tracing.trace import Moment, Trace, TraceRequest, functions_of

_MOST_PASSES, _LOOKS_A_PASS = 5, 100
_MOST_FIELDS, _MOST_REMARKS = 5, 12


def trace(
    lab: Lab, failure: ReplayFailure, *ways: RunConditions, into: Iterable[str] = ()
) -> Blame | None:
    """Traces the failing frame in one run, or in two to compare.

    A long frame is only sampled, so it is run again to sample the suspect steps more closely.
    It traces inside the packages `into`, and those of an -into that the recording lacks.
    """
    lab.announce(f"tracing frame {failure.frame}")
    functions = functions_of(failure.fields)
    packages = frozenset({*into, *lab.settings.unrecorded_into})
    found, frames, windows = None, failure.frame or 1, list[range | None]([None] * len(ways))
    for _ in range(_MOST_PASSES):
        requests = (TraceRequest(failure.frame, window, functions, packages) for window in windows)
        plans = [
            ExperimentPlan(way, frames=frames, compare=False, trace=request, skips_capture=True)
            for way, request in zip(ways, requests, strict=True)
        ]
        traces = [outcome.findings.trace for outcome in lab.run(plans)]
        # A run that died early would look as if it had taken another branch.
        whole = [t for t in traces if t and t.moments and (t.hash is not None or failure.crash)]
        closer, suspects = _blame(failure, whole) if len(whole) == len(ways) else (None, [])
        found = closer or found
        if all(moment.is_exact for moment in suspects):
            break
        windows = [*_windows(suspects)]
    return found


def _blame(failure: ReplayFailure, traces: list[Trace]) -> tuple[Blame | None, list[Moment]]:
    """Also returns each run's first moment at which something may have been wrong."""
    if len(traces) == 1:
        found = blaming.alone(traces[0], failure.fields)
        return found, [found.write] if found else []
    sides = None if failure.crash else blaming.next_moments(*traces)
    if sides is None:
        is_ending = failure.crash or "done" in failure.fields
        return blaming.early_end(*traces) if is_ending else None, []
    following = [each.moments[min(at, len(each.moments) - 1)] for each, at in sides]
    return blaming.between(*traces), following


def _windows(suspects: list[Moment]) -> list[range]:
    """Two runs can be compared only at steps that both sample, so all windows share a stride."""
    span = max(moment.step - moment.since for moment in suspects)
    stride = 1 << (span // _LOOKS_A_PASS).bit_length()
    starts = (moment.since // stride * stride for moment in suspects)
    return [range(start, start + span + 2 * stride, stride) for start in starts]


def bare_cause(name: str, evidence: tuple[str, ...] = ()) -> Cause:
    """A cause that no trace has given a line."""
    kind = KINDS[name]
    return Cause(kind=name, meaning=kind.meaning, advice=kind.advice, evidence=evidence)


def describe(
    kind: CauseKind,
    failure: ReplayFailure,
    blame: Blame | None,
    sources: list[Remark],
    evidence: list[str],
) -> Cause:
    write = _write_of(blame, failure) if blame else None
    origins = origins_of(kind, blame, sources)
    remarks = [*origins.remarks]
    if blame and blame.branch and not (origins.shared or blame.write.is_in_draw):
        remarks.append(
            Remark("a choice that the two runs make differently", SourceLine.at(blame.branch))
        )
    at = (origins.culprit and SourceLine.at(origins.culprit)) or (
        write.stack[0] if write else failure.crash or (remarks[0].at if remarks else None)
    )
    is_in_step = bool(write and write.is_in_step)
    return Cause(
        kind=kind.name,
        meaning=kind.meaning,
        advice=cure_for(kind, Clues(blame, origins)),
        file=at.file if at else None,
        line=at.line if at else None,
        write=write,
        origins=tuple(remarks),
        writers=_writers(blame, write) if blame and write else (),
        draws=_draws(blame, [*write.fields, *failure.fields[:3]]) if blame and write else (),
        touches=_touches(blame) if blame and is_in_step else (),
        evidence=tuple(evidence),
    )


def _write_of(blame: Blame, failure: ReplayFailure) -> Write | None:
    if not (write := Write.of(failure.frame, blame.write)):
        return None
    written = blaming.written(blame)
    fields = [field for field in written if field in failure.fields] or written
    return replace(write, fields=tuple(fields[:_MOST_FIELDS]), is_compared=blame.other is not None)


def _writers(blame: Blame, write: Write) -> tuple[Remark, ...]:
    if write.is_compared or not write.fields:
        return ()
    found = blaming.writers(blame, write.fields[0])
    return tuple(Remark(place.text, SourceLine.at(place)) for place in found)[:_MOST_REMARKS]


def _touches(blame: Blame) -> tuple[Remark, ...]:
    """The lines that acted on a physics space. Those in a callback go first."""
    calls: dict[tuple[bool, Place], list[str]] = {}
    for touch in blame.trace.touches:
        calls.setdefault((not touch.is_in_callback, touch.place), []).append(touch.call)
    ordered = sorted(calls.items(), key=lambda item: item[0][0])
    return tuple(
        Remark(", ".join(names) + " in a callback" * (not is_outside), SourceLine.at(place))
        for (is_outside, place), names in ordered[:_MOST_REMARKS]
    )


def _draws(blame: Blame, fields: Sequence[str]) -> tuple[Remark, ...]:
    """The lines that drew from the first generator among `fields`. Differing lines go first."""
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
