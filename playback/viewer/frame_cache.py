"""Gives the shot of any frame: from those that it keeps, or by replaying up to it."""

import sys
import time
from dataclasses import replace

from ...engine import UsageError
from ...engine.crash import Crash
from ..model.results import Divergence, Result
from ..model.settings import Settings
from ..run.preparation import prepare
from .replay_process import News, ReplayProcess
from .shots import Shot, Want
from .timeline import Timeline

_AHEAD = 30  # frames
_MOST_BYTES = 400 << 20
_SHOT_BYTES = 1000  # roughly, besides its picture and snapshots
_NEVER = sys.maxsize
_POLL = 0.005


class FrameCache:
    """A class game is drawn only from `behind` frames ahead of one that is asked for.

    A scout plays the whole recording meanwhile, to find where it diverges and how it ends.
    """

    def __init__(self, settings: Settings, behind: int, most_bytes: int = _MOST_BYTES) -> None:
        self.settings = prepare(settings)
        assert settings.playback
        self.timeline = Timeline(settings.playback)
        #: The last frame that the replay finishes, as far as is known.
        self.last = self.timeline.last
        self.divergence: Divergence | None = None
        self.crash: Crash | None = None
        #: Whether drawing may change the state, so that no frame's can be left out.
        self.draws_all = False
        self._behind, self._room, self._most_bytes = behind, most_bytes, most_bytes
        self._shots: dict[int, Shot] = {}
        self._replay: ReplayProcess | None = None
        self._scout: ReplayProcess | None = None
        self._latest, self._scouted = -1, _NEVER

    def scout(self, until: int = _NEVER) -> None:
        self._scouted = until
        settings = self.settings if until == _NEVER else replace(self.settings, frames=until or 1)
        self._scout = ReplayProcess(settings, Want(_NEVER, _NEVER), self.draws_all)

    @property
    def scouted(self) -> int | None:
        """The frame that the scout is at. None when it has finished."""
        return self._scout.reached if self._scout else None

    @property
    def reached(self) -> int:
        return self._replay.reached if self._replay else 0

    def has(self, frame: int) -> bool:
        return frame in self._shots

    def get(self, frame: int) -> Shot | None:
        """None until it has come. Past the replay's end it is the last one."""
        self.listen(frame)
        frame = min(frame, self.last)
        until = min(frame + _AHEAD, self.last)
        wanted = next((n for n in range(frame, until + 1) if n not in self._shots), None)
        # With very large pictures there may be no room to look ahead.
        if wanted == frame or (wanted is not None and self._room > self._most_bytes // 8):
            self._ask(wanted, until)
        return self._shots.get(frame)

    def wait_for(self, frame: int) -> Shot:
        while (shot := self.get(frame)) is None:
            time.sleep(_POLL)
        return shot

    def _ask(self, frame: int, until: int) -> None:
        first, replay = max(0, frame - self._behind), self._replay
        if replay and frame >= replay.want.first and frame > self._latest:
            # Past the last frame, so that the replay tells how it ends.
            replay.ask(Want(max(first, replay.want.first), _NEVER if until == self.last else until))
        else:
            self.rest()
            self._replay = ReplayProcess(self.settings, Want(first, until), self.draws_all)

    def listen(self, frame: int) -> None:
        """Takes in what has come, and keeps the shots that are nearest to this frame."""
        while self._scout and (news := self._scout.news()):
            if isinstance(news, Result):
                self._scout = None
            self._take(news, self._scouted)
        while self._replay and (news := self._replay.news()):
            if isinstance(news, Result):
                self._replay = None
            self._take(news, _NEVER)
        if self._room < 0:
            for far in sorted(self._shots, key=lambda n: -abs(n - frame))[:-1]:
                if self._room < self._most_bytes // 4:
                    self._room += _weight(self._shots.pop(far))

    def _take(self, news: News, until: int) -> None:
        if isinstance(news, UsageError):
            raise news
        if isinstance(news, Shot):
            known, self._latest = self._shots.get(news.frame), news.frame
            self._room += (_weight(known) if known else 0) - _weight(news)
            self._shots[news.frame] = news
        elif isinstance(news, Divergence):
            self._diverge(news)
        elif news.crash or news.frames < until:
            self.last, self.crash = min(self.last, news.frames), news.crash or self.crash
            if not news.hash:  # it died while it set up
                self._shots[0] = Shot(0)

    def _diverge(self, found: Divergence) -> None:
        skips_drawing = self.settings.game.abilities.can_skip_drawing and not self.draws_all
        if self.timeline.header.drawn and skips_drawing:
            self.close()
            self.draws_all, self._shots, self._room = True, {}, self._most_bytes
            self.last, self.crash = self.timeline.last, None
            self.scout(self._scouted)
        elif self.divergence is None or found.frame < self.divergence.frame:
            self.divergence = found

    def rest(self) -> None:
        if self._replay:
            self._replay.close()
        self._replay, self._latest = None, -1

    def close(self) -> None:
        self.rest()
        if self._scout:
            self._scout.close()
        self._scout = None


def _weight(shot: Shot) -> int:
    return _SHOT_BYTES + len(shot.picture) + len(shot.state) + len(shot.recorded)
