"""The steps that a bot plays: finishing a level, grading one, and a gameplay test."""

from dataclasses import replace
from pathlib import Path

from ....engine import LevelError
from ....playback.model.documents import dump
from ...bots.acting.behaviours import Achieve
from ...bots.attempts import Attempt, BotRequest, attempt
from ...bots.settings import EXIT, Goal
from ...bots.views import failure_lines
from ...gameplay import views
from ...gameplay.running import prepare_test, run_test
from ...gameplay.test_file import parse_test
from ..values import Failure, Job, Outcome, Reply, Task, failed, settings_of
from .failures import of_crash, of_replay

_TITLES = {
    "FAILED_UNREACHABLE": "cannot be finished",
    "FAILED_STUCK": "gets the bot stuck",
    "FAILED_TIMEOUT": "was not finished in time",
}


def bot_step(task: Task, folder: Path, is_graded: bool = False) -> Reply:
    job, target = task.job, task.target
    settings = replace(settings_of(target), level=job.level.name, seed=job.seed, render="no")
    goal = EXIT if target.goal is None else Goal.parse(target.goal)
    request = BotRequest(
        settings=settings,
        behaviour=Achieve(goal, needs_place=target.goal is None and not is_graded),
        limits=target.limits,
        wants_picture=True,
        wants_measures=is_graded,
    )
    try:
        made = attempt(request)
    except LevelError as error:
        return failed("level", str(error).partition("\n")[0])
    if skipped := made.findings.skipped:
        return Reply(Outcome(status="skipped", notes=(skipped,)))
    return _reply(made, _failures(made, job))


def level_step(task: Task, folder: Path) -> Reply:
    return bot_step(task, folder, is_graded=True)


def _reply(made: Attempt, failures: list[Failure]) -> Reply:
    found, frames = made.findings, made.run.frames
    files = {"recording": made.recording, "map.png": found.picture}
    files["measures"] = dump(found.measures) if found.measures else None
    outcome = Outcome(
        frames=frames,
        frames_played=frames * (2 if made.replay else 1),
        notes=made.warnings,
        bot=found.report and replace(found.report, path=()),
    ).with_failures(failures)
    return Reply(outcome, {name: data for name, data in files.items() if data})


def _failures(made: Attempt, job: Job) -> list[Failure]:
    report = made.findings.report
    if made.run.crash:
        return [of_crash(made.run.crash)]
    assert report
    if report.status != "PASS":
        name, details = job.level.name or "The game", "\n".join(failure_lines(report))
        title = f"{name} {_TITLES[report.status]}"
        marks = (f"bot {name}",)
        return [Failure(kind="bot", title=title, marks=marks, details=details, needs_job=True)]
    replay = made.replay
    assert replay
    return [] if replay.result == "match" else [of_replay(replay, None, None)]


def test_step(task: Task, folder: Path) -> Reply:
    test = parse_test(task.text or "", Path(task.job.recording or "").absolute())
    if test.recording and task.recording is not None:
        (path := folder / test.recording.name).write_bytes(task.recording)
        test = replace(test, recording=path)
    tested = run_test(prepare_test(test, settings_of(task.target), task.target.limits))
    made, failures = tested.attempt, []
    if made.run.crash:
        # The test may use another game than the night's, so only `sim test` reproduces this.
        failures.append(replace(of_crash(made.run.crash), frame=None, needs_job=True))
    elif made.status != "PASS":
        title = f"{test.name} does not achieve {views.stuck_on(tested)}"
        details = "\n".join(views.details(tested))
        marks = (f"test {test.name}",)
        failures = [Failure(kind="test", title=title, marks=marks, details=details, needs_job=True)]
    return _reply(made, failures)
