"""`sim check`: replays a run under each condition, to find what a plain replay hides."""

import contextlib
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from ...engine import UsageError
from ...engine.wording import shown_path
from ..file import destination
from ..file.recording import read_header
from ..model.paths import recording_path
from ..model.results import Result, StatusCallback
from ..model.settings import Settings
from ..run.preparation import prepare
from ..run.quit_keys import avoiding_quit_keys
from .causes import Cause
from .conditions import CONDITIONS
from .experiments.experiment import ExperimentPlan
from .experiments.lab import ExperimentOutcome, Lab, opened
from .failures import is_crash_in_draw
from .provocation import UNCHANGED, ConditionRow, first_failure, provoke, replay_unchanged
from .rates.rate_test import RateOptions, RateTest, check_rates_fit, rate_test
from .restoring.sync_test import SyncOptions, SyncTest, check_restore, sync_test
from .run_conditions import RunConditions
from .verdict import diagnose

DEFAULT_FRAMES = 2000
_DEFAULT_NAME = "check"  # of the recording of a monkey run that fails


@dataclass(frozen=True, slots=True)
class CheckOptions:
    #: The kinds of cause whose conditions are left out.
    skip: Collection[str] = ()
    sync: SyncOptions = field(default_factory=SyncOptions)
    rates: RateOptions = field(default_factory=RateOptions)


@dataclass(frozen=True, slots=True)
class Checked:
    #: The run that was checked. Its `recording` is None if it was not saved.
    run: Result
    rows: tuple[ConditionRow, ...] = ()
    #: The cause of the first row that failed.
    cause: Cause | None = None
    #: The variables of classes and modules that change, and are not compared.
    loose: tuple[str, ...] = ()
    #: The last frame that was to be checked, if `-frames` was given.
    limit: int | None = None
    #: How many replays made the rows. Each counts in the row of every condition that it varied.
    replays: int = 0
    sync: SyncTest = field(default_factory=SyncTest)
    rates: RateTest = field(default_factory=RateTest)

    @property
    def first_failure(self) -> ConditionRow | None:
        """Prefers the cause's own row, since a fault such as an empty array can fail any row."""
        kind = self.cause and self.cause.kind
        own = {UNCHANGED, *(each.name for each in CONDITIONS if each.kind == kind)}
        return first_failure(sorted(self.rows, key=lambda row: row.name not in own))

    @property
    def result(self) -> Literal["passed", "failed", "crashed", "hung"]:
        row = self.first_failure
        crash = self.run.crash or (row and row.failed and row.failed.crash)
        if crash and not self.cause:
            return "hung" if crash.is_hang else "crashed"
        return "failed" if row else "passed"


def check(settings: Settings, asked: CheckOptions, on_status: StatusCallback) -> Checked:
    """With `monkey` in the settings it records first, and saves that to `record`, if given."""
    out = settings.record
    if settings.monkey and not settings.frames:
        settings = replace(settings, frames=DEFAULT_FRAMES)
    settings = prepare(replace(settings, record=None))
    with contextlib.ExitStack() as stack:
        if out:
            destination.check_apart(settings.playback, out)
            stack.enter_context(destination.claimed(out))
        lab = stack.enter_context(opened(settings, on_status))
        check_rates_fit(settings, asked.rates)
        check_restore(lab, asked.sync)
        if not settings.monkey:
            assert settings.playback
            drawn = read_header(settings.playback).drawn
            return _check(lab, RunConditions(hash_seed=lab.hash_seed, drawn=drawn), asked)
        made = record_monkey(lab)
        if not made.recording.exists():  # it died while setting up
            return Checked(replace(made.result, recording=None))
        if out:
            destination.copy(made.recording, out)
        replay = replace(settings, playback=made.recording, monkey=False, frames=None)
        lab.settings = prepare(replay)
        left = None if settings.game.abilities.stores_files else made.files
        found = _check(lab, RunConditions(hash_seed=lab.hash_seed, files=left), asked)
        run = replace(made.result, recording=shown_path(out) if out else None)
        if not out and replace(found, run=run).result != "passed":
            run = _save(made.recording, settings.playback, run)
        return replace(found, run=run)


def record_monkey(lab: Lab, is_metered: bool = False) -> ExperimentOutcome:
    lab.announce("recording a monkey run")
    given = RunConditions(hash_seed=lab.hash_seed, is_fresh=True)
    plan = ExperimentPlan(given, records=True, is_metered=is_metered, is_first_run=True)
    outcomes: list[ExperimentOutcome] = []

    def run(settings: Settings) -> Result:
        outcomes.append(lab.run_one(plan, settings))
        return outcomes[-1].result

    result = avoiding_quit_keys(replace(lab.settings, render="no"), run)
    return replace(outcomes[-1], result=result)


def _check(lab: Lab, given: RunConditions, asked: CheckOptions) -> Checked:
    runs_before = lab.runs
    unchanged = replay_unchanged(lab, given, lists_loose=True)
    rows = provoke(lab, given, unchanged, asked.skip)
    run = replace(unchanged.result, crash=None, divergence=None)
    if unchanged.result.crash_outcome == "same":
        run = replace(run, crash=unchanged.result.crash)
    found = Checked(
        run,
        tuple(rows),
        loose=unchanged.findings.loose,
        limit=lab.settings.frames,
        replays=lab.runs - runs_before,
    )
    row = found.first_failure
    if not (row and row.failed):
        sync, rates = sync_test(lab, given, asked.sync), rate_test(lab, given, asked.rates)
        every_row = (*rows, *sync.rows, *rates.rows)
        return replace(
            found, rows=every_row, cause=sync.cause or rates.cause, sync=sync, rates=rates
        )
    if is_crash_in_draw(row.failed, lab.settings.game.abilities):
        return found
    return replace(found, cause=diagnose(lab, row)[0])


def _save(made: Path, source: Path | None, run: Result) -> Result:
    path = recording_path(_DEFAULT_NAME)
    try:
        destination.check_apart(source, path)
        with destination.claimed(path):
            destination.copy(made, path)
    except UsageError as error:
        warning = f"The run was not kept. {error}".replace("\n", " ")
        return replace(run, warnings=(*run.warnings, warning))
    return replace(run, recording=shown_path(path))
