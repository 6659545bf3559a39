"""Runs a job as the steps that its kind needs, on this machine or on a cluster."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from ...engine import UsageError
from ...engine.text_files import read_text
from ...engine.wording import shown_path
from ...playback.process.spawn import cores
from ..gameplay.test_file import parse_test
from .local import Local
from .values import TO_CHECK, Job, Outcome, Reply, Target, Task, failed


class Runner(Protocol):
    """This machine's cores, or a cluster."""

    def slots(self) -> int: ...

    def run(self, task: Task, avoid: tuple[str, ...] = ()) -> Reply:
        """Runs the step and waits for it, if possible on a worker that is not in `avoid`."""

    def close(self) -> None:
        """Stops all steps. Calls to `run` that are still waiting raise StoppedError."""


def runner_for(
    jobs: int | None,
    scheduler: str | None,
    target: Target,
    data: tuple[str, ...],
    fingerprints: dict[str, str],
    warn: Callable[[str], None],
) -> Runner:
    if scheduler is None:
        return Local(jobs or cores())
    if jobs:
        raise UsageError("-jobs is for this machine. With -scheduler, leave it out.")
    from .cluster import Cluster

    return Cluster(scheduler, target, data, fingerprints, warn)


def _monkey(job: Job, target: Target, runner: Runner) -> Reply:
    made = runner.run(Task("record", job, target, _read(job.level.playback)))
    recording = made.files.get("recording")
    if recording is None or made.outcome.frames < 1:
        return made
    task = Task("check", replace(job, frames=made.outcome.frames), target, recording)
    checked = runner.run(task, avoid=made.outcome.workers)
    return Reply(_joined(made.outcome, checked.outcome), made.files | checked.files)


def _joined(first: Outcome, second: Outcome) -> Outcome:
    return replace(
        first,
        status=second.status if first.status == "passed" else first.status,
        failures=first.failures + second.failures,
        frames_played=first.frames_played + second.frames_played,
        seconds=round(first.seconds + second.seconds, 3),
        notes=tuple(dict.fromkeys(first.notes + second.notes)),
        workers=first.workers + second.workers,
    )


def perform_search(task: Task, runner: Runner) -> Reply:
    """Explores a level, and checks the runs that this hands on. One that fails is kept."""
    made = runner.run(task)
    outcome, kept = made.outcome, made.kept
    files = {name: data for name, data in made.files.items() if not name.startswith(TO_CHECK)}
    for name in sorted(made.files.keys() - files):
        check = Task("check", task.job, task.target, made.files[name])
        checked = runner.run(check, avoid=made.outcome.workers).outcome
        known = [(each.title, each.marks) for each in outcome.failures]
        new = [each for each in checked.failures if (each.title, each.marks) not in known]
        if new and kept is not None:
            kept = kept | {name: made.files[name]}
        own = tuple(replace(each, files={"recording": name.removeprefix(TO_CHECK)}) for each in new)
        outcome = _joined(outcome, replace(checked, failures=own))
    if any(each.kind == "desync" for each in outcome.failures):
        # The search has given up because of that desync, so its own error is no second bug.
        errors = [each for each in made.outcome.failures if not each.files]
        outcome = outcome.with_failures(each for each in outcome.failures if each not in errors)
    return Reply(outcome, files, kept)


def _one_step(job: Job, target: Target, runner: Runner) -> Reply:
    return runner.run(Task(job.kind, job, target, _read(job.recording)))


def _test(job: Job, target: Target, runner: Runner) -> Reply:
    path = Path(job.recording or "").absolute()
    try:
        test = parse_test(text := read_text(path), path)
    except UsageError as error:
        return failed("error", str(error))
    reply = runner.run(Task("test", job, target, _read(test.recording), text=text))
    return replace(reply, outcome=replace(reply.outcome, borrows_game=test.game is None))


def _read(path: Path | str | None) -> bytes | None:
    return Path(path).read_bytes() if path else None


#: Any other kind of job is the one step of that name.
_KINDS = {"monkey": _monkey, "test": _test}


def perform(job: Job, target: Target, runner: Runner) -> Reply:
    try:
        return _KINDS.get(job.kind, _one_step)(job, target, runner)
    except OSError as error:
        return failed("error", f"Cannot read {shown_path(error.filename or '')}: {error.strerror}")
