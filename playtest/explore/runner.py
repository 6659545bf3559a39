"""Runs one job's rollouts: from a checkpoint on the way to the spot, or else from the start."""

import contextlib
import itertools
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from ...engine import UsageError
from ...engine.crash import Owns
from ...engine.host import Render
from ...playback.file.temporary import no_room
from ...playback.model.results import Result
from ...playback.model.settings import Settings
from ...playback.process import death
from ...playback.process.checkpoints import Checkpoint, CheckpointTarget
from ...playback.process.forks import can_fork
from ...playback.process.launch import launch
from ...playback.process.spawn import Server
from ...playback.process.supervisor import ChildProcess
from .in_game.rollout import JobFiles, Report, Request, Rollout, read_log
from .paths import InputPath, Spot, cut, length

_WORTH_A_CHECKPOINT = 0.015  # seconds of replay
_FEWEST_CHECKPOINTS = 3


class CheckpointLimits(NamedTuple):
    number: int
    #: In bytes, of all together.
    memory: int


@dataclass(slots=True, eq=False)
class _KeptCheckpoint:
    spot: Spot
    checkpoint: Checkpoint
    folder: Path
    #: The seconds of replay that each use of it saves.
    seconds_saved: float = 0.0
    #: The lowest is dropped first. Each use sets it to `seconds_saved` plus the priority of the
    #: last one dropped, so that one which is no longer used falls behind.
    priority: float = 0.0
    #: In bytes, what it shared with no other process when it was new.
    memory: int = 0


class Runner:
    """`poll` is called often during a rollout, and may raise to end it."""

    def __init__(
        self,
        settings: Settings,
        folder: Path,
        server: Server | None,
        limits: CheckpointLimits,
        poll: Callable[[], None],
    ) -> None:
        self.settings, self._files, self._server = settings, JobFiles(folder), server
        self._limits, self._poll, self._numbers = limits, poll, itertools.count()
        self._checkpoints: dict[InputPath, list[_KeptCheckpoint]] = {}
        self._dropped_priority = 0.0
        self.recording = folder / "run.simrec"
        self._is_own: Owns = lambda _: False
        self.may_fork = can_fork()
        #: Whether the last rollout was in a fork.
        self.was_in_fork = False
        self.frames = 0
        #: Running means: of a frame's time, and of going back to a spot with and without a fork.
        self._frame_seconds, self._return_seconds = 0.001, {True: 0.01, False: 1.0}
        folder.mkdir()

    def run(self, spot: Spot, request: Request) -> Report:
        """Goes back to the spot, and does what is asked from there."""
        began = time.monotonic()
        saved = next(self._on_the_way(spot), None) if self.may_fork else None
        if saved:
            saved.priority = self._dropped_priority + saved.seconds_saved
        to_spot = spot.moves(saved.spot.frame if saved else 0)
        is_far = not saved or length(to_spot) * self._frame_seconds > _WORTH_A_CHECKPOINT
        new = self._new_checkpoint(spot) if self.may_fork and is_far else None
        wanted = CheckpointTarget(new.checkpoint.address, new.folder) if new else None
        request = replace(request, moves_to_spot=to_spot, checkpoint=wanted)
        try:
            report = (
                self._in_fork(saved, request, spot)
                if saved
                else self._in_new_process(request, spot)
            )
        except BaseException:
            self.close()
            raise
        finally:
            if new:
                self._keep(new)
        spent, played = time.monotonic() - began, max(0, report.frame - spot.frame)
        if new:
            new.seconds_saved = spent - report.seconds
            new.priority = self._dropped_priority + new.seconds_saved
        self.frames += played + length(to_spot)
        if played and report.seconds:
            self._frame_seconds += 0.2 * (report.seconds / played - self._frame_seconds)
        mean = self._return_seconds[bool(saved)]
        self._return_seconds[bool(saved)] += 0.2 * (spent - report.seconds - mean)
        return report

    def return_cost(self, spot: Spot) -> int:
        """About how many frames could be played in the time that it takes to go back there."""
        can_fork_there = self.may_fork and any(self._on_the_way(spot))
        return int(self._return_seconds[can_fork_there] / self._frame_seconds)

    def record(self, end: Spot, request: Request) -> Report:
        """Makes `recording` from the start in a new process, with the game's code as it is."""
        self.recording.unlink(missing_ok=True)
        request = replace(request, moves=end.moves())
        return self._in_new_process(request, Spot(end.path, 0), self.recording)

    def play_back(self, timeout: float) -> Result:
        """A plain playback of `recording`."""
        return self._plain_run(playback=self.recording, timeout=timeout)

    def record_again(self, timeout: float) -> Result:
        """Replaces `recording` with one that a plain run makes of its input."""
        source = self.recording.replace(self.recording.with_name("source.simrec"))
        return self._plain_run(
            playback=source, record=self.recording, compare=False, timeout=timeout
        )

    def _plain_run(self, **changes: Any) -> Result:
        settings = replace(self.settings, hash_seed=None, live=False, **changes)
        return launch(settings, None, self._child()).result

    def _child(self, server: Server | None = None) -> ChildProcess:
        folder = self._files.folder
        return ChildProcess(progress=lambda *_: self._poll(), within=folder, server=server)

    def _all_checkpoints(self) -> list[_KeptCheckpoint]:
        return [each for on_path in self._checkpoints.values() for each in on_path]

    def _on_the_way(self, spot: Spot) -> Iterator[_KeptCheckpoint]:
        """Yields the checkpoints that the spot can be reached from, the nearest first."""
        for path, last in spot.ancestry():
            earlier = (each for each in self._checkpoints.get(path, ()) if each.spot.frame <= last)
            yield from sorted(earlier, key=lambda each: -each.spot.frame)

    def _in_fork(self, saved: _KeptCheckpoint, request: Request, spot: Spot) -> Report:
        self.was_in_fork = True
        self._files.log.unlink(missing_ok=True)
        saved.checkpoint.ask(request, self._poll)
        if not saved.checkpoint.is_there():  # as when the system ran out of memory
            self._drop(saved)
            return Report(frame=spot.frame)
        report, is_whole = self._report(spot)
        if not is_whole:
            dump, frame = self._files.stack.read_text("utf-8", "replace"), report.frame
            if dump and not death.crash_from_dump(frame, dump, self._is_own):
                report.crash = death.hang(request.timeout, frame, dump, self._is_own)
            else:
                report.crash = death.death(frame, 1, dump, self._is_own)
        elif (most := self.settings.memory) and report.memory > most and not report.crash:
            report.crash = death.out_of_memory(most, report.frame, "", self._is_own)
        return report

    def _in_new_process(self, request: Request, spot: Spot, record: Path | None = None) -> Report:
        self.was_in_fork, files = False, self._files
        shutil.rmtree(files.overlay, ignore_errors=True)
        files.log.unlink(missing_ok=True)
        is_drawn = self.settings.game.abilities.can_skip_drawing and (
            request.is_drawn or not record
        )
        render: Render = "offscreen" if is_drawn else "no"
        settings = replace(self.settings, record=record, timeout=request.timeout, render=render)
        child = self._child(None if record else self._server)
        try:
            result = launch(settings, Rollout(request, files, bool(record)), child).result
        except UsageError:
            if (report := self._report(spot)[0]).error:
                return report
            raise
        report = self._report(spot)[0]
        report.hash = result.hash
        if result.crash:
            report.crash, report.frame = result.crash, result.crash.frame
            report.moves = (*cut(report.moves, 0, report.frame - spot.frame),)
        return report

    def _report(self, spot: Spot) -> tuple[Report, bool]:
        """Returns also whether the rollout lived to write one. If not, it has only the moves."""
        moves, report = read_log(self._files)
        if report is None:
            return Report(spot.frame + length(moves), moves), False
        self._is_own = report.is_own or self._is_own
        report.moves = (*cut(moves, 0, report.frame - spot.frame),)
        return report, True

    def _new_checkpoint(self, spot: Spot) -> _KeptCheckpoint:
        folder = self._files.folder / f"checkpoint-{next(self._numbers)}"
        try:
            return _KeptCheckpoint(spot, Checkpoint(), folder)
        except OSError as error:
            raise no_room(error) from None

    def _keep(self, new: _KeptCheckpoint) -> None:
        if not new.checkpoint.is_there():
            return _close(new)
        with contextlib.suppress(psutil.Error):
            new.memory = psutil.Process(new.checkpoint.process).memory_full_info().uss
        kept = self._all_checkpoints()
        number, memory = len(kept), sum(each.memory for each in (new, *kept))
        spare = (each for each in kept if each.spot.path.start)  # not the start of the game
        for each in sorted(spare, key=lambda each: each.priority):
            if number < _FEWEST_CHECKPOINTS or (
                number < self._limits.number and memory < self._limits.memory
            ):
                break
            number, memory, self._dropped_priority = number - 1, memory - each.memory, each.priority
            self._drop(each)
        self._checkpoints.setdefault(new.spot.path, []).append(new)

    def _drop(self, saved: _KeptCheckpoint) -> None:
        self._checkpoints[saved.spot.path].remove(saved)
        if not self._checkpoints[saved.spot.path]:
            del self._checkpoints[saved.spot.path]
        _close(saved)

    def close(self) -> None:
        """Drops every checkpoint. It can still be used."""
        for each in self._all_checkpoints():
            self._drop(each)


def _close(saved: _KeptCheckpoint) -> None:
    with contextlib.closing(saved.checkpoint):
        shutil.rmtree(saved.folder, ignore_errors=True)
