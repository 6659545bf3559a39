"""Runs a search on each core until its budget is spent, and writes down what it found."""

import contextlib
import math
import re
import threading
import time
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from ...engine import UsageError
from ...engine.loading.spec import game_flag
from ...engine.wording import count, duration
from ...playback.model.results import StatusCallback
from ...playback.model.settings import Settings
from ...playback.process.spawn import cores
from ...playback.run.preparation import prepare
from . import findings
from .confirming import Confirmer
from .findings import Confirmed, NotReplayedError
from .folder import COVERAGE, PAGE, KeptInput, OutFolder
from .in_game.rollout import Report, Request
from .missing_fields import MissingFields
from .page import page
from .parallel import ParallelRunners
from .paths import Spot
from .runner import Runner
from .search import RolloutTask, Search
from .values import Exploration, ExploreOptions

_STORE_EVERY = 30.0  # seconds
_RESUMING_SHARE = 0.5  # of the budget
#: If a start takes more of the budget, whether the game replays is checked after the search.
_CHECKING_SHARE = 0.02
_SHRINKING_SHARE, _SHRINKING_SECONDS = 0.2, (5.0, 45.0)  # of the budget, and its bounds
_MOST_WARNINGS = 20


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
        self._out, self._stored_at = OutFolder(options.out), self._began
        stack.enter_context(self._out.held())
        stored = self._out.stored(settings)
        seed = stored.seed if stored and settings.seed is None else settings.seed
        self._settings = settings = prepare(replace(settings, seed=seed, writes="scratch"))
        self._search_number = stored.searches + 1 if stored else 1
        #: Guards `_search`, `_missing`, `_warnings` and `_history`, which all jobs share.
        self._lock = threading.Lock()
        self._search = Search(
            settings.game.abilities,
            settings.steering,
            settings.seed or 0,
            self._search_number,
            stored.kept() if stored else [],
        )
        self._missing = MissingFields(settings.game)
        self._warnings: dict[str, str] = {}
        self._history: list[tuple[float, int, int]] = []
        self._does_replay = False
        deadline = self._began + options.budget
        self._parallel = ParallelRunners(settings, options.jobs or cores(), deadline, stack)
        self._confirmer = Confirmer(settings, self._out, self._parallel.runners)

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._began

    def run(self) -> Exploration:
        parallel = self._parallel
        try:
            parallel.run([self._begin], partial(self._show, "starting"))
            searches = [self._search_until_done] * len(parallel.runners)
            is_cheap = self._seconds < _CHECKING_SHARE * self._options.budget * len(searches)
            parallel.run([self._check_replay] * is_cheap + searches, self._tick)
        finally:
            if self._history:
                self._store(self._confirmer.confirmed())
        if not self._history and parallel.is_interrupted:
            raise KeyboardInterrupt
        if not self._history:
            raise UsageError(
                f"-budget={self._options.budget:g} ran out before the game had started and played "
                "its first frames.\nRaise it: the default is 5m."
            )
        self._note_history()
        parallel.deadline = math.inf
        seconds, frames = self._seconds, parallel.frames
        if not (self._does_replay or self._confirmer.confirmed()):
            parallel.run([self._check_replay], partial(self._show, "checking that it replays"))
        missing = self._missing.errors()
        if missing and not (self._confirmer.confirmed() or parallel.is_interrupted):
            raise UsageError(missing[0])
        warnings = [*self._confirmer.warnings.values(), *missing, *self._missing.warnings()]
        return self._finish(warnings, seconds, frames)

    def _show(self, status: str) -> None:
        self._on_status(status, 0, 0)

    def _tick(self) -> None:
        """Notes the progress and shows it, and now and then stores the kept inputs."""
        confirmed = self._confirmer.confirmed()
        with self._lock:
            self._note_history()
            if time.monotonic() - self._stored_at > _STORE_EVERY:
                self._store(confirmed)
            functions, lines = self._search.code.tallies()
        left = duration(max(0, self._options.budget - self._seconds))
        failures = sum(each.finding.kind != "until" for each in confirmed)
        self._show(
            f"{left} left, {count(failures, 'failure')}, {self._parallel.frames:,} frames, "
            f"functions {functions}, lines {lines.reached:,}"
        )

    def _note_history(self) -> None:
        functions, lines = (tally.reached for tally in self._search.code.tallies())
        if not self._history or (functions, lines) != self._history[-1][1:]:
            self._history.append((round(self._seconds, 1), functions, lines))

    def _store(self, confirmed: list[Confirmed]) -> None:
        found = [KeptInput(x.spot.moves(), True, x.request.is_drawn) for x in confirmed]
        self._out.store(self._settings, self._search_number, found + self._search.inputs_to_keep())
        self._stored_at = time.monotonic()

    # ---- The search.

    def _request(self) -> Request:
        """A broken assertion is not checked again, so that the search can go on past it."""
        confirmed = self._confirmer.confirmed()
        left = (x for x in self._options.expressions if not any(y.is_of(x) for y in confirmed))
        return Request(expressions=(*left,), timeout=self._confirmer.timeout)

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
        self._confirmer.raise_timeout(self._seconds / 2)

    def _check_replay(self, runner: Runner) -> None:
        """Makes sure that a short run of random input plays back as it was recorded."""
        with self._lock:
            task = self._search.trial_task(self._request())
        report, timeout = self._roll_out(runner, task), self._settings.timeout
        if report.crash or self._is_done():
            return
        try:
            end = task.spot.after(report.moves)
            findings.record_and_replay(runner, end, Request(timeout=timeout), timeout)
        except NotReplayedError as error:
            raise UsageError(
                f"The game does not replay, so no input would lead to the same place twice.\n"
                f"{self._confirmer.keep_not_replayed(error)}"
            ) from None
        self._does_replay = True

    def _is_done(self) -> bool:
        kinds = [each.finding.kind for each in self._confirmer.confirmed()]
        return "until" in kinds or len(kinds) >= (self._options.failures or math.inf)

    def _search_until_done(self, runner: Runner) -> None:
        while not self._is_done():
            self._parallel.poll()
            may_resume = self._seconds < _RESUMING_SHARE * self._options.budget
            with self._lock:
                task = self._search.next_task(self._request(), runner.return_cost, may_resume)
            self._roll_out(runner, task)
        self._parallel.stop()

    def _roll_out(self, runner: Runner, task: RolloutTask) -> Report:
        began = time.monotonic()
        report = runner.run(task.spot, task.request)
        if report.error:
            raise report.error
        with self._lock:
            self._search.learn(task, report, time.monotonic() - began, self._seconds)
            self._missing.add(report.evaluations)
            for warning in report.warnings:
                self._warnings.setdefault(re.sub(r"\d+", "", warning), warning)
        with self._parallel.past_deadline():
            self._confirmer.examine(runner, task, report, self._seconds)
        return report

    # ---- The end.

    def _finish(self, warnings: list[str], seconds: float, frames: int) -> Exploration:
        search, settings, parallel = self._search, self._settings, self._parallel
        confirmed, deepest = self._shrink_and_record()
        has_pictures = bool(search.screens.distinct()) and not parallel.is_interrupted
        found = [findings.packed(each.finding, settings, has_pictures) for each in confirmed]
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
            unreached_lines=search.code.unreached_lines(),
            screens=search.screens.distinct(),
            map=search.map(),
            deepest=deepest,
            resumed=(search.stored_played, search.stored_alive),
            quitting_keys=search.policy.quitting_keys(),
            # The game's own come last, so that many of those do not crowd out a lost finding.
            warnings=(*warnings, *self._warnings.values())[:_MOST_WARNINGS],
            is_interrupted=parallel.is_interrupted,
        )
        if self._options.until and not exploration.reached:
            self._out.set_aside(findings.GOAL)
        self._store(confirmed)
        self._out.write(COVERAGE, search.code.coverage_data(parallel.folder))
        flag = game_flag(settings.game.name, settings.game.class_name)
        self._out.write(PAGE, page(exploration, flag).encode(errors="backslashreplace"))
        return exploration

    def _shrink_and_record(self) -> tuple[list[Confirmed], tuple[Path, ...]]:
        """Returns the findings, and recordings of the deepest runs. Ctrl-C cuts it short."""
        confirmed, jobs = self._confirmer.confirmed(), len(self._parallel.runners)
        least, most = _SHRINKING_SECONDS
        share = _SHRINKING_SHARE * self._options.budget * jobs / max(jobs, len(confirmed))
        seconds, deepest = min(most, max(least, share)), []

        def shrink(index: int, runner: Runner) -> None:
            confirmed[index] = findings.shrunk(runner, confirmed[index], seconds)

        def record(number: int, spot: Spot, runner: Runner) -> None:
            runner.record(spot, Request(timeout=self._settings.timeout))
            name = "deepest" + f"-{number}" * (number > 1)
            deepest.append(self._out.keep_recording(runner.recording, name))

        spots = islice(self._search.deepest(), 0 if self._is_done() else self._options.deepest)
        work = [partial(shrink, index) for index in range(len(confirmed))]
        work += (partial(record, number, spot) for number, spot in enumerate(spots, 1))
        status = "shrinking what was found" if confirmed else "recording"
        self._parallel.run(work, partial(self._show, status))
        return confirmed, tuple(sorted(deepest))
