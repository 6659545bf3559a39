"""Weighs what the experiments and the traces show, and names the cause."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..experiments.circumstances import Circumstances
from ..experiments.lab import Lab
from ..recording import Recording
from ..results import Result
from ..tracing import origins
from ..tracing.blame import Blame
from ..values import Values
from . import locating
from .causes import Cause, Line, Remark
from .describing import describe
from .failures import Failure, Likeness, failure_of
from .inquiry import Inquiry, Proof

_SOURCES = {
    "wall-clock": "a clock",
    "unseeded-random": "a fresh generator",
    "file-order": "a listing",
}
_SETS = {"hash-order": {"hash-seed"}, "address-order": {"serial", "address"}}


@dataclass(frozen=True, slots=True)
class Diagnosis:
    cause: Cause
    #: The experiment that showed it, if one did, and the circumstances that it departed from.
    proof: Proof | None
    still: Circumstances


def diagnose(lab: Lab, failed: Result, under: Circumstances, is_provoked: bool) -> Diagnosis:
    """`is_provoked` if an unchanged replay passed, so that the code cannot be to blame."""
    seen = failure_of(failed)
    assert seen and lab.settings.playback
    with contextlib.closing(Recording(lab.settings.playback, lab.settings.frames)) as recording:
        inquiry = Inquiry(lab, recording, seen, under)
        inquiry.vary()
        proof = inquiry.best
        agree = False
        if not is_provoked and not (proof and proof.likeness is Likeness.BOTH):
            agree = inquiry.do_fresh_replays_agree()
        if agree and (cause := _changed(inquiry, failed)):
            return Diagnosis(cause, None, inquiry.still)
        if proof and (proof.likeness or not agree):
            return Diagnosis(_proven(inquiry, proof), proof, inquiry.still)
        return Diagnosis(_unproven(inquiry, agree), None, inquiry.still)


def _changed(inquiry: Inquiry, failed: Result) -> Cause | None:
    changes, files = inquiry.baseline.findings.changes, inquiry.changed_files()
    candidates = sum(map(bool, (changes.code, changes.libraries, files)))
    if not candidates:
        return None
    blame = locating.trace_alone(inquiry.lab, inquiry.seen, replace(inquiry.under, is_fresh=False))
    is_physics = bool(blame and blame.write.spot and blame.write.spot.is_in_step)
    if changes.code and not (is_physics and any(c.startswith("pymunk") for c in changes.libraries)):
        kind = "code-changed"
    else:
        kind = "library-changed" if changes.libraries else "outside-file"
    unlisted = sorted({file.name for file in files} - {*changes.data})
    listed = [
        *(failed.changes or changes.sentences()),
        *(f"whether {n} is there" for n in unlisted),
    ]
    evidence = ["two fresh replays agree with each other, and not with the recording"]
    evidence += (f"changed since the recording: {change}" for change in listed)
    if changes.layout:
        evidence.append(f"only comments or layout changed in: {', '.join(changes.layout)}")
    if candidates > 1:
        evidence.append("any of these may be to blame: undo them one at a time to tell")
    found = _file_read(inquiry) if files else []
    return describe(kind, inquiry.seen, blame, found, evidence)


def _proven(inquiry: Inquiry, proof: Proof) -> Cause:
    kind, failure = proof.condition.kind, proof.failure
    blame = locating.trace_pair(inquiry.lab, failure, inquiry.still, proof.way)
    if blame and not _is_baselines(inquiry, blame, failure):
        inquiry.unrest = failure
        return _unproven(inquiry, agree=False)
    evidence = [
        "with everything held still, two replays agree",
        f"with only this changed, they part on frame {failure.frame}: {proof.condition.name}",
    ]
    # Any change moves memory about, and so the few things whose addresses cannot be held.
    if kind != "address-order" and blame and _has_loose_addresses(blame):
        return _unproven(inquiry, agree=False, blame=blame, failure=failure)
    blame = blame or locating.trace_alone(inquiry.lab, failure, proof.way)
    return describe(kind, failure, blame, [*_sources(inquiry, proof, blame)], evidence)


def _is_baselines(inquiry: Inquiry, blame: Blame, failure: Failure) -> bool:
    """Whether the traced run that was held still has repeated the first one."""
    with contextlib.closing(Recording(inquiry.baseline.recording)) as recording:
        if failure.frame > recording.frames or blame.other is None:
            return True
        return Values(recording)[failure.frame].hash in (blame.trace.hash, blame.other.hash)


def _has_loose_addresses(blame: Blame) -> bool:
    seen = origins.set_behind(blame, {"address"})
    if seen is None or seen.order is None:
        return False
    return seen.hashed_by == {"address"} and seen.step >= blame.before.step - 1


def _sources(inquiry: Inquiry, proof: Proof, blame: Blame | None) -> Iterator[Remark]:
    kind = proof.condition.kind
    if kind in _SOURCES and (site := inquiry.site(proof)):
        yield Remark(_SOURCES[kind], Line.at(site))
    elif kind == "outside-file":
        yield from _file_read(inquiry)
    elif kind in _SETS and blame and (seen := origins.set_behind(blame, _SETS[kind])):
        yield Remark(f"the order of the set {seen.text}", Line.at(seen.place))
    elif kind in ("threads", "address-order") and (uses := inquiry.uses(kind, proof.outcome)):
        what = "a thread that is started" if kind == "threads" else "an object's address"
        yield Remark(what, Line.at(uses[0].place))


def _file_read(inquiry: Inquiry) -> list[Remark]:
    paths = {file.path for file in inquiry.changed_files() or inquiry.written_files()}
    uses = [use for use in inquiry.uses("outside-file") if use.file and use.file.path in paths]
    reads = [use for use in uses if use.file and not use.file.is_write] or uses
    return [Remark(f"the file {u.file.name}", Line.at(u.place)) for u in reads[:1] if u.file]


def _unproven(
    inquiry: Inquiry, agree: bool, blame: Blame | None = None, failure: Failure | None = None
) -> Cause:
    """What is left when all that can be held is held: only a trace can still tell."""
    lab, still, unrest = inquiry.lab, inquiry.still, inquiry.unrest
    failure = failure or unrest or inquiry.seen
    for way in (
        (still, replace(still, addresses=2), replace(still, is_fresh=True)) if unrest else ()
    ):
        blame = blame or locating.trace_pair(lab, failure, still, way)
    evidence = [*_tried(inquiry, agree)]
    if blame and (seen := origins.set_behind(blame, {"address"})):
        source = Remark(f"the order of the set {seen.text}", Line.at(seen.place))
        why = "that set's members are hashed by addresses, which cannot be held for their type"
        return describe("address-order", failure, blame, [source], [why])
    threads = inquiry.uses("threads")
    is_in_thread = bool(blame and blame.write.spot and blame.write.spot.is_in_thread)
    if unrest and threads and (is_in_thread or inquiry.baseline.findings.has_free_threads):
        source = Remark("a thread that is started", Line.at(threads[0].place))
        why = "the game's threads could not be held still, and all else was"
        blame = blame or locating.trace_alone(lab, failure, still)
        return describe("threads", failure, blame, [source], [evidence[0], why])
    if blame is None:
        failure = inquiry.seen
        blame = locating.trace_alone(lab, failure, replace(inquiry.under, is_fresh=False))
    spot = blame and blame.write.spot
    if spot and spot.is_in_step and spot.stack[0] in (use.place for use in threads):
        why = "that space has two solver threads, which race, though not in every run"
        return describe("threads", failure, blame, [], [why])
    return describe("unknown", failure, blame, [], evidence)


def _tried(inquiry: Inquiry, agree: bool) -> Iterator[str]:
    if inquiry.unrest:
        yield f"with everything held still, two replays still part on frame {inquiry.unrest.frame}"
        yield "held still: clocks, generators, addresses, threads, listings, files, the hash seed"
        return
    if agree:
        yield "two fresh replays agree, and no code, file or version is known to differ"
    if inquiry.cleared:
        yield f"changed, with no effect: {', '.join(each.name for each in inquiry.cleared)}"
    if inquiry.unused:
        yield f"not used by the game: {', '.join(each.name for each in inquiry.unused)}"
    for name in dict.fromkeys(proof.condition.name for proof in inquiry.proofs):
        yield f"changed, with an effect unlike this one: {name}"
