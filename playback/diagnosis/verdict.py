"""Weighs what the experiments and the traces show, and names the cause."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from ...engine.abilities import Abilities
from ...engine.wording import some
from ..file.recording import Recording
from ..file.values import Values
from .cause_search import CauseSearch, Proof
from .causes import Cause, SourceLine
from .conditions import KINDS, VARIED, address_order, threads
from .conditions.kind import CauseKind
from .environment_causes import ENVIRONMENT_KINDS, for_environment
from .experiments.lab import Lab
from .failures import Likeness, ReplayFailure
from .locating import describe, trace
from .origins import set_order, use_of
from .own_loop_causes import OWN_LOOP_KINDS, outside_step
from .provocation import ConditionRow
from .recording_changes import blame_changes, outweighs
from .sources import sources_of
from .tracing.blame import Blame, set_behind

_LINES_NAMED = 3


def diagnose(lab: Lab, row: ConditionRow) -> tuple[Cause, Proof | None]:
    """Returns the cause of a row that failed, and the experiment that showed it, if one did."""
    cause, proof = _diagnose(lab, row)
    return for_environment(cause) if lab.settings.game.abilities.is_environment else cause, proof


def _diagnose(lab: Lab, row: ConditionRow) -> tuple[Cause, Proof | None]:
    failed, under, seen = row.failed, row.under, row.failure
    assert failed and under and seen and lab.settings.playback
    with contextlib.closing(Recording(lab.settings.playback, lab.settings.frames)) as recording:
        search = CauseSearch(lab, recording, seen, under)
        search.vary()
        proof = search.best
        # If it took a changed condition to fail, then edited code cannot be to blame.
        is_alike = proof and proof.likeness is Likeness.BOTH
        is_settled = row.condition or (proof and is_alike and not outweighs(search, failed, proof))
        agree = not is_settled and search.do_fresh_replays_agree()
        if agree and (cause := blame_changes(search, failed)):
            if proof and is_alike:
                also = f"not known to have changed, but with a like effect: {proof.condition.name}"
                cause = replace(cause, evidence=(*cause.evidence, also))
            return cause, None
        if proof and (proof.likeness or not agree):
            cause = _proven(search, proof)
        else:
            cause, proof = _unproven(search, agree), None
    is_unexplained = cause.kind == "unknown" and agree and not seen.crash
    if is_unexplained and lab.settings.game.abilities.is_own_loop:
        cause = outside_step(cause, lab, under, seen)
    return cause, proof


def _proven(search: CauseSearch, proof: Proof) -> Cause:
    kind, failure = proof.condition.cause, proof.failure
    blame = trace(search.lab, failure, search.still, proof.way)
    if blame and not _repeats_baseline(search, blame, failure):
        search.baseline_divergence = failure
        return _unproven(search, agree=False)
    changed = proof.condition.name_of(proof.way) or proof.condition.name
    evidence = [
        "with everything held still, two replays agree",
        f"with only this changed, they diverge on frame {failure.frame}: {changed}",
    ]
    unlike = search.baseline.findings.changes.computer if kind.source else ()
    evidence += (f"changed since the recording: {x}" for x in unlike if x.startswith(kind.source))
    # Any change shifts memory, and so moves the few objects whose addresses cannot be held.
    if kind is not address_order.KIND and blame and _has_unheld_addresses(blame):
        return _unproven(search, agree=False, blame=blame, failure=failure)
    blame = blame or trace(search.lab, failure, proof.way)
    kind = address_order.kind_under(proof.way) if kind is address_order.KIND else kind
    sources = sources_of(kind, search, proof, blame)
    worded = _for_game(kind, search.lab.settings.game.abilities)
    return describe(worded, failure, blame, sources, evidence)


def _for_game(kind: CauseKind, game: Abilities) -> CauseKind:
    if game.is_own_loop:
        return OWN_LOOP_KINDS.get(kind, kind)
    return ENVIRONMENT_KINDS.get(kind, kind) if game.is_environment else kind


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
        return describe(address_order.KIND, failure, blame, [set_order(seen)], [why])
    started = search.uses(threads.KIND)
    is_in_thread = bool(blame and blame.write.spot and blame.write.spot.is_in_thread)
    is_unheld = threads.KIND.name in search.baseline.findings.unheld
    if baseline_divergence and started and (is_in_thread or is_unheld):
        source = use_of(threads.KIND.source, started[0], lab.settings.unrecorded_into)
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
    return describe(_unknown(search) if agree else KINDS["unknown"], failure, blame, [], evidence)


def _unknown(search: CauseSearch) -> CauseKind:
    """For replays that agree with each other, which an unwatched variable would explain."""
    kind, listings = KINDS["unknown"], search.baseline.findings.listings
    lines = [SourceLine.at(x) for x, frame in listings.items() if frame <= search.seen.frame]
    if not lines:
        return kind
    where = some([f"{at.file}:{at.line}" for at in lines], _LINES_NAMED)
    otherwise = kind.advice[0].lower() + kind.advice[1:]
    return replace(
        kind,
        advice=f"The game copies or lists the environment at {where}, which hides the variables "
        "that it reads. Set them as they were for the recording. To have a changed one named, read "
        f"each with os.getenv and record again. If none has changed, {otherwise}",
    )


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
