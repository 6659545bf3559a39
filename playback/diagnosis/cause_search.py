"""The experiments that look for a cause: hold everything still, then change one thing."""

import os
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...engine.maths.fingerprints import ALL, REACHED
from ...engine.shims.files.disk import FileUse
from ...engine.shims.files.overlay import take_over
from ...engine.shims.files.saves import ABSENT
from ...statediff.compare.comparison import compare
from ..file.recording import Recording
from ..file.values import Values
from .call_sites import Use
from .conditions import CONDITIONS, VARIED, draw_changes_state, outside_file, platform_math
from .conditions.kind import CauseKind, Condition, EarlierRun, FailedReplay
from .experiments.experiment import ExperimentPlan
from .experiments.lab import ExperimentOutcome, Lab
from .failures import Likeness, ReplayFailure, failure_of
from .run_conditions import STILL, RunConditions
from .tracing.places import Place

_LEAST_MARGIN = 300  # frames past the divergence, since a random fault may come later next time
_SHORT = 2000  # frames: a run this short gets two control replays
_LATE, _LAST_FRAMES = 1000, 120  # frames: a failure this late is first looked for in its last ones
_DRAWING = next(each for each in CONDITIONS if each.cause is draw_changes_state.KIND)
_MOST_SITES, _MOST_FIELDS = 8, 10_000


@dataclass(frozen=True, slots=True)
class Proof:
    """With everything else held still, this one change makes a run fail."""

    condition: Condition
    still: RunConditions
    way: RunConditions
    outcome: ExperimentOutcome
    failure: ReplayFailure
    likeness: Likeness


class CauseSearch:
    """Looks for the cause of the failure `seen` in a replay that ran `under` some conditions."""

    def __init__(
        self, lab: Lab, recording: Recording, seen: ReplayFailure, under: RunConditions
    ) -> None:
        self.lab, self.recording, self.seen, self.under = lab, recording, seen, under
        header, last = recording.header, lab.settings.frames or recording.inputs
        self._horizon = max(1, min(last, seen.frame + max(_LEAST_MARGIN, seen.frame // 4)))
        shimmed = (kind for kind in VARIED if kind.install or kind.hook_disk)
        held = {kind.key: STILL for kind in shimmed if not kind.is_held_by_playback}
        drawn = header.drawn and under.drawn
        self._held_still = RunConditions(hash_seed=lab.hash_seed, drawn=drawn).with_settings(held)
        self._failed = FailedReplay(under, seen.frame, header, lab.settings.game.abilities)
        self.cleared: list[Condition] = []
        self.unused: list[Condition] = []

    def _begin(self, plan: ExperimentPlan) -> None:
        """Records the baseline, which the runs with one thing changed are compared with."""
        self.still = plan.conditions
        self.proofs: list[Proof] = []
        #: How a second run with everything held still differs from the first, if it does.
        self.baseline_divergence: ReplayFailure | None = None
        self.lab.announce("holding everything still")
        self.baseline = self.lab.run_one(replace(plan, compare=False, records=True))

    @property
    def best(self) -> Proof | None:
        """The proof most like the failure. One after the baseline divergence proves nothing."""
        limit = self.baseline_divergence
        valid = [p for p in self.proofs if not limit or p.failure.frame < limit.frame]
        return max(valid, key=lambda p: (p.likeness, -p.condition.cause.precedence), default=None)

    def uses(self, kind: CauseKind, outcome: ExperimentOutcome | None = None) -> list[Use]:
        """The uses of this kind in a run, by default the baseline. The most recent is first."""
        uses = (outcome or self.baseline).findings.uses
        return [use for use in reversed(uses) if use.kind == kind.key]

    def vary(self) -> None:
        if not self._vary_near_failure():
            self.lab.drop_checkpoint()
            self._vary_from_start()

    def _vary_near_failure(self) -> bool:
        """Varies only the last frames, for the kinds that allow it. True if it finds the cause."""
        frame, failed, under = self.seen.frame, self._failed, self.under
        kinds = [x for x in VARIED if x.varies_by_line and not x.skip_reason(failed.abilities)]
        late = [c for c in CONDITIONS if c.cause in kinds and c.cause.may_differ(failed)]
        # Reversed, so that a kind's first condition is the one that stays.
        ways = {
            c.cause.key: (c, c.ways(self._held_still, EarlierRun(frame))[0]) for c in late[::-1]
        }
        is_other_kind = dict(under.settings).keys() - ways.keys() or under.earlier
        if frame < _LATE or is_other_kind or under.hash_seed != self.lab.hash_seed:
            return False
        start = frame - _LAST_FRAMES
        # The baseline has every kind's setting, but dormant. Each variation wakes one kind.
        still = replace(self._held_still, varies_after=start, dormant=frozenset(ways))
        for _, way in ways.values():
            still = still.with_changes(way.changes_from(self._held_still))
        batch = []
        if under.drawn != failed.header.drawn:
            still = replace(still, drawn=True, draws_from=frame)
            batch.append((_DRAWING, replace(still, draws_from=start + 1)))
        self._begin(ExperimentPlan(still, frames=frame, leaves_checkpoint=True))
        if self.written_files():  # forks would share the overlay
            self.lab.drop_checkpoint()
        for key, (condition, _) in ways.items():
            if self.uses(condition.cause):
                batch.append((condition, replace(still, dormant=still.dormant - {key})))
        if batch and self.baseline.recording.exists():
            self._try_first(batch, controls=1)
        return bool(self.best and self.best.likeness is Likeness.BOTH)

    def _try_first(self, batch: list[tuple[Condition, RunConditions]], controls: int) -> None:
        """The controls change nothing, and so show whether holding still has worked."""
        self.lab.announce("changing one thing at a time")
        outcomes = self._replay([self.still] * controls + [way for _, way in batch])
        failures = filter(None, (failure_of(each.result) for each in outcomes[:controls]))
        self.baseline_divergence = min(failures, key=lambda found: found.frame, default=None)
        self._collect_proofs(batch, outcomes[controls:])

    def _vary_from_start(self) -> None:
        self._begin(ExperimentPlan(self._held_still, frames=self._horizon))
        if not self.baseline.recording.exists():  # it died while setting up
            return
        suspects = self._suspects()
        batch = [(condition, ways[0]) for condition, ways in suspects.items()]
        self._try_first(batch, controls=2 if self._horizon <= _SHORT else 1)
        alike = {proof.condition.kind for proof in self.proofs if proof.likeness >= Likeness.FIELD}
        best = self.best
        if not best or (best.likeness < Likeness.BOTH and len(alike) != 1):
            batch = [(condition, way) for condition, ways in suspects.items() for way in ways[1:]]
            self._collect_proofs(batch, self._replay([way for _, way in batch]))
        proven = {proof.condition for proof in self.proofs}
        self.cleared = [condition for condition in suspects if condition not in proven]

    def _suspects(self) -> dict[Condition, list[RunConditions]]:
        frames = self.under.earlier[0].frames if self.under.earlier else self._horizon
        earlier = EarlierRun(frames, self._other_files(), self.baseline.findings.other_levels)
        failed, abilities = self._failed, self._failed.abilities
        found = {}
        for condition in sorted(CONDITIONS, key=lambda each: each.cause.precedence):
            kind = condition.cause
            if kind.skip_reason(abilities) or not kind.may_differ(failed):
                continue
            ways = [way for way in condition.ways(self.still, earlier) if way != self.still]
            if not ways or (kind.needs_use and not self.uses(kind)):
                self.unused.append(condition)
            elif ways := kind.order_ways(ways, failed):
                found[condition] = ways
        return found

    def changed_files(self) -> list[FileUse]:
        """The files that the game uses and that are not as the recording found them."""
        findings, recorded = self.baseline.findings, self.recording.code
        asked = (use.file for use, frame in findings.uses.items() if frame <= self.seen.frame)
        return [
            file
            for file in dict.fromkeys(filter(None, asked))
            if file.name in findings.changes.data
            or (file.name in findings.files and file.name not in recorded)
            or (recorded.get(file.name, ABSENT) != ABSENT and not os.path.exists(file.path))
        ]

    def maths_behind(self) -> list[str]:
        """The functions that are unlike the recording's, and whose last bit moves its failure."""
        changes, frame = self.baseline.findings.changes, self.seen.frame
        # An old recording has no fingerprints.
        is_unknown = changes.platform and not self.recording.math_fingerprints
        suspects = REACHED if is_unknown else changes.maths
        if not (suspects and self.baseline.recording.exists()):
            return []
        self.lab.announce("changing the last bit of one maths function at a time")
        settings = ({platform_math.KIND.name: ALL.index(x)} for x in suspects)
        plan = partial(ExperimentPlan, frames=max(1, frame), compare=False, records=True)
        outcomes = self.lab.run([plan(self.still.with_settings(each)) for each in settings])
        return [name for name, each in zip(suspects, outcomes, strict=True) if self._moves(each)]

    def _moves(self, outcome: ExperimentOutcome) -> bool:
        """Whether this run and the baseline differ in the failure's fields, on its frame."""
        frame, seen = self.seen.frame, self.seen
        if not outcome.recording.exists():
            return False
        with (
            closing(Recording(self.baseline.recording)) as one,
            closing(Recording(outcome.recording)) as other,
        ):
            if frame > min(one.frames, other.frames):
                return min(frame, one.frames) != other.frames
            found = compare(Values(one)[frame].data, Values(other)[frame].data, (), _MOST_FIELDS)
        moved = ReplayFailure(frame, tuple(each.field for each in found.differences))
        is_unnamed = seen.crash or not seen.fields
        return bool(found) if is_unnamed else moved.likeness(seen) is Likeness.BOTH

    def written_files(self) -> list[FileUse]:
        return [use.file for use in self.uses(outside_file.KIND) if use.file and use.file.is_write]

    def _other_files(self) -> tuple[Path, ...]:
        """Overlays to start from: as a run leaves the files, and without those that change."""
        written, changed = self.written_files(), self.changed_files()
        without = self.baseline.folder / "without"
        take_over(without, {file.path for file in written + changed})
        left = [self.under.files, self.baseline.files] if written else []
        return tuple(filter(None, [*left, without if written or changed else None]))

    def _replay(self, ways: list[RunConditions]) -> list[ExperimentOutcome]:
        return self.lab.run([ExperimentPlan(way, playback=self.baseline.recording) for way in ways])

    def _collect_proofs(
        self, batch: list[tuple[Condition, RunConditions]], outcomes: list[ExperimentOutcome]
    ) -> None:
        for (condition, way), outcome in zip(batch, outcomes, strict=True):
            failure = failure_of(outcome.result)
            # A game that dies without its files has shown only that it needs them.
            if failure and not (way.files and failure.crash and not self.seen.crash):
                likeness = failure.likeness(self.seen)
                self.proofs.append(Proof(condition, self.still, way, outcome, failure, likeness))

    def site(self, proof: Proof) -> Place | None:
        """The line whose use of the condition is enough to fail, or else the latest to use it."""
        sites = [*dict.fromkeys(u.place for u in self.uses(proof.condition.cause, proof.outcome))]
        if len(sites) < 2 or not proof.condition.cause.varies_by_line:
            return sites[0] if sites else None
        self.lab.announce("changing it for one line at a time")
        outcomes = self._replay([replace(proof.way, only=site) for site in sites[:_MOST_SITES]])
        failures = (failure_of(outcome.result) for outcome in outcomes)
        alike = {s: f.likeness(proof.failure) for s, f in zip(sites, failures, strict=False) if f}
        return max(alike, key=alike.__getitem__, default=None)

    def do_fresh_replays_agree(self) -> bool:
        """Compares two replays up to the failing frame, holding only what a playback holds."""
        self.lab.announce("replaying twice more")
        fresh, frames = replace(self.under, is_fresh=True), self.seen.frame or 1
        first = self.lab.run_one(ExperimentPlan(fresh, frames=frames, compare=False, records=True))
        if not first.recording.exists():
            return bool(first.result.crash and self.seen.crash)
        second = self.lab.run_one(ExperimentPlan(fresh, playback=first.recording))
        failure = failure_of(second.result)
        return failure is None or failure.frame > self.seen.frame
