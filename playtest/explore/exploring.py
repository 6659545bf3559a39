"""Runs a search on each core until its budget is spent, and writes down what it found."""

import concurrent.futures
import contextlib
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import psutil

from ...engine import UsageError
from ...engine.loading.importer import own_folder
from ...engine.loading.own_files import project_files
from ...engine.loading.spec import game_flag
from ...engine.shims.outside.backstop import PROGRAM_REFUSED
from ...engine.wording import count, duration, shown_path
from ...playback.file.temporary import temporary_folder
from ...playback.model.command_lines import command_line
from ...playback.model.results import StatusCallback
from ...playback.model.settings import Settings
from ...playback.process.forks import ForkServer, can_fork
from ...playback.process.interrupts import adopt_orphans, on_interrupt
from ...playback.process.spawn import cores
from ...playback.process.warm import WarmProcesses
from ...playback.run.preparation import prepare
from . import findings
from .findings import Confirmed, NotReplayedError, mark_of
from .folder import COVERAGE, PAGE, KeptInput, OutFolder
from .in_game.expressions import Expression, Missing
from .in_game.rollout import Report, Request, Rollout
from .page import page
from .paths import Spot, length
from .runner import Runner
from .search import Search, Task
from .values import Exploration, ExploreOptions

_POLL = 0.2
_STORE_EVERY = 30.0  # seconds
_FIRST_TIMEOUT = 2.0  # seconds for a frame. It grows if a frame turns out to be only slow.
_RESUMING_SHARE = 0.5  # of the budget
_SHRINKING_SHARE, _SHRINKING_SECONDS = 0.2, (5.0, 45.0)  # of the budget, and its bounds
_MEMORY_SHARE, _MOST_MEMORY = 0.25, 2e9  # for checkpoints: of what is free, and bytes a job
_MOST_WARNINGS = 20
_MOST_TRIES = 2  # to confirm one mark
_MOST_FALSE_ALARMS = 3  # from forks, after which none is used


class _StoppedError(Exception):
    """Ends a job in the middle of a rollout."""


def explore(settings: Settings, options: ExploreOptions, on_status: StatusCallback) -> Exploration:
    """After Ctrl-C it returns what was found until then."""
    with contextlib.ExitStack() as stack:
        return _Exploring(settings, options, on_status, stack).run()


class _Exploring:
    def __init__(
        self,
        settings: Settings,
        options: ExploreOptions,
        on_status: StatusCallback,
        stack: contextlib.ExitStack,
    ) -> None:
        self._began, self._options, self._on_status = time.monotonic(), options, on_status
        self._out = OutFolder(options.out)
        stack.enter_context(self._out.held())
        stored = self._out.stored(settings)
        seed = stored.seed if stored and settings.seed is None else settings.seed
        self._settings = settings = prepare(replace(settings, seed=seed, writes="scratch"))
        self._number = stored.searches + 1 if stored else 1
        self._search = Search(settings, self._number, stored.kept() if stored else [])
        self._lock = threading.Lock()
        self._timeout = min(settings.timeout, _FIRST_TIMEOUT)
        self._confirmed: dict[str, Confirmed] = {}
        self._tries, self._false_alarms = Counter[str](), 0
        self._missing: dict[Expression, Missing | None] = {}
        self._warnings: dict[str, str] = {}
        self._history: list[tuple[float, int, int]] = []
        self._stored_at, self._interrupts, self._is_over = self._began, 0, False
        self._is_searching, self._confirming = True, _Confirming()
        stack.enter_context(on_interrupt(self._interrupt, on_hangup=True))
        self._make_runners(stack)

    def _make_runners(self, stack: contextlib.ExitStack) -> None:
        settings, jobs = self._settings, self._options.jobs or cores()
        adopt_orphans()
        self._folder = stack.enter_context(temporary_folder())
        preloaded = (Rollout.__module__, *settings.game.abilities.libraries)
        server = (ForkServer if can_fork() else WarmProcesses)(settings.hash_seed or 0, preloaded)
        stack.callback(server.close)
        # A night runs a search on every core.
        free = _MEMORY_SHARE * psutil.virtual_memory().available
        memory = int(min(free / max(jobs, psutil.cpu_count() or 1), _MOST_MEMORY))
        self._runners = [
            Runner(settings, self._folder / str(number), server, memory, self._poll)
            for number in range(jobs)
        ]
        for runner in self._runners:
            stack.callback(runner.close)
        self._pool = stack.enter_context(concurrent.futures.ThreadPoolExecutor(jobs))

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._began

    def _interrupt(self) -> None:
        self._interrupts += 1

    def _poll(self) -> None:
        is_late = self._is_searching and self._seconds > self._options.budget
        if self._interrupts or self._is_over or (is_late and not self._confirming.is_on):
            raise _StoppedError

    def run(self) -> Exploration:
        try:
            self._in_parallel([self._begin], "starting")
            self._in_parallel([self._check_replay, *[self._work] * len(self._runners)])
        finally:
            if self._history:
                self._store()
        if not self._history and self._interrupts:
            raise KeyboardInterrupt
        if not self._history:
            raise UsageError(
                f"-budget={self._options.budget:g} ran out before the game had started and played "
                "its first frames.\nRaise it: the default is 5m."
            )
        self._note_history()
        self._is_searching = False
        self._check_expressions()
        return self._finish(self._seconds, sum(runner.frames for runner in self._runners))

    def _in_parallel(self, jobs: Iterable[Callable[[Runner], object]], doing: str = "") -> None:
        """Gives each job a runner, in turn. An error in one ends the others."""
        waiting = iter([*jobs])

        def work(runner: Runner) -> None:
            with contextlib.suppress(_StoppedError):
                for job in waiting:
                    self._poll()
                    job(runner)

        futures = [self._pool.submit(work, runner) for runner in self._runners]
        try:
            while concurrent.futures.wait(futures, _POLL, "FIRST_EXCEPTION").not_done:
                if any(future.done() and future.exception() for future in futures):
                    break
                self._on_status(doing or self._progress(), 0, 0)
        finally:
            self._is_over = True
            concurrent.futures.wait(futures)
            self._is_over = False
        for future in futures:
            future.result()

    def _progress(self) -> str:
        with self._lock:
            self._note_history()
            if time.monotonic() - self._stored_at > _STORE_EVERY:
                self._store()
            functions, lines = self._search.code.tallies()
        frames, left = sum(x.frames for x in self._runners), self._options.budget - self._seconds
        failures = sum(each.finding.kind != "until" for each in [*self._confirmed.values()])
        return (
            f"{duration(max(0, left))} left, {count(failures, 'failure')}, {frames:,} frames, "
            f"functions {functions}, lines {lines.reached:,}"
        )

    def _note_history(self) -> None:
        reached = tuple(tally.reached for tally in self._search.code.tallies())
        if not self._history or reached != self._history[-1][1:]:
            self._history.append((round(self._seconds, 1), *reached))  # type: ignore[arg-type]

    def _store(self) -> None:
        confirmed = [*self._confirmed.values()]
        found = [KeptInput(x.spot.moves(), True, x.request.is_drawn) for x in confirmed]
        self._out.store(self._settings, self._number, found + self._search.inputs_to_keep())
        self._stored_at = time.monotonic()

    # ---- The search.

    def _request(self) -> Request:
        """A broken assertion is not checked again, so that the search can go on past it."""
        marks = self._confirmed
        left = (x for x in self._options.expressions if f"{x.kind} {x.text}" not in marks)
        return Request(expressions=(*left,), timeout=self._timeout)

    def _begin(self, runner: Runner) -> None:
        """Makes sure that the game starts."""
        request = replace(self._request(), timeout=self._settings.timeout)
        report = self._roll_out(runner, self._search.first_task(request))
        self._note_history()
        if report.frame <= self._search.start.frame and report.crash:
            why = (report.crash.traceback or report.crash.message).rstrip(), *report.warnings
            raise UsageError(
                "\n".join(["The game fails as it starts, so there is nothing to explore:", *why])
            )
        self._timeout = min(self._settings.timeout, max(self._timeout, self._seconds / 2))

    def _check_replay(self, runner: Runner) -> None:
        with self._lock:
            task = self._search.trial_task(self._request())
        report = self._roll_out(runner, task)
        end = Spot(task.spot.then(report.moves), task.spot.frame + length(report.moves))
        try:
            request = Request(timeout=self._settings.timeout)
            if not (report.crash or self._is_done()):
                findings.record_and_replay(runner, end, request, self._settings.timeout)
        except NotReplayedError as error:
            raise UsageError(
                f"The game does not replay, so no input would lead to the same place twice.\n"
                f"{self._not_replayed(error)}"
            ) from None

    def _not_replayed(self, error: NotReplayedError) -> str:
        name = shown_path(self._out.keep_recording(error.recording, "does-not-replay"))
        game, found = self._settings.game, error.playback.divergence
        fields = [each.field for each in found.differences[:1]] if found else []
        what = f"diverges on frame {found.frame}" if found else "ends in another way"
        command = command_line(["sim", "explain", name, game_flag(game.name, game.class_name)])
        return f"A playback of {name} {', in '.join([what, *fields])}. Find out why with: {command}"

    def _is_done(self) -> bool:
        kinds = [each.finding.kind for each in [*self._confirmed.values()]]
        return "until" in kinds or len(kinds) >= (self._options.failures or float("inf"))

    def _work(self, runner: Runner) -> None:
        while not self._is_done():
            self._poll()
            may_resume = self._seconds < _RESUMING_SHARE * self._options.budget
            with self._lock:
                task = self._search.next_task(self._request(), runner.return_cost, may_resume)
            self._roll_out(runner, task)
        self._is_over = True

    def _roll_out(self, runner: Runner, task: Task) -> Report:
        began = time.monotonic()
        report = runner.run(task.spot, task.request)
        if report.error:
            raise report.error
        with self._lock:
            self._search.learn(task, report, time.monotonic() - began, self._seconds)
            self._note_missing(report)
            for warning in report.warnings:
                self._warnings.setdefault(re.sub(r"\d+", "", warning), warning)
            if report.crash and str(PROGRAM_REFUSED) in report.crash.message:
                return report  # no fault of the game's, and a warning has said so
            mark = mark_of(report)
            is_new = mark and mark not in self._confirmed and self._tries[mark] < _MOST_TRIES
            if not (mark and is_new):
                return report
            tries, self._tries[mark] = self._tries[mark], _MOST_TRIES  # so that no other job does
        self._confirming.is_on = True
        try:
            if not self._confirm(runner, task, report, mark):
                self._tries[mark] = tries + 1
        finally:
            self._confirming.is_on = False
        return report

    def _confirm(self, runner: Runner, task: Task, report: Report, mark: str) -> bool:
        was_fork, seconds = runner.has_forked, self._seconds
        spot = Spot(task.spot.then(report.moves), task.spot.frame + length(report.moves))
        try:
            found = findings.confirm(runner, spot, task.request, self._settings.timeout, self._out)
        except NotReplayedError as error:
            why = self._not_replayed(error)
            self._warnings[mark] = f"A run ended in {mark}, and does not replay. {why}"
            return False
        if found:
            self._warnings.pop(found.mark, None)
            found = replace(found, finding=replace(found.finding, seconds=seconds))
            self._confirmed[found.mark] = found
            return True
        if report.crash and report.crash.is_hang and self._timeout < self._settings.timeout:
            self._timeout = min(self._settings.timeout, 3 * self._timeout)
        else:
            self._warnings[mark] = (
                f"A run ended in {mark}, and the same input in a new process did not. "
                "The game may not be deterministic: see sim check."
            )
        if was_fork:
            runner.close()
            self._false_alarms += 1
            for each in self._runners if self._false_alarms >= _MOST_FALSE_ALARMS else ():
                each.may_fork = False
        return False

    # ---- Expressions.

    def _note_missing(self, report: Report) -> None:
        for expression, missing in report.missing.items():
            if self._missing.get(expression, True):
                self._missing[expression] = missing
                # A field that only a later screen has is at least spelt somewhere in the source.
                if missing and missing.name.isidentifier() and missing.name not in self._words:
                    raise UsageError(_names_no_field(expression, missing))

    @cached_property
    def _words(self) -> set[str]:
        files = (x for x in project_files(own_folder(self._settings.game)) if x.suffix == ".py")
        texts = (path.read_text("utf-8", "replace") for path in files)
        return {word for text in texts for word in re.findall(r"\w+", text)}

    def _check_expressions(self) -> None:
        for expression, missing in self._missing.items():
            if missing and (self._confirmed or self._interrupts):
                self._warnings[expression.text] = _names_no_field(expression, missing)
            elif missing:
                raise UsageError(_names_no_field(expression, missing))

    # ---- The end.

    def _finish(self, seconds: float, frames: int) -> Exploration:
        deepest = self._write_recordings()
        search, settings = self._search, self._settings
        found = [each.finding for each in self._confirmed.values()]
        functions, lines = search.code.tallies()
        exploration = Exploration(
            options=self._options,
            game=settings.game.name,
            level=settings.level,
            seed=settings.seed or 0,
            frames=frames,
            seconds=seconds,
            failures=tuple(each for each in found if each.kind != "until"),
            reached=next((each for each in found if each.kind == "until"), None),
            functions=functions,
            lines=lines,
            history=(*self._history, (seconds, functions.reached, lines.reached)),
            unreached=search.code.unreached(),
            screens=search.screens.distinct(),
            map=search.map(),
            deepest=deepest,
            resumed=(search.resumed[0], search.resumed[1]),
            quitting_keys=search.habits.quitting_keys(),
            warnings=(*islice(self._warnings.values(), _MOST_WARNINGS),),
            is_interrupted=bool(self._interrupts),
        )
        self._store()
        self._out.write(COVERAGE, search.code.coverage_data(self._folder))
        flag = game_flag(settings.game.name, settings.game.class_name)
        self._out.write(PAGE, page(exploration, flag).encode(errors="backslashreplace"))
        return exploration

    def _write_recordings(self) -> tuple[Path, ...]:
        """Shrinks the findings, and records the deepest runs. Ctrl-C leaves out what is slow."""
        least, most = _SHRINKING_SECONDS
        share = _SHRINKING_SHARE * self._options.budget * len(self._runners)
        seconds = min(most, max(least, share / max(len(self._runners), len(self._confirmed))))
        deepest = []

        def shrink(mark: str) -> Callable[[Runner], None]:
            def job(runner: Runner) -> None:
                found = findings.shrunk(runner, self._confirmed[mark], seconds, self._out)
                self._confirmed[mark] = found

            return job

        def record(number: int, spot: Spot) -> Callable[[Runner], None]:
            def job(runner: Runner) -> None:
                runner.record(spot, Request(timeout=self._settings.timeout))
                name = "deepest" + f"-{number}" * (number > 1)
                deepest.append(self._out.keep_recording(runner.recording, name))

            return job

        spots = islice(self._search.deepest(), 0 if self._is_done() else self._options.deepest)
        jobs = [*map(shrink, self._confirmed), *(record(n, x) for n, x in enumerate(spots, 1))]
        self._in_parallel(jobs, "shrinking what was found" if self._confirmed else "recording")
        has_pictures = bool(self._search.screens.distinct()) and not self._interrupts
        for mark, found in self._confirmed.items():
            finding = findings.packed(found.finding, self._runners[0], has_pictures)
            self._confirmed[mark] = replace(found, finding=finding)
        return tuple(sorted(deepest))


class _Confirming(threading.local):
    """A job that is confirming a finding may outlast the budget."""

    is_on = False


def _names_no_field(expression: Expression, missing: Missing) -> str:
    what = f"no field {missing.name!r} was" if missing.name else "its fields were never all"
    return (
        f"{expression} names no field: {what} there.{missing.nearest}\n"
        "sim info -fields lists the fields of a recording."
    )
