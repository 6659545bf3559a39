"""Weighs what the experiments and the traces show, and names the cause."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from ..file.recording import Recording
from ..file.values import Values
from ..model.results import Result
from .cause_search import CauseSearch, Proof
from .causes import Cause, Remark, SourceLine
from .conditions import KINDS, VARIED, address_order, outside_file, platform_math, threads
from .experiments.lab import Lab
from .failures import Likeness, ReplayFailure
from .locating import describe, trace
from .provocation import ConditionRow
from .tracing.blame import Blame, set_behind
from .tracing.trace import SeenSet

_LARGEST_ROUNDING = 1e-9
_OTHER_SYSTEM = (
    "Look at that line for what the game takes from its system: a library that only one side has, "
    "a font, a file outside its folder, or sys.platform."
)


def diagnose(lab: Lab, row: ConditionRow) -> tuple[Cause, Proof | None]:
    """Returns the cause of a row that failed, and the experiment that showed it, if one did."""
    failed, under, seen = row.failed, row.under, row.failure
    assert failed and under and seen and lab.settings.playback
    with contextlib.closing(Recording(lab.settings.playback, lab.settings.frames)) as recording:
        search = CauseSearch(lab, recording, seen, under)
        search.vary()
        proof = search.best
        # If it took a changed condition to fail, then edited code cannot be to blame.
        is_settled = row.condition or (proof and proof.likeness is Likeness.BOTH)
        agree = not is_settled and search.do_fresh_replays_agree()
        if agree and (cause := _changed(search, failed)):
            return cause, None
        if proof and (proof.likeness or not agree):
            return _proven(search, proof), proof
        return _unproven(search, agree), None


def _changed(search: CauseSearch, failed: Result) -> Cause | None:
    """Blames the code, libraries or files that changed since the recording, if any did."""
    changes, files = search.baseline.findings.changes, search.changed_files()
    is_edited = bool(changes.code or files)
    is_upgraded = any(each.startswith(("pygame", "pymunk")) for each in changes.libraries)
    # Beside another change, maths is blamed only for a difference as small as a rounding.
    may_be_maths = _is_rounding(failed) or not (is_edited or is_upgraded)
    functions, machine = search.maths_behind() if may_be_maths else [], changes.machine(is_edited)
    candidates = sum(map(bool, (changes.code, machine or functions, files)))
    if not candidates:
        return None
    blame = trace(search.lab, search.seen, replace(search.under, is_fresh=False))
    is_physics = bool(blame and blame.write.spot and blame.write.spot.is_in_step)
    if functions:
        kind = platform_math.kind_for(functions)
    elif changes.code and not (
        is_physics and any(c.startswith("pymunk") for c in changes.libraries)
    ):
        kind = KINDS["code-changed"]
    elif files and not changes.libraries:
        kind = outside_file.KIND
    else:
        kind = KINDS["library-changed"]
        if all(each.startswith("the platform") for each in machine):
            kind = replace(kind, advice=_OTHER_SYSTEM)
    unlisted = sorted({file.name for file in files} - {*changes.data})
    listed = [
        *(failed.changes or changes.sentences()),
        *map("whether {} is there".format, unlisted),
    ]
    evidence = ["two fresh replays agree with each other, and not with the recording"]
    evidence += (f"changed since the recording: {change}" for change in listed)
    evidence += (
        f"with only the last bit of {x} changed, the same fields differ" for x in functions
    )
    if changes.layout:
        evidence.append(f"only comments or layout changed in: {', '.join(changes.layout)}")
    if candidates > 1:
        evidence.append("any of these may be to blame: undo them one at a time to tell")
    cause = describe(kind, search.seen, blame, _file_read(search) if files else [], evidence)
    return replace(cause, functions=tuple(functions))


def _is_rounding(failed: Result) -> bool:
    found = failed.divergence.differences if failed.divergence else ()
    return bool(found) and all((each.distance or 1) < _LARGEST_ROUNDING for each in found)


def _proven(search: CauseSearch, proof: Proof) -> Cause:
    kind, failure = proof.condition.cause, proof.failure
    blame = trace(search.lab, failure, search.still, proof.way)
    if blame and not _repeats_baseline(search, blame, failure):
        search.baseline_divergence = failure
        return _unproven(search, agree=False)
    evidence = [
        "with everything held still, two replays agree",
        f"with only this changed, they diverge on frame {failure.frame}: {proof.condition.name}",
    ]
    # Any change shifts memory, and so moves the few objects whose addresses cannot be held.
    if kind is not address_order.KIND and blame and _has_unheld_addresses(blame):
        return _unproven(search, agree=False, blame=blame, failure=failure)
    blame = blame or trace(search.lab, failure, proof.way)
    return describe(kind, failure, blame, [*_sources(search, proof, blame)], evidence)


def _repeats_baseline(search: CauseSearch, blame: Blame, failure: ReplayFailure) -> bool:
    """Whether one of the traced runs reached the same state as the baseline did."""
    with contextlib.closing(Recording(search.baseline.recording)) as recording:
        if failure.frame > recording.frames or blame.other is None:
            return True
        return Values(recording)[failure.frame].hash in (blame.trace.hash, blame.other.hash)


def _has_unheld_addresses(blame: Blame) -> bool:
    seen = set_behind(blame, {"address"})
    if seen is None or seen.order is None:
        return False
    return seen.hashed_by == {"address"} and seen.step >= blame.before.step - 1


def _sources(search: CauseSearch, proof: Proof, blame: Blame | None) -> Iterator[Remark]:
    kind = proof.condition.cause
    if kind is outside_file.KIND:
        yield from _file_read(search)
    elif blame and (seen := set_behind(blame, kind.reorders_sets)):
        yield _set_order(seen)
    elif kind.source and (site := search.site(proof)):
        yield Remark(kind.source, SourceLine.at(site))


def _set_order(seen: SeenSet) -> Remark:
    return Remark(f"the order of the set {seen.text}", SourceLine.at(seen.place))


def _file_read(search: CauseSearch) -> list[Remark]:
    paths = {file.path for file in search.changed_files() or search.written_files()}
    uses = [use for use in search.uses(outside_file.KIND) if use.file and use.file.path in paths]
    reads = [use for use in uses if use.file and not use.file.is_write] or uses
    return [Remark(f"the file {u.file.name}", SourceLine.at(u.place)) for u in reads[:1] if u.file]


def _unproven(
    search: CauseSearch,
    agree: bool,
    blame: Blame | None = None,
    failure: ReplayFailure | None = None,
) -> Cause:
    """No experiment proved a cause, so only a trace can still show one."""
    lab, still, baseline_divergence = search.lab, search.still, search.baseline_divergence
    failure = failure or baseline_divergence or search.seen
    if baseline_divergence:
        moved = still.with_settings({address_order.KIND.name: 2})
        for way in (still, moved, replace(still, is_fresh=True)):
            blame = blame or trace(lab, failure, still, way)
    evidence = [*_tried(search, agree)]
    if blame and (seen := set_behind(blame, {"address"})):
        why = "that set's members are hashed by addresses, which cannot be held for their type"
        return describe(address_order.KIND, failure, blame, [_set_order(seen)], [why])
    started = search.uses(threads.KIND)
    is_in_thread = bool(blame and blame.write.spot and blame.write.spot.is_in_thread)
    is_unheld = threads.KIND.name in search.baseline.findings.unheld
    if baseline_divergence and started and (is_in_thread or is_unheld):
        source = Remark(threads.KIND.source, SourceLine.at(started[0].place))
        why = "the game's threads could not be held still, and all else was"
        blame = blame or trace(lab, failure, still)
        return describe(threads.KIND, failure, blame, [source], [evidence[0], why])
    if blame is None:
        failure = search.seen
        blame = trace(lab, failure, replace(search.under, is_fresh=False))
    spot = blame and blame.write.spot
    if spot and spot.is_in_step and spot.stack[0] in (use.place for use in started):
        why = "that space has two solver threads, which race, though not in every run"
        return describe(threads.KIND, failure, blame, [], [why])
    return describe(KINDS["unknown"], failure, blame, [], evidence)


def _tried(search: CauseSearch, agree: bool) -> Iterator[str]:
    if search.baseline_divergence:
        frame = search.baseline_divergence.frame
        yield f"with everything held still, two replays still diverge on frame {frame}"
        kinds = sorted(VARIED, key=lambda kind: kind.precedence)
        yield f"held still: {', '.join(kind.held_as for kind in kinds if kind.held_as)}"
        return
    if agree:
        yield "two fresh replays agree, and no code, file or version is known to differ"
    if search.cleared:
        yield f"changed, with no effect: {', '.join(each.name for each in search.cleared)}"
    if search.unused:
        yield f"not used by the game: {', '.join(each.name for each in search.unused)}"
    for name in dict.fromkeys(proof.condition.name for proof in search.proofs):
        yield f"changed, with an effect unlike this one: {name}"
