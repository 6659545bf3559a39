"""Random access to a recording's frames. A picture comes from a cache, or by replaying to it."""

import contextlib
import sys
import time
from array import array
from bisect import bisect_right
from dataclasses import replace
from pathlib import Path

from ...engine import UsageError
from ...engine.crash import Crash
from ...engine.input.inputs import Controls
from ..file.recording import Recording
from ..model.results import Divergence, Result
from ..model.settings import Settings
from ..process.forks import can_fork
from ..run.preparation import prepare
from .frame_sender import ReplayJob
from .replay_process import ForkEnded, Replay, ReplayFork, ReplayProcess, Reply
from .seek_points import SeekPoints
from .shots import FrameRange, Screenshot

_AHEAD, _BEHIND_A_FORK = 30, 15  # frames
_MOST_BYTES = 400 << 20
_SHOT_BYTES = 1000  # roughly, besides its picture and snapshots
_NEVER = sys.maxsize
_POLL = 0.005


class Timeline:
    """Each frame's time, held keys and messages, read without running the game."""

    def __init__(self, path: Path) -> None:
        #: The game time at the end of each frame.
        self.seconds = array("d")
        self.messages: dict[int, tuple[str, ...]] = {}
        self._changes, self._controls = [0], [Controls()]
        with contextlib.closing(Recording(path)) as recording:
            self.name, self.header = recording.file.name, recording.header
            self.last, self.crash = recording.inputs, recording.crash
            for number, frame in enumerate(recording):
                controls, dt = frame.input or (Controls(), 0.0)
                self.seconds.append(dt + (self.seconds[-1] if number else 0.0))
                if controls[:3] != self._controls[-1][:3]:
                    self._changes.append(number)
                    self._controls.append(controls)
                if frame.messages:
                    self.messages[number] = tuple(map(str, frame.messages))

    def controls(self, frame: int) -> Controls:
        return self._controls[bisect_right(self._changes, frame) - 1]

    def frame_at(self, seconds: float) -> int:
        return max(0, bisect_right(self.seconds, seconds + 1e-9) - 1)


class FrameCache:
    """A class game is drawn only for the last `behind` frames before the requested one.

    A second replay, the scan, plays the whole recording to find its divergence and its end. Where
    there is `fork` it leaves checkpoints, and once it has ended a replay starts from the nearest.
    """

    def __init__(
        self,
        settings: Settings,
        behind: int,
        most_bytes: int = _MOST_BYTES,
        fields: tuple[str, ...] = (),
    ) -> None:
        self.settings, self.fields = prepare(settings), fields
        assert settings.playback
        self.timeline = Timeline(settings.playback)
        #: The last frame that the replay finishes, as far as is known.
        self.last = self.timeline.last
        self.divergence: Divergence | None = None
        self.crash: Crash | None = None
        #: Whether drawing may change the state, so that every frame must be drawn.
        self.draws_all = False
        self._behind, self._free_bytes, self._most_bytes = behind, most_bytes, most_bytes
        self._shots: dict[int, Screenshot] = {}
        self._replay: Replay | None = None
        self._points: SeekPoints | None = None
        self._scan: ReplayProcess | None = None
        self._latest, self._scan_until = -1, _NEVER

    def scan(self, until: int = _NEVER) -> None:
        self._scan_until = until
        settings = self.settings if until == _NEVER else replace(self.settings, frames=until or 1)
        # With -live its forks would share real connections.
        if until == _NEVER and can_fork() and not settings.live:
            self._points = SeekPoints(self.timeline.last)
        self._scan = ReplayProcess(
            settings, FrameRange(_NEVER, _NEVER), self.job, None, self._points
        )

    @property
    def job(self) -> ReplayJob:
        return ReplayJob(self.draws_all, self.fields)

    @property
    def scan_position(self) -> int | None:
        """The frame that the scan has reached, or None when it has finished."""
        return self._scan.reached if self._scan else None

    @property
    def reached(self) -> int:
        return self._replay.reached if self._replay else 0

    def has(self, frame: int) -> bool:
        return frame in self._shots

    def get(self, frame: int) -> Screenshot | None:
        """Returns None until the shot has arrived, and the last shot for a frame past the end."""
        self.receive(frame)
        frame = min(frame, self.last)
        until = min(frame + _AHEAD, self.last)
        wanted = next((n for n in range(frame, until + 1) if n not in self._shots), None)
        # With very large pictures there may be no room to look ahead.
        if wanted == frame or (wanted is not None and self._free_bytes > self._most_bytes // 8):
            self._ask(wanted, until)
        return self._shots.get(frame)

    def wait_for(self, frame: int) -> Screenshot:
        while (shot := self.get(frame)) is None:
            time.sleep(_POLL)
        return shot

    def _ask(self, frame: int, until: int) -> None:
        points, replay = None if self._scan else self._points, self._replay
        first = max(0, frame - (min(self._behind, _BEHIND_A_FORK) if points else self._behind))
        point = points and (points.before(first) or points.before(frame))
        is_nearer = point and replay and point.frame > max(replay.reached, self._latest)
        if replay and frame >= replay.requested.first and frame > self._latest and not is_nearer:
            # Ask for more than the last frame, so that the replay reports how it ends.
            replay.ask(
                FrameRange(
                    max(first, replay.requested.first), _NEVER if until == self.last else until
                )
            )
        else:
            self.stop_replay()
            if point:
                self._replay = ReplayFork(point, FrameRange(max(first, point.frame + 1), until))
            else:
                self._replay = ReplayProcess(self.settings, FrameRange(first, until), self.job)

    def receive(self, frame: int) -> None:
        """Reads what the replays have sent. If the cache is full, drops the farthest shots."""
        while self._scan and (reply := self._scan.next_reply()):
            if isinstance(reply, Result):
                self._scan = None
            self._handle(reply, self._scan_until)
        while self._replay and (reply := self._replay.next_reply()):
            if isinstance(reply, Result | ForkEnded):
                self._replay = None
            self._handle(reply, _NEVER)
        if self._free_bytes < 0:
            for far in sorted(self._shots, key=lambda n: -abs(n - frame))[:-1]:
                if far and self._free_bytes < self._most_bytes // 4:  # no fork can show frame 0
                    self._free_bytes += _bytes_used(self._shots.pop(far))

    def _handle(self, reply: Reply, until: int) -> None:
        if isinstance(reply, UsageError):
            raise reply
        if isinstance(reply, Screenshot):
            known, self._latest = self._shots.get(reply.frame), reply.frame
            self._free_bytes += (_bytes_used(known) if known else 0) - _bytes_used(reply)
            self._shots[reply.frame] = reply
        elif isinstance(reply, Divergence):
            self._diverge(reply)
        elif isinstance(reply, ForkEnded):
            if self._latest < self.last:  # this game does not survive a fork
                self._drop_points()
        elif reply.crash or reply.frames < until:
            self.last, self.crash = min(self.last, reply.frames), reply.crash or self.crash
            if not reply.hash:  # the game died during set-up
                self._shots[0] = Screenshot(0)

    def _drop_points(self) -> None:
        if self._points:
            self._points.close()
        self._points = None

    def _diverge(self, found: Divergence) -> None:
        skips_drawing = self.settings.game.abilities.can_skip_drawing and not self.draws_all
        if self.timeline.header.drawn and skips_drawing:
            self.close()
            self.draws_all, self._shots, self._free_bytes = True, {}, self._most_bytes
            self.last, self.crash = self.timeline.last, None
            self.scan(self._scan_until)
        elif self.divergence is None or found.frame < self.divergence.frame:
            self.divergence = found

    def stop_replay(self) -> None:
        if self._replay:
            self._replay.close()
        self._replay, self._latest = None, -1

    def close(self) -> None:
        self.stop_replay()
        if self._scan:
            self._scan.close()
        self._scan = None
        self._drop_points()


def _bytes_used(shot: Screenshot) -> int:
    return _SHOT_BYTES + len(shot.picture) + len(shot.state) + len(shot.recorded)
