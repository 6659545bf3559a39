"""A person plays on from a frame of a recording, and all of it becomes a new recording."""

import contextlib
import time
from dataclasses import replace
from pathlib import Path

from ...engine import UsageError
from ...engine.display.pacing import LONGEST_LAG
from ...engine.input.devices import Devices
from ..file import destination
from ..model.results import Result
from .frame_cache import FrameCache
from .frame_sender import ReplayJob
from .replay_process import ReplayProcess
from .shots import FrameRange, Screenshot

_ENDING_SECONDS = 10.0


class Takeover:
    def __init__(self, cache: FrameCache, frame: int, path: Path) -> None:
        self.devices, self.path = Devices(), path
        #: None until the game has been replayed as far as `frame`.
        self.shot: Screenshot | None = None
        self.held: tuple[str, ...] = ()
        self.result: Result | None = None
        #: Whether the person has pressed anything. Until then the game waits.
        self.is_playing = False
        self._due, self._is_waiting = 0.0, True
        with contextlib.ExitStack() as stack:
            stack.enter_context(destination.claimed(path))
            cache.stop_replay()
            # The new recording is marked as drawn, so draw every frame if that may affect state.
            draws_all = cache.draws_all or cache.divergence is not None
            requested, job = FrameRange(frame, frame), ReplayJob(draws_all, cache.fields, frame)
            self._replay = ReplayProcess(cache.settings, requested, job, path)
            stack.callback(self._replay.close)
            self._stack = stack.pop_all()

    @property
    def reached(self) -> int:
        return self._replay.reached

    def advance(self, seconds: float) -> None:
        """Plays the frames that fall due within this time, at the game's own pace."""
        end = time.monotonic() + seconds
        while self.result is None and (now := time.monotonic()) < end:
            if self._is_waiting:
                self._receive(end - now)
            elif not self.is_playing or now < self._due:
                time.sleep(min(end, self._due if self.is_playing else end) - now)
            else:
                controls, self._is_waiting = self.devices.controls(), True
                self.held, self._due = controls.shown(), max(self._due, now - LONGEST_LAG / 5)
                self._replay.send(controls)

    def _receive(self, seconds: float) -> None:
        reply = self._replay.next_reply(seconds)
        if isinstance(reply, UsageError):
            raise reply
        if isinstance(reply, Screenshot):
            self.shot, self._due, self._is_waiting = reply, self._due + reply.dt, False
        elif isinstance(reply, Result):
            self.result = replace(reply, ending="closed") if reply.ending == "frames" else reply

    def close(self) -> Result | None:
        """Every finished frame is in the file, whether or not the game ends in time."""
        with self._stack:
            self._replay.send(None)
            end = time.monotonic() + _ENDING_SECONDS
            while self.shot and self.result is None and time.monotonic() < end:
                self._receive(0.1)
        return self.result
