"""The failure that a shorter input must keep, and how to try an input for it."""

from dataclasses import replace
from typing import Protocol

from ....engine.crash import Crash
from ...model.results import Result
from ..experiments.experiment import ExperimentPlan, Inputs
from ..experiments.lab import ExperimentJob, ExperimentOutcome, Lab
from ..experiments.run_conditions import STILL, RunConditions
from ..failures import ReplayFailure, crash_mark, failure_of


class FailureTest(Protocol):
    is_hang: bool

    def test(self, candidates: list[Inputs]) -> list[Inputs | None]:
        """For each, the part of it that is needed if it fails in the same way, or else None."""

    def record(self, inputs: Inputs) -> tuple[ExperimentOutcome, Result] | None:
        """A recording of this input, and a run that shows it to fail."""


def _job(given: RunConditions, inputs: Inputs, records: bool) -> ExperimentJob:
    plan = ExperimentPlan(conditions=given, inputs=inputs, is_blind=not records)
    return ExperimentJob(plan=plan, compare=False, records=records)


class SameCrash:
    """The same exception, on the same line."""

    def __init__(self, lab: Lab, crash: Crash, given: RunConditions) -> None:
        self._lab, self._mark, self._given = lab, crash_mark(crash), given
        self.is_hang = crash.is_hang

    def _needed(self, inputs: Inputs, outcome: ExperimentOutcome) -> Inputs | None:
        crash = outcome.result.crash
        return inputs[: crash.frame or 1] if crash and crash_mark(crash) == self._mark else None

    def test(self, candidates: list[Inputs]) -> list[Inputs | None]:
        outcomes = self._lab.run([_job(self._given, inputs, False) for inputs in candidates])
        return [*map(self._needed, candidates, outcomes)]

    def record(self, inputs: Inputs) -> tuple[ExperimentOutcome, Result] | None:
        made = self._lab.run_one(_job(replace(self._given, is_fresh=True), inputs, True))
        return (made, made.result) if self._needed(inputs, made) else None


class SameField:
    """A run under `first` and its replay under `second` differ in the same field.

    The source was `recorded` under some circumstances, and was `seen` to diverge under others.
    """

    is_hang = False

    def __init__(
        self,
        lab: Lab,
        mark: str,
        pair: tuple[RunConditions, RunConditions],
        recorded: RunConditions,
        seen: RunConditions,
    ) -> None:
        self._lab, self._mark = lab, mark
        self._pair, self._recorded, self._seen = pair, recorded, seen

    def _failure(self, replay: ExperimentOutcome) -> ReplayFailure | None:
        failure = failure_of(replay.result)
        return failure if failure and self._mark in failure.marks else None

    def _replay(self, made: ExperimentOutcome, given: RunConditions) -> ExperimentJob:
        given = replace(given, files=made.files) if given.files else given
        return ExperimentJob(plan=ExperimentPlan(conditions=given), playback=made.recording)

    def test(self, candidates: list[Inputs]) -> list[Inputs | None]:
        first, second = self._pair
        made = self._lab.run([_job(first, inputs, True) for inputs in candidates])
        whole = {index: each for index, each in enumerate(made) if each.recording.exists()}
        replays = self._lab.run([self._replay(each, second) for each in whole.values()])
        found: list[Inputs | None] = [None] * len(candidates)
        for index, replay in zip(whole, replays, strict=True):
            if failure := self._failure(replay):
                # What an earlier run leaves behind may come from the frames after the divergence.
                is_all_needed = second.first_run or second.files
                found[index] = candidates[index][: None if is_all_needed else failure.frame or 1]
        for each in made:
            each.discard()
        return found

    def record(self, inputs: Inputs) -> tuple[ExperimentOutcome, Result] | None:
        """As the source was made, if it then fails as the source does. Else with things held."""
        drawn, seed = self._recorded.drawn, self._recorded.hash_seed
        held = [
            replace(each, drawn=drawn, hash_seed=seed, first_run=0, files=None, garbage=STILL)
            for each in self._pair
        ]
        tries = [(given, self._seen) for given in (self._recorded, *held)] + [self._pair]
        for given, replayed in tries:
            made = self._lab.run_one(_job(given, inputs, True))
            if made.recording.exists():
                replay = self._lab.run_one(self._replay(made, replayed))
                if self._failure(replay):
                    return made, replay.result
        return None
