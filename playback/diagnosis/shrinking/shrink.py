"""Finds how a recording fails, searches for a simpler input that does, and records that."""

import contextlib
import time
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal

from ....engine import UsageError
from ....engine.wording import shown_path
from ....statediff import Snapshot
from ...file import destination
from ...file.recording import Recording
from ...file.writer import Writer
from ...model.documents import End
from ...model.results import Result, StatusCallback
from ...model.settings import Settings
from ...process.spawn import cores
from ...run.preparation import prepare
from .. import provocation
from ..experiments.experiment import ExperimentPlan, Inputs
from ..experiments.lab import DeadlineError, Lab, opened
from ..failures import failure_of
from ..provocation import ConditionRow
from ..run_conditions import RunConditions
from ..verdict import diagnose
from .actions import Action, presses, steps
from .search import EditSearch, SameCrash, SameField

DEFAULT_BUDGET = 45.0  # seconds
_REPEATS = 4  # a failure must come this many times in a row
_CANDIDATE_TIMEOUT = 2.0

FailureTest = SameCrash | SameField
Stop = Literal["minimal", "budget", "interrupted"]


@dataclass(frozen=True, slots=True)
class Shrunk:
    #: A run of the new recording, which shows its failure.
    run: Result
    steps: tuple[Action, ...]
    #: Each of these two is a pair: before shrinking, and after.
    frames: tuple[int, int]
    presses: tuple[int, int]
    tries: int
    stop: Stop
    #: The condition that it needs, if a plain playback does not fail.
    condition: str | None = None


def shrink(settings: Settings, out: Path, budget: float, on_status: StatusCallback) -> Shrunk:
    settings = prepare(settings)
    assert settings.playback
    destination.check_apart(settings.playback, out)
    with contextlib.closing(Recording(settings.playback, settings.frames)) as recording:
        inputs = tuple(islice(recording.each_input(), settings.frames))
        recorded = RunConditions(hash_seed=settings.hash_seed or 0, drawn=recording.header.drawn)
    name = shown_path(settings.playback)
    with destination.claimed(out), opened(settings, on_status) as lab:
        goal, condition = _goal(lab, recorded)
        deadline, stub = time.monotonic() + budget, _stub(settings.playback, lab.folder)
        # Candidates that hang must not use up the budget.
        timeout = min(settings.timeout, _CANDIDATE_TIMEOUT)
        lab.settings = replace(
            settings, playback=stub, timeout=timeout if goal.is_hang else settings.timeout
        )
        start = _repeat(goal, inputs, name)
        lab.settings = replace(lab.settings, timeout=timeout)
        found = lab.can_reuse and _search_in_reused_processes(lab, goal, start, deadline)
        if lab.can_reuse and not found:  # that search was in vain, and may have spent the budget
            deadline = max(deadline, time.monotonic() + budget / 2)
        search, stop = found or _search(lab, goal, start, deadline)
        lab.settings = replace(lab.settings, timeout=settings.timeout)
        try:
            best, run = _write(lab, goal, search.best, name, out)
        except KeyboardInterrupt:
            if stop == "interrupted":  # this is the second Ctrl-C
                raise
            best, run = _write(lab, goal, search.best, name, out)
    return Shrunk(
        replace(run, recording=shown_path(out)),
        steps(best),
        (len(inputs), len(best)),
        (presses(inputs), presses(best)),
        search.tries,
        stop,
        condition,
    )


def _write(
    lab: Lab, goal: FailureTest, best: Inputs, name: str, out: Path
) -> tuple[Inputs, Result]:
    lab.announce("recording the result")
    best = best if goal.is_hang else _repeat(goal, best, f"The shrunk input of {name}")
    if not (found := goal.record(best)):
        raise _only_sometimes(name, "and not when its shrunk input was recorded")
    if not found[0].recording.exists():
        raise UsageError("The game fails while it sets up, so there is no input to shrink.")
    destination.copy(found[0].recording, out)
    return best, found[1]


def _stub(source: Path, folder: Path) -> Path:
    """Copies all but the frames, since a long recording is slow to open."""
    with contextlib.closing(Recording(source)) as recording:
        writer = Writer(folder / "stub.simrec", replace(recording.header, slim=False))
        writer.state(Snapshot.of(b""), ())
        for name, contents in recording.saves.items():
            writer.save(name, contents)
        for exchange in recording.exchanges:
            writer.exchange(exchange)
    writer.create(keeps_previous=False)
    writer.close(None, End("frames"))
    return folder / "stub.simrec"


def _goal(lab: Lab, recorded: RunConditions) -> tuple[FailureTest, str | None]:
    """Picks the failure to keep: a crash before a divergence, and unchanged before varied."""
    given = provocation.as_in_playback(lab)
    lab.announce("replaying")
    # Drawing is slow, and few crashes need it.
    undrawn = replace(given, drawn=not lab.settings.game.abilities.can_skip_drawing)
    for way in dict.fromkeys([undrawn, given]):
        plan = ExperimentPlan(way, compare=False, skips_capture=True)
        if crash := lab.run_one(plan).result.crash:
            return SameCrash(lab, crash, way), None
    plain = provocation.replay_unchanged(lab, given)
    result, name = plain.result, str(plain.result.recording)
    is_due = result.recorded_crash and result.recorded_crash.frame <= result.frames
    if result.recorded_crash and result.divergence and result.foreign and not result.crash:
        raise UsageError(
            f"{name} was made elsewhere ({'; '.join(result.foreign)}), and here it diverges on "
            f"frame {result.divergence.frame}, before its crash.\n"
            "Shrink it there, or record it again with -math=portable and the same libraries."
        )
    if result.crash or (is_due and not result.divergence):
        raise _only_sometimes(name, "not every replay crashes")
    rows = provocation.provoke_until_failure(lab, given, plain)
    row = provocation.first_failure(rows)
    if not (row and row.failed and row.under):
        raise provocation.nothing_fails(result, rows, "shrink")
    repeats = lab.run([ExperimentPlan(row.under)] * (_REPEATS - 1))
    if (times := 1 + sum(bool(failure_of(each.result)) for each in repeats)) < _REPEATS:
        raise _only_sometimes(name, f"in {times} of {_REPEATS} replays")
    if row.failed.crash and not row.failed.divergence:
        return SameCrash(lab, row.failed.crash, row.under), row.condition
    return _same_field(lab, row, recorded), row.condition


def _same_field(lab: Lab, row: ConditionRow, recorded: RunConditions) -> FailureTest:
    seen = row.failure
    assert row.failed and row.under and seen
    cause, proof = diagnose(lab, row)
    if proof:
        marks = proof.failure.marks
        mark = next((mark for mark in seen.marks if mark in marks), marks[0])
        return SameField(lab, mark, (proof.still, proof.way), recorded, row.under)
    if cause.kind == "outside-step":
        raise UsageError(
            f"{row.failed.recording} cannot be shrunk: it diverges because of code outside the "
            "step, which no replay runs.\nsim explain names the lines."
        )
    if cause.kind in ("code-changed", "library-changed", "outside-file"):
        raise UsageError(
            f"{row.failed.recording} cannot be shrunk: it diverges because something has changed "
            f"since it was made ({cause.kind}), and any new recording matches.\n"
            "sim explain names what changed."
        )
    return SameField(lab, seen.marks[0], (recorded, row.under), recorded, row.under)


def _repeat(goal: FailureTest, inputs: Inputs, name: str) -> Inputs:
    """Returns the part of the input that is needed every time."""
    found = goal.test([inputs] * _REPEATS)
    if not all(found):
        raise _only_sometimes(name, f"in {sum(map(bool, found))} of {_REPEATS} replays")
    return max(filter(None, found), key=len)


def _only_sometimes(name: str, when: str) -> UsageError:
    return UsageError(
        f"{name} fails only sometimes ({when}), so it cannot be shrunk.\n"
        "Find what varies with sim explain or sim check, fix that, and record it again."
    )


def _search_in_reused_processes(
    lab: Lab, goal: FailureTest, start: Inputs, deadline: float
) -> tuple[EditSearch, Stop] | None:
    """None if the game fails otherwise in a used process than in a new one."""
    if goal.is_hang:  # which ends its process
        return None
    with lab.reusing():
        if not all(goal.test([start] * (cores() + 1))):
            return None
        search, stop = _search(lab, goal, start, deadline)
    return (search, stop) if stop == "interrupted" or all(goal.test([search.best])) else None


def _search(lab: Lab, goal: FailureTest, start: Inputs, deadline: float) -> tuple[EditSearch, Stop]:
    def test(candidates: list[Inputs]) -> list[Inputs | None]:
        left = max(0, deadline - time.monotonic())
        size = f"frames {len(search.best):,}, presses {presses(search.best):,},"
        lab.announce(f"shrinking: {size} after {search.tries:,} tries, {left:.0f} s left")
        return goal.test(candidates)

    search = EditSearch(start, test, cores())
    lab.deadline = deadline
    try:
        search.run()
    except DeadlineError:
        return search, "budget"
    except KeyboardInterrupt:
        return search, "interrupted"
    finally:
        lab.deadline = None
    return search, "minimal"
