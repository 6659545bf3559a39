"""The sync test: saves the game, loads it, and compares."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....engine import UsageError
from ....engine.errors import nearest
from ....engine.loading.importer import own_folder
from ....engine.wording import count
from ...file.recording import Recording, read_header
from ...model.results import Result
from ...model.settings import Settings
from ..causes import Cause
from ..experiments.experiment import ExperimentPlan
from ..experiments.lab import Lab
from ..provocation import ConditionRow
from ..run_conditions import RunConditions
from ..tracing import blame
from .explanation import cause_of
from .findings import Fault, Finding, Observed
from .runs import LateJoin, Original, Probe, Rollback, SyncRun
from .saving import COPY, PICKLE
from .source_search import check_spelling, suggested_restore

DEFAULT_ROLLBACK = 8
ROLLBACK, LATE_JOIN = "rollback", "late join"
#: When players join, as shares of the run. They are uneven, so as not to fall in with a rhythm.
_JOINS = (0.03, 0.19, 0.37, 0.58, 0.71, 0.89)
_JOINER_STAYS = 300  # frames, but for the first joiner, who stays to the end


@dataclass(frozen=True, slots=True)
class SyncOptions:
    #: As the user wrote it: `pickle`, `copy` or `SAVE,LOAD`.
    restore: str | None = None
    rollback: int | None = None

    def __post_init__(self) -> None:
        if self.rollback is not None and self.rollback < 1:
            raise UsageError(f"-rollback={self.rollback} goes back no frames. Pass 1 or more.")
        if self.restore in (None, PICKLE, COPY):
            return
        names = str(self.restore).split(",")
        if len(names) != 2 or not all(x.replace(".", "_").isidentifier() for x in names):
            raise UsageError(
                f"-restore={self.restore} names no way to save the game."
                f"{nearest(str(self.restore), (PICKLE, COPY))}\n"
                "Pass pickle, copy, or the names of a save and a load, as in -restore=save,load."
            )


@dataclass(frozen=True, slots=True)
class SyncTest:
    rows: tuple[ConditionRow, ...] = ()
    #: The cause of the first row that failed, and what that row found.
    cause: Cause | None = None
    finding: Finding | None = None
    #: A script's variables that were not compared.
    scratch: tuple[str, ...] = ()
    #: The parts of the saved data that the load makes part of the game.
    kept: tuple[str, ...] = ()
    #: If none was asked for, a value of `-restore` that the game seems to be made for.
    suggestion: str | None = None


@dataclass(frozen=True, slots=True)
class _Ran:
    run: SyncRun
    result: Result
    observed: Observed

    @property
    def is_physics_fault(self) -> bool:
        return bool(self.observed.finding and self.observed.finding.fault is Fault.PHYSICS)

    @property
    def rank(self) -> tuple[bool, int]:
        """A fault of the game's comes before pymunk's."""
        assert self.observed.finding
        return self.is_physics_fault, self.observed.finding.frame


def check_restore(lab: Lab, asked: SyncOptions) -> None:
    """Refuses a `-restore` that does not fit the game. It needs no recording."""
    _check_kind_of_game(lab.settings, asked)
    game = lab.settings.game
    if asked.restore is None or asked.restore in (PICKLE, COPY):
        return
    if game.abilities.can_step:
        lab.launch([(replace(lab.settings, render="no"), Probe(asked.restore))])
    elif game.path and not lab.settings.into:
        check_spelling(asked.restore.split(","), game.path)


def _check_kind_of_game(settings: Settings, asked: SyncOptions) -> None:
    game = settings.game
    if asked.restore and not (game.abilities.can_step or game.abilities.compares_modules):
        raise UsageError(
            "-restore works on class games and scripts, and not on an environment or an own loop. "
            "Leave it out."
        )
    if asked.restore in (PICKLE, COPY) and game.abilities.compares_modules:
        raise UsageError(
            f"-restore={asked.restore} needs a game object, and {game.name} is a script.\n"
            "Name two of its functions, as in -restore=save,load."
        )


def sync_test(lab: Lab, given: RunConditions, asked: SyncOptions) -> SyncTest:
    """The lab's recording is known to replay under `given`, and `check_restore` has passed."""
    if asked.restore is None:
        return SyncTest(suggestion=_suggestion(lab.settings))
    if _reaches_outside(lab.settings):
        note = "the run uses the network or a program, which cannot be taken back"
        return SyncTest(tuple(ConditionRow(x, "skipped", note) for x in (ROLLBACK, LATE_JOIN)))
    return _Tester(lab, given, asked.restore).test(asked.rollback or DEFAULT_ROLLBACK)


def _suggestion(settings: Settings) -> str | None:
    assert settings.playback
    game, names = settings.game, read_header(settings.playback).code
    files = (own_folder(game) / name for name in names if name.endswith((".py", ".pyw")))
    return suggested_restore(files, game.class_name)


def _reaches_outside(settings: Settings) -> bool:
    assert settings.playback
    with contextlib.closing(Recording(settings.playback, settings.frames)) as recording:
        return any(
            each.frame > settings.game.abilities.set_up_frames for each in recording.exchanges
        )


class _Tester:
    def __init__(self, lab: Lab, given: RunConditions, restore: str) -> None:
        assert lab.settings.playback
        playback, first = lab.settings.playback, lab.settings.game.abilities.set_up_frames
        if read_header(playback).slim:  # its values cannot be read out of order
            playback = lab.run_one(ExperimentPlan(given, records=True)).recording
        self._lab = lab
        self._settings = replace(
            lab.settings,
            playback=playback,
            compare=False,
            render=given.render,
            hash_seed=given.hash_seed,
        )
        self._plain = SyncRun(
            restore=restore, first=first, frames=lab.settings.frames, files=given.files
        )

    def test(self, depth: int) -> SyncTest:
        self._lab.announce("saving and loading")
        plain, can_join = self._plain, self._plain.restore != COPY
        shares, folder = _JOINS * can_join, self._lab.folder / "saves"
        (original,) = self._launch([Original(**vars(plain), shares=shares, folder=folder)])
        if original.observed.finding:
            rows = {ROLLBACK: [original], LATE_JOIN: [original]}
        else:
            watched = replace(plain, steps=original.observed.steps)
            # Going back one frame tries a save on every frame, where a rare value may be.
            rollbacks = [Rollback(**vars(watched), depth=x) for x in dict.fromkeys((depth, 1))]
            ran = self._past_physics(self._launch([*rollbacks, *_joins(watched, original)]))
            rows = {ROLLBACK: ran[: len(rollbacks)], LATE_JOIN: ran[len(rollbacks) :]}
        return self._report(rows)

    def _launch(self, runs: Sequence[SyncRun]) -> list[_Ran]:
        found = []
        launched = self._lab.launch([(self._settings, run) for run in runs])
        for run, each in zip(runs, launched, strict=True):
            observed, crash = each.answer or Observed(), each.result.crash
            if crash and not each.answer:  # a hang, or the death of the process
                observed.finding = Finding(Fault.LATER, crash.frame, crash.frame, 0, crash=crash)
            found.append(_Ran(run, each.result, observed))
        return found

    def _past_physics(self, ran: list[_Ran]) -> list[_Ran]:
        """Runs again those that pymunk stopped, to find any fault of the game's further on."""
        stopped = [at for at, each in enumerate(ran) if each.is_physics_fault]
        again = self._launch([replace(ran[at].run, corrects_physics=True) for at in stopped])
        faulty = {
            at: each for at, each in zip(stopped, again, strict=True) if each.observed.finding
        }
        return [faulty.get(at, each) for at, each in enumerate(ran)]

    def _report(self, by_row: dict[str, list[_Ran]]) -> SyncTest:
        worst = {
            name: min((x for x in ran if x.observed.finding), key=lambda x: x.rank, default=None)
            for name, ran in by_row.items()
        }
        names, is_physics = [*by_row], [each.is_physics_fault for each in worst.values() if each]
        if is_physics == [True, False]:  # the first row that failed is the one that is explained
            names.reverse()
        rows = tuple(self._row(name, by_row[name], worst[name]) for name in names)
        observed = by_row[ROLLBACK][0].observed
        failed = next(filter(None, map(worst.get, names)), None)
        if not (failed and (finding := failed.observed.finding)):
            return SyncTest(rows, scratch=observed.scratch, kept=observed.kept)
        cause = cause_of(
            finding, failed.observed, self._blame(failed.run, finding), self._plain.restore
        )
        return SyncTest(rows, cause, finding, observed.scratch)

    def _row(self, name: str, ran: list[_Ran], worst: _Ran | None) -> ConditionRow:
        if worst and (found := worst.observed.finding):
            failed = replace(worst.result, divergence=found.divergence, crash=found.crash)
            return ConditionRow(name, "failed", replays=len(ran), failed=failed)
        if loads := sum(each.observed.loads for each in ran):
            return ConditionRow(name, "passed", count(loads, "load"), len(ran))
        if name == LATE_JOIN and self._plain.restore == COPY:
            return ConditionRow(name, "skipped", "a copy cannot leave its process")
        return ConditionRow(name, "skipped", "the run has no frame to load and play on from")

    def _blame(self, run: SyncRun, finding: Finding) -> blame.Blame | None:
        """Traces the frame that differs, in the original and in the run that failed."""
        if finding.fault not in (Fault.LATER, Fault.PHYSICS) or finding.frame == finding.saved:
            return None
        self._lab.announce(f"tracing frame {finding.frame}")
        runs = replace(self._plain, traced=finding.frame), replace(run, traced=finding.played)
        first, second = (each.observed.trace for each in self._launch(runs))
        if finding.crash or not (first and second and first.moments and second.moments):
            return None
        return blame.between(first, second)


def _joins(watched: SyncRun, original: _Ran) -> list[SyncRun]:
    found: list[SyncRun] = []
    for sent in (each for each in original.observed.saves if each.bookmark):
        until = sent.frame + _JOINER_STAYS
        frames = min(until, watched.frames or until) if found else watched.frames
        found.append(LateJoin(**vars(replace(watched, frames=frames, files=sent.files)), sent=sent))
    return found
