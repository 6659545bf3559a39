"""Runs a gameplay test."""

from dataclasses import replace
from pathlib import Path

from ...gameplay import views
from ...gameplay.running import prepare_test, run_test
from ...gameplay.test_file import parse_test
from ..values import Failure, Reply, Task
from .bot import reply_for
from .failures import of_crash
from .settings import settings_of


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
    return reply_for(made, failures)
