"""The experiments that look for a cause: hold everything still, then change one thing."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from ...engine.shims.files.disk import FileUse
from ...engine.shims.files.overlay import take_over
from ...engine.shims.files.saves import ABSENT
from ..file.recording import Recording
from .conditions import CONDITIONS, Condition, Earlier
from .experiments.call_sites import Use
from .experiments.experiment import ExperimentPlan
from .experiments.lab import ExperimentJob, ExperimentOutcome, Lab
from .experiments.run_conditions import RunConditions
from .failures import Likeness, ReplayFailure, failure_of
from .tracing.places import Place

# A change of one can move those before it, but not those after: a second run has other addresses.
_PRECEDENCE = (
    *("address-order", "unseeded-random", "wall-clock", "threads", "file-order", "outside-file"),
    *("hash-order", "gc-timing", "draw-changes-state", "leftover-state"),
)
_LEAST_MARGIN = 300  # frames past the divergence, since chance may strike later another time
_SHORT = 2000  # frames: a run that is worth repeating
_SHORT_DRAW = 120
_MOST_SITES = 8


@dataclass(frozen=True, slots=True)
class Proof:
    """With everything else held still, this one change makes a run fail."""

    condition: Condition
    way: RunConditions
    outcome: ExperimentOutcome
    failure: ReplayFailure
    likeness: Likeness


class CauseSearch:
    """Into a failure that was `seen` in a replay `under` some circumstances."""

    def __init__(
        self, lab: Lab, recording: Recording, seen: ReplayFailure, under: RunConditions
    ) -> None:
        self.lab, self.recording, self.seen, self.under = lab, recording, seen, under
        header, last = recording.header, lab.settings.frames or recording.inputs
        self._horizon = max(1, min(last, seen.frame + max(_LEAST_MARGIN, seen.frame // 4)))
        #: The kinds that were changed on purpose, or may have been, between recording and replay.
        self._changed = {
            "hash-order": under.hash_seed != header.hash_seed,
            "gc-timing": bool(under.garbage),
            "draw-changes-state": under.drawn != header.drawn,
            "leftover-state": bool(under.first_run) or header.hash_seed is None,
            "file-order": under.listings is not None
            or not lab.settings.game.abilities.stores_files,
        }
        drawn = header.drawn and not self._changed["draw-changes-state"]
        self.still = RunConditions(hash_seed=lab.hash_seed, drawn=drawn).held_still()
        self.proofs: list[Proof] = []
        #: How a second run with everything held still differs from the first, if it does.
        self.baseline_divergence: ReplayFailure | None = None
        self.cleared: list[Condition] = []
        self.unused: list[Condition] = []
        lab.announce("holding everything still")
        plan = ExperimentPlan(conditions=self.still)
        self.baseline = lab.run_one(
            ExperimentJob(plan=plan, frames=self._horizon, compare=False, records=True)
        )

    @property
    def best(self) -> Proof | None:
        """A change that shows only after a difference that needs none has shown nothing."""
        valid = [
            p
            for p in self.proofs
            if not self.baseline_divergence or p.failure.frame < self.baseline_divergence.frame
        ]
        return max(valid, key=lambda p: (p.likeness, -_rank(p.condition)), default=None)

    def uses(self, kind: str, outcome: ExperimentOutcome | None = None) -> list[Use]:
        """The latest first."""
        return [u for u in reversed((outcome or self.baseline).findings.uses) if u.kind == kind]

    def vary(self) -> None:
        if not self.baseline.recording.exists():  # it died while setting up
            return
        suspects = self._suspects()
        self.lab.announce("changing one thing at a time")
        controls = [self.still] * (2 if self._horizon <= _SHORT else 1)
        outcomes = self._replay(controls + [ways[0] for ways in suspects.values()])
        baseline_divergence = (failure_of(each.result) for each in outcomes[: len(controls)])
        self.baseline_divergence = min(
            filter(None, baseline_divergence), key=lambda found: found.frame, default=None
        )
        self._take([(c, ways[0]) for c, ways in suspects.items()], outcomes[len(controls) :])
        alike = {proof.condition.kind for proof in self.proofs if proof.likeness >= Likeness.FIELD}
        best = self.best
        if not best or (best.likeness < Likeness.BOTH and len(alike) != 1):
            wave = [(condition, way) for condition, ways in suspects.items() for way in ways[1:]]
            self._take(wave, self._replay([way for _, way in wave]))
        proven = {proof.condition for proof in self.proofs}
        self.cleared = [condition for condition in suspects if condition not in proven]

    def _suspects(self) -> dict[Condition, list[RunConditions]]:
        earlier = Earlier(self.under.first_run or self._horizon, self._other_files())
        found = {}
        for condition in sorted(CONDITIONS, key=_rank):
            is_absent = self.lab.settings.game.is_script and condition.not_in_scripts
            if is_absent or not self._changed.get(condition.kind, True):
                continue
            ways = [way for way in condition.ways(self.still, earlier) if way != self.still]
            if condition.kind == "draw-changes-state" and self.seen.frame > _SHORT_DRAW:
                # Drawing is slow, and until this frame it was seen to change nothing.
                ways.insert(0, replace(ways[0], draws_from=self.seen.frame - _SHORT_DRAW))
            if condition.kind == "hash-order" and self.under.hash_seed != self.still.hash_seed:
                ways.sort(key=lambda way: way.hash_seed != self.under.hash_seed)
            if ways and (self.uses(condition.kind) or not condition.needs_use):
                found[condition] = ways
            else:
                self.unused.append(condition)
        return found

    def changed_files(self) -> list[FileUse]:
        """Those that the game asks for, and that are not as the recording found them."""
        findings, recorded = self.baseline.findings, self.recording.code
        asked = (use.file for use, frame in findings.uses.items() if frame <= self.seen.frame)
        return [
            file
            for file in dict.fromkeys(filter(None, asked))
            if file.name in findings.changes.data
            or (file.name in findings.files and file.name not in recorded)
            or (recorded.get(file.name, ABSENT) != ABSENT and not os.path.exists(file.path))
        ]

    def written_files(self) -> list[FileUse]:
        return [use.file for use in self.uses("outside-file") if use.file and use.file.is_write]

    def _other_files(self) -> tuple[Path, ...]:
        """As a run leaves them, and with those that change taken away."""
        written, changed = self.written_files(), self.changed_files()
        without = self.baseline.folder / "without"
        take_over(without, {file.path for file in written + changed})
        left = [self.under.files, self.baseline.files] if written else []
        return tuple(filter(None, [*left, without if written or changed else None]))

    def _replay(self, ways: list[RunConditions]) -> list[ExperimentOutcome]:
        played = self.baseline.recording
        return self.lab.run(
            [ExperimentJob(plan=ExperimentPlan(conditions=way), playback=played) for way in ways]
        )

    def _take(
        self, wave: list[tuple[Condition, RunConditions]], outcomes: list[ExperimentOutcome]
    ) -> None:
        for (condition, way), outcome in zip(wave, outcomes, strict=True):
            failure = failure_of(outcome.result)
            # A game that dies without its files has shown only that it needs them.
            if failure and not (way.files and failure.crash and not self.seen.crash):
                likeness = failure.likeness(self.seen)
                self.proofs.append(Proof(condition, way, outcome, failure, likeness))

    def site(self, proof: Proof) -> Place | None:
        """Of the lines that ask for what was varied, the one for which varying it is enough."""
        sites = [*dict.fromkeys(u.place for u in self.uses(proof.condition.kind, proof.outcome))]
        if len(sites) < 2:
            return sites[0] if sites else None
        self.lab.announce("changing it for one line at a time")
        outcomes = self._replay([replace(proof.way, only=site) for site in sites[:_MOST_SITES]])
        failures = (failure_of(outcome.result) for outcome in outcomes)
        alike = {s: f.likeness(proof.failure) for s, f in zip(sites, failures, strict=False) if f}
        return max(alike, key=alike.__getitem__, default=None)

    def do_fresh_replays_agree(self) -> bool:
        """Up to the frame that was seen to fail, with nothing held that playback does not hold."""
        self.lab.announce("replaying twice more")
        plan, frames = (
            ExperimentPlan(conditions=replace(self.under, is_fresh=True)),
            self.seen.frame or 1,
        )
        first = self.lab.run_one(
            ExperimentJob(plan=plan, frames=frames, compare=False, records=True)
        )
        if not first.recording.exists():
            return bool(first.result.crash and self.seen.crash)
        second = self.lab.run_one(ExperimentJob(plan=plan, playback=first.recording))
        failure = failure_of(second.result)
        return failure is None or failure.frame > self.seen.frame


def _rank(condition: Condition) -> int:
    return _PRECEDENCE.index(condition.kind)
