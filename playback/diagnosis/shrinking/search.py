"""The failure that a shorter input must keep, and the search for edits that keep it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice

from ....engine.crash import Crash
from ...model.results import Result
from ..conditions import KINDS
from ..experiments.experiment import ExperimentPlan, Inputs
from ..experiments.lab import ExperimentOutcome, Lab
from ..failures import ReplayFailure, crash_mark, failure_of
from ..run_conditions import RunConditions
from . import edits

#: Returns the needed part of each input that fails in the same way, and else None.
Test = Callable[[list[Inputs]], list[Inputs | None]]
#: A recording of an input, and a run that shows its failure. None if it did not fail this time.
Recorded = tuple[ExperimentOutcome, Result] | None


def _plan(given: RunConditions, inputs: Inputs, records: bool) -> ExperimentPlan:
    return ExperimentPlan(
        given, inputs=inputs, compare=False, records=records, skips_capture=not records
    )


class SameCrash:
    """The same exception, on the same line."""

    def __init__(self, lab: Lab, crash: Crash, given: RunConditions) -> None:
        self._lab, self._mark, self._given = lab, crash_mark(crash), given
        self.is_hang = crash.is_hang

    def _needed(self, inputs: Inputs, outcome: ExperimentOutcome) -> Inputs | None:
        crash = outcome.result.crash
        return inputs[: crash.frame or 1] if crash and crash_mark(crash) == self._mark else None

    def test(self, candidates: list[Inputs]) -> list[Inputs | None]:
        outcomes = self._lab.run([_plan(self._given, inputs, False) for inputs in candidates])
        return [*map(self._needed, candidates, outcomes)]

    def record(self, inputs: Inputs) -> Recorded:
        made = self._lab.run_one(_plan(replace(self._given, is_fresh=True), inputs, True))
        return (made, made.result) if self._needed(inputs, made) else None


@dataclass(frozen=True, slots=True)
class SameField:
    """A run under the first of `pair`, and its replay under the second, differ in `mark`."""

    lab: Lab
    mark: str
    pair: tuple[RunConditions, RunConditions]
    #: The conditions under which the original was recorded, and under which it diverged.
    recorded: RunConditions
    seen: RunConditions
    is_hang = False

    def _failure(self, replay: ExperimentOutcome) -> ReplayFailure | None:
        failure = failure_of(replay.result)
        return failure if failure and self.mark in failure.marks else None

    def _replay(self, made: ExperimentOutcome, given: RunConditions) -> ExperimentPlan:
        given = replace(given, files=made.files) if given.files else given
        return ExperimentPlan(given, playback=made.recording)

    def _replayable(self, way: RunConditions) -> RunConditions:
        """Keeps only the settings of what a playback does not hold still itself."""
        settings = frozenset(s for s in way.settings if not KINDS[s[0]].is_held_by_playback)
        drawn, seed = self.recorded.drawn, self.recorded.hash_seed
        return replace(way, drawn=drawn, hash_seed=seed, earlier=(), files=None, settings=settings)

    def test(self, candidates: list[Inputs]) -> list[Inputs | None]:
        first, second = self.pair
        made = self.lab.run([_plan(first, inputs, True) for inputs in candidates])
        whole = {index: each for index, each in enumerate(made) if each.recording.exists()}
        replays = self.lab.run([self._replay(each, second) for each in whole.values()])
        found: list[Inputs | None] = [None] * len(candidates)
        for index, replay in zip(whole, replays, strict=True):
            if failure := self._failure(replay):
                # What an earlier run leaves behind may come from the frames after the divergence.
                is_all_needed = second.earlier or second.files
                found[index] = candidates[index][: None if is_all_needed else failure.frame or 1]
        for each in made:
            each.discard()
        return found

    def record(self, inputs: Inputs) -> Recorded:
        """Records under the original's conditions if the failure then shows, else with shims."""
        held = [*map(self._replayable, self.pair)]
        tries = [(given, self.seen) for given in (self.recorded, *held)] + [self.pair]
        for given, replayed in tries:
            made = self.lab.run_one(_plan(given, inputs, True))
            if made.recording.exists():
                replay = self.lab.run_one(self._replay(made, replayed))
                if self._failure(replay):
                    return made, replay.result
        return None


class EditSearch:
    """`best` is always an input that has failed, so the search can be broken off at any time."""

    def __init__(self, start: Inputs, test: Test, at_once: int) -> None:
        self.best, self._cost = start, edits.cost(start)
        self._test, self._at_once = test, at_once
        self._tried: set[int] = set()

    @property
    def tries(self) -> int:
        return len(self._tried)

    def run(self) -> None:
        """Runs until no edit helps."""
        before = None
        while before is not self.best:
            before = self.best
            for each in edits.passes(len(before)):
                self._run_pass(each)

    def _run_pass(self, make: edits.Pass) -> None:
        at, listed = 0, make(self.best)
        while True:
            made = ((index, listed[index]()) for index in range(at, len(listed)))
            batch = dict(islice((each for each in made if self._is_new(each[1])), self._at_once))
            if not batch:
                return
            results = zip(batch, self._test([*batch.values()]), strict=True)
            failing = [(edits.cost(found), index, found) for index, found in results if found]
            if not failing:
                at = max(batch) + 1
                continue
            # The list is rebuilt, and the edit that then has this index has not been tried.
            self._cost, _, self.best = min(failing)
            at, listed = min(index for _, index, _ in failing), make(self.best)

    def _is_new(self, inputs: Inputs) -> bool:
        if not inputs or inputs == self.best or hash(inputs) in self._tried:
            return False
        if len(inputs) == len(self.best) and edits.cost(inputs) >= self._cost:
            return False
        self._tried.add(hash(inputs))
        return True
