"""Decides which failures of rollouts to play again in a new process, and keeps the real ones."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...engine.loading.spec import game_flag
from ...engine.shims.outside.backstop import PROGRAM_REFUSED
from ...engine.wording import shown_path
from ...playback.model.command_lines import command_line
from ...playback.model.settings import Settings
from . import findings
from .findings import Confirmed, NotReplayedError
from .folder import OutFolder
from .in_game.rollout import Report
from .runner import Runner
from .search import RolloutTask

_FIRST_TIMEOUT = 2.0  # seconds
_MOST_TRIES = 2  # to confirm one mark
_MOST_FALSE_ALARMS = 3  # from forks, after which none is used


class Confirmer:
    """All jobs may use it at once."""

    def __init__(self, settings: Settings, out: OutFolder, runners: Sequence[Runner]) -> None:
        self._settings, self._out, self._runners = settings, out, runners
        #: Also held to write a recording, since two jobs may come to one file's name.
        self._lock = threading.Lock()
        #: These three are by mark.
        self._confirmed: dict[str, Confirmed] = {}
        self.warnings: dict[str, str] = {}
        self._tries = Counter[str]()
        self._false_alarms = 0
        #: The seconds after which a rollout's frame is suspected to hang.
        self.timeout = min(settings.timeout, _FIRST_TIMEOUT)

    def confirmed(self) -> list[Confirmed]:
        with self._lock:
            return [*self._confirmed.values()]

    def raise_timeout(self, seconds: float) -> None:
        self.timeout = min(self._settings.timeout, max(self.timeout, seconds))

    def examine(self, runner: Runner, task: RolloutTask, report: Report, seconds: float) -> None:
        """Takes the runner's last rollout, and the time since the search began."""
        mark = findings.mark_of(report)
        # A refused program is no fault of the game's, and a warning has said so.
        if not mark or (report.crash and str(PROGRAM_REFUSED) in report.crash.message):
            return
        with self._lock:
            if mark in self._confirmed or (tries := self._tries[mark]) >= _MOST_TRIES:
                return
            self._tries[mark] = _MOST_TRIES  # so that no other job tries it meanwhile
        was_fork, end = runner.was_in_fork, task.spot.after(report.moves)
        try:
            found = findings.confirm(runner, end, task.request, self._settings.timeout)
        except NotReplayedError as error:
            why = self.keep_not_replayed(error)
            self.warnings[mark] = f"A run ended in {mark}, and does not replay. {why}"
        else:
            if found:
                return self._keep(found, seconds)
            self._note_false_alarm(mark, report, runner if was_fork else None)
        self._tries[mark] = tries + 1

    def _keep(self, found: Confirmed, seconds: float) -> None:
        """A new process may fail in another way than the rollout did, and one that is known."""
        with self._lock:
            if found.mark not in self._confirmed:
                path = self._out.keep_recording(found.finding.recording, found.file_name)
                finding = replace(found.finding, recording=path, seconds=seconds)
                self._confirmed[found.mark] = replace(found, finding=finding)
                self.warnings.pop(found.mark, None)

    def _note_false_alarm(self, mark: str, report: Report, forked_by: Runner | None) -> None:
        if report.crash and report.crash.is_hang and self.timeout < self._settings.timeout:
            return self.raise_timeout(3 * self.timeout)
        self.warnings[mark] = (
            f"A run ended in {mark}, and the same input in a new process did not. "
            "The game may not be deterministic: see sim check."
        )
        if forked_by:
            forked_by.close()
            with self._lock:
                self._false_alarms += 1
            for each in self._runners if self._false_alarms >= _MOST_FALSE_ALARMS else ():
                each.may_fork = False

    def keep_not_replayed(self, error: NotReplayedError) -> str:
        """Puts its recording in the folder. Returns what to tell the user."""
        with self._lock:
            name = shown_path(self._out.keep_recording(error.recording, "does-not-replay"))
        game, found = self._settings.game, error.playback.divergence
        fields = [each.field for each in found.differences[:1]] if found else []
        what = f"diverges on frame {found.frame}" if found else "ends in another way"
        command = command_line(["sim", "explain", name, game_flag(game.name, game.class_name)])
        return f"A playback of {name} {', in '.join([what, *fields])}. Find out why with: {command}"
