"""Weighs what the experiments and the traces show, and names the cause."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..file.recording import Recording
from ..file.values import Values
from ..model.results import Result
from . import locating
from .cause_search import CauseSearch, Proof
from .causes import Cause, Remark, SourceLine
from .describing import describe
from .experiments.lab import Lab
from .experiments.run_conditions import RunConditions
from .failures import Likeness, ReplayFailure, failure_of
from .tracing import origins
from .tracing.blame import Blame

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
    still: RunConditions


def diagnose(lab: Lab, failed: Result, under: RunConditions, is_provoked: bool) -> Diagnosis:
    """`is_provoked` if an unchanged replay passed, so that the code cannot be to blame."""
    seen = failure_of(failed)
    assert seen and lab.settings.playback
    with contextlib.closing(Recording(lab.settings.playback, lab.settings.frames)) as recording:
        search = CauseSearch(lab, recording, seen, under)
        search.vary()
        proof = search.best
        agree = False
        if not is_provoked and not (proof and proof.likeness is Likeness.BOTH):
            agree = search.do_fresh_replays_agree()
        if agree and (cause := _changed(search, failed)):
            return Diagnosis(cause, None, search.still)
        if proof and (proof.likeness or not agree):
            return Diagnosis(_proven(search, proof), proof, search.still)
        return Diagnosis(_unproven(search, agree), None, search.still)


def _changed(search: CauseSearch, failed: Result) -> Cause | None:
    changes, files = search.baseline.findings.changes, search.changed_files()
    candidates = sum(map(bool, (changes.code, changes.libraries, files)))
    if not candidates:
        return None
    blame = locating.trace_alone(search.lab, search.seen, replace(search.under, is_fresh=False))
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
    found = _file_read(search) if files else []
    return describe(kind, search.seen, blame, found, evidence)


def _proven(search: CauseSearch, proof: Proof) -> Cause:
    kind, failure = proof.condition.kind, proof.failure
    blame = locating.trace_pair(search.lab, failure, search.still, proof.way)
    if blame and not _is_baselines(search, blame, failure):
        search.baseline_divergence = failure
        return _unproven(search, agree=False)
    evidence = [
        "with everything held still, two replays agree",
        f"with only this changed, they part on frame {failure.frame}: {proof.condition.name}",
    ]
    # Any change moves memory about, and so the few things whose addresses cannot be held.
    if kind != "address-order" and blame and _has_loose_addresses(blame):
        return _unproven(search, agree=False, blame=blame, failure=failure)
    blame = blame or locating.trace_alone(search.lab, failure, proof.way)
    return describe(kind, failure, blame, [*_sources(search, proof, blame)], evidence)


def _is_baselines(search: CauseSearch, blame: Blame, failure: ReplayFailure) -> bool:
    """Whether the traced run that was held still has repeated the first one."""
    with contextlib.closing(Recording(search.baseline.recording)) as recording:
        if failure.frame > recording.frames or blame.other is None:
            return True
        return Values(recording)[failure.frame].hash in (blame.trace.hash, blame.other.hash)


def _has_loose_addresses(blame: Blame) -> bool:
    seen = origins.set_behind(blame, {"address"})
    if seen is None or seen.order is None:
        return False
    return seen.hashed_by == {"address"} and seen.step >= blame.before.step - 1


def _sources(search: CauseSearch, proof: Proof, blame: Blame | None) -> Iterator[Remark]:
    kind = proof.condition.kind
    if kind in _SOURCES and (site := search.site(proof)):
        yield Remark(_SOURCES[kind], SourceLine.at(site))
    elif kind == "outside-file":
        yield from _file_read(search)
    elif kind in _SETS and blame and (seen := origins.set_behind(blame, _SETS[kind])):
        yield Remark(f"the order of the set {seen.text}", SourceLine.at(seen.place))
    elif kind in ("threads", "address-order") and (uses := search.uses(kind, proof.outcome)):
        what = "a thread that is started" if kind == "threads" else "an object's address"
        yield Remark(what, SourceLine.at(uses[0].place))


def _file_read(search: CauseSearch) -> list[Remark]:
    paths = {file.path for file in search.changed_files() or search.written_files()}
    uses = [use for use in search.uses("outside-file") if use.file and use.file.path in paths]
    reads = [use for use in uses if use.file and not use.file.is_write] or uses
    return [Remark(f"the file {u.file.name}", SourceLine.at(u.place)) for u in reads[:1] if u.file]


def _unproven(
    search: CauseSearch,
    agree: bool,
    blame: Blame | None = None,
    failure: ReplayFailure | None = None,
) -> Cause:
    """What is left when all that can be held is held: only a trace can still tell."""
    lab, still, baseline_divergence = search.lab, search.still, search.baseline_divergence
    failure = failure or baseline_divergence or search.seen
    for way in (
        (still, replace(still, addresses=2), replace(still, is_fresh=True))
        if baseline_divergence
        else ()
    ):
        blame = blame or locating.trace_pair(lab, failure, still, way)
    evidence = [*_tried(search, agree)]
    if blame and (seen := origins.set_behind(blame, {"address"})):
        source = Remark(f"the order of the set {seen.text}", SourceLine.at(seen.place))
        why = "that set's members are hashed by addresses, which cannot be held for their type"
        return describe("address-order", failure, blame, [source], [why])
    threads = search.uses("threads")
    is_in_thread = bool(blame and blame.write.spot and blame.write.spot.is_in_thread)
    if (
        baseline_divergence
        and threads
        and (is_in_thread or search.baseline.findings.has_free_threads)
    ):
        source = Remark("a thread that is started", SourceLine.at(threads[0].place))
        why = "the game's threads could not be held still, and all else was"
        blame = blame or locating.trace_alone(lab, failure, still)
        return describe("threads", failure, blame, [source], [evidence[0], why])
    if blame is None:
        failure = search.seen
        blame = locating.trace_alone(lab, failure, replace(search.under, is_fresh=False))
    spot = blame and blame.write.spot
    if spot and spot.is_in_step and spot.stack[0] in (use.place for use in threads):
        why = "that space has two solver threads, which race, though not in every run"
        return describe("threads", failure, blame, [], [why])
    return describe("unknown", failure, blame, [], evidence)


def _tried(search: CauseSearch, agree: bool) -> Iterator[str]:
    if search.baseline_divergence:
        frame = search.baseline_divergence.frame
        yield f"with everything held still, two replays still part on frame {frame}"
        yield "held still: clocks, generators, addresses, threads, listings, files, the hash seed"
        return
    if agree:
        yield "two fresh replays agree, and no code, file or version is known to differ"
    if search.cleared:
        yield f"changed, with no effect: {', '.join(each.name for each in search.cleared)}"
    if search.unused:
        yield f"not used by the game: {', '.join(each.name for each in search.unused)}"
    for name in dict.fromkeys(proof.condition.name for proof in search.proofs):
        yield f"changed, with an effect unlike this one: {name}"
