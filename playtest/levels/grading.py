"""Runs a job for each level, and writes the table, the pictures and the page."""

import contextlib
import itertools
import time
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path

from ...engine import UsageError
from ...engine.wording import shown_path
from ...playback.file.destination import export
from ...playback.model.settings import check_whole
from ...playback.process.interrupts import on_interrupt
from ..jobs.kinds import Runner, perform, runner_for
from ..jobs.level_names import expanded
from ..jobs.probe import fingerprints, probe
from ..jobs.values import Job, Level, Reply, Target, file_name
from . import views
from .grades import Grade, Grades, grade
from .views import PAGE, TABLE

_POLL, _MAX_THREADS = 0.2, 4096
_WRITE_EVERY = 10.0  # seconds, or a hundred times as long as the writing takes


@dataclass(frozen=True, slots=True, kw_only=True)
class GradingRequest:
    target: Target
    #: Names and ranges. Empty means all the levels that the game declares.
    levels: tuple[str, ...]
    seed: int
    out: Path
    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        check_whole("seed", self.seed, 0)
        check_whole("jobs", self.jobs, 1)


def grade_levels(request: GradingRequest, log: Callable[[str], None]) -> Grades:
    """After Ctrl-C it returns the grades so far, marked as unfinished."""
    target, out, started = request.target, request.out, time.monotonic()
    names: list[str | None] = [*expanded(request.levels)]
    if (out / PAGE).exists() and not (out / TABLE).exists():
        raise UsageError(f"{shown_path(out)} holds another {PAGE}. Give -out another folder.")
    data: tuple[str, ...] = ()
    if request.scheduler or not names:
        found = probe(target, Level())
        names, data = names or [*found.levels] or [None], found.data
    done: dict[str | None, Grade] = {}

    def write_report() -> Grades:
        grades = Grades(
            game=target.game,
            folder=shown_path(out),
            levels=tuple(done[name] for name in names if name in done),
            seconds=round(time.monotonic() - started, 1),
            is_finished=len(done) == len(names),
        )
        export(views.table(grades), out / TABLE)
        export(views.sheet(grades, out).encode(errors="backslashreplace"), out / PAGE)
        return grades

    ours = fingerprints(target, data) if request.scheduler else {}
    runner = runner_for(request.jobs, request.scheduler, target, data, ours, log)
    due = time.monotonic() + _WRITE_EVERY
    with contextlib.closing(_replies(request, names, runner)) as replies:
        for name, reply in replies:
            _check_usage(reply, is_first=not done)
            done[name] = _save_files(grade(name or "the game", reply), reply, out)
            log(views.line(done[name]))
            if (now := time.monotonic()) > due:
                write_report()
                due = time.monotonic() + max(_WRITE_EVERY, 100 * (time.monotonic() - now))
    return write_report()


def _replies(
    request: GradingRequest, names: list[str | None], runner: Runner
) -> Generator[tuple[str | None, Reply], None, None]:
    waiting, running, stops = iter(names), dict[Future[Reply], str | None](), list[bool]()
    with (
        ThreadPoolExecutor(_MAX_THREADS) as pool,
        contextlib.closing(runner),
        on_interrupt(lambda: stops.append(True), on_hangup=True),
    ):
        while not stops:
            for name in itertools.islice(waiting, max(0, runner.slots() - len(running))):
                job = Job(kind="level", level=Level(name), seed=request.seed)
                running[pool.submit(perform, job, request.target, runner)] = name
            if not running:
                return
            for future in wait(running, _POLL, FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


def _check_usage(reply: Reply, is_first: bool) -> None:
    """Raises if the first job shows a usage error, such as no `moves`, and not a bad level."""
    for failure in reply.outcome.failures:
        if failure.kind == "error" and is_first:
            raise UsageError(f"{failure.title}\n{failure.details}".strip())


def _save_files(found: Grade, reply: Reply, out: Path) -> Grade:
    def save(key: str, path: str) -> str | None:
        if key not in reply.files:
            return None
        export(reply.files[key], out / path)
        return path

    stem = file_name(found.level)
    picture = save("map.png", f"pictures/{stem}.png")
    return replace(found, picture=picture, recording=save("recording", f"recordings/{stem}.simrec"))
