"""Takes snapshots of one world, frame after frame, doing only as much as has changed.

A quiet sheet is watched, and costs next to nothing. A busy one is read, and its bytes replace the
last frame's. Only when a link changes is there a walk, and that reads only the tables whose rows
are other than they were.
"""

import _thread
import gc
import math
import struct
import sys
import threading
from collections.abc import Iterable, Mapping

from . import memory
from .ignore import Patterns
from .layout import ATOMS
from .plan import Plan, Table
from .readers.namespaces import Variables
from .sheet import Sheet
from .snapshots import Series, Snapshot
from .walk import Walker
from .watches import Level, Watches

_SPARE_TABLES = 2000
# Each has a thread that touches nothing of the game's. The second is pytest-xdist's.
_HARMLESS = (__name__.partition(".")[0], "execnet")


def _other_threads_are_harmless() -> bool:
    for thread, frame in sys._current_frames().items():
        while frame.f_back:
            frame = frame.f_back
        package = str(frame.f_globals.get("__package__")).partition(".")[0]
        if package not in _HARMLESS and thread != _thread.get_ident():
            return False
    return True


class Capture:
    """`extras` are further named objects to compare.

    `places` are folders, each with what is to stand for it in the world's paths.
    """

    def __init__(
        self,
        *,
        ignore: Iterable[str] = (),
        extras: Mapping[str, object] | None = None,
        places: Mapping[str, str] | None = None,
    ) -> None:
        self.patterns = Patterns(ignore)
        self._extras = {f".{name}": value for name, value in (extras or {}).items()}
        self._places = places or {}
        self._threads, self._is_alone = 0, True
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.plan = Plan(self._places)
        self._watches = Watches(self.plan)
        self.walker = Walker(self.plan, self._watches)
        self._top = Table(self.plan, Variables, self.patterns.root, (0, 0)).sheets[0]
        self._state: tuple[int, type] | None = None
        self._steps: list[Sheet | Level] = []
        self._motion: list[Sheet] = []
        self._series = Series([])

    def __call__(self, state: object) -> Snapshot:
        if len(self.plan.tables) > 2 * len(self.walker.tables) + _SPARE_TABLES:
            self._start_afresh()
        # A collection in mid-capture would run the game's finalizers, and free what is being read.
        collecting = gc.isenabled()
        gc.disable()
        try:
            self._update(state)
        except BaseException:
            self._start_afresh()
            raise
        finally:
            self.plan.let_go()
            if collecting:
                gc.enable()
        return self._series.snapshot()

    def bodies_are_finite(self) -> bool:
        """Whether no body had a NaN or an infinity in its motion at the last snapshot."""
        for sheet in self._motion:
            # Only a float whose top byte is one of these two can have the largest exponent.
            tops = sheet.body[7::8]
            if 0x7F in tops or 0xFF in tops:
                numbers = struct.unpack(f"<{len(tops)}d", sheet.body)
                if not all(map(math.isfinite, numbers)):
                    return False
        return True

    def hash_without_events(self, last: Snapshot) -> int:
        """A rough hash of the last snapshot, less the input events that a game keeps a while."""
        if not self.plan.has_met_events:
            return last.hash
        sheets = self.walker.sheets
        return hash((*(sheet.body for sheet in sheets if not sheet.table.is_event),))

    def found_opaque(self) -> bool:
        """Whether something new that cannot be compared was met since this was last asked."""
        found, self.plan.found_opaque = self.plan.found_opaque, False
        return found

    def _update(self, state: object) -> None:
        watches = self._watches
        self.plan.frame += 1
        # Another thread could free an object between the proof that it is there and its reading.
        # `threading` does not count those that `_thread` started.
        if _thread._count() != self._threads:
            self._threads, self._is_alone = _thread._count(), _other_threads_are_harmless()
        is_watching = memory.USABLE and self._is_alone and threading.active_count() == 1
        if not is_watching:
            watches.drop_all()
        links_stand = watches.poll_first()
        if not is_watching or self._state != (id(state), type(state)):
            # A plain value can give its address to another, so only an object is taken on trust.
            self._state = None if type(state) in ATOMS else (id(state), type(state))
            self._top.read([Variables({"": state, **self._extras})])
            self._walk(is_watching)
        elif not (links_stand and self._follow_plan()):
            self._walk(is_watching)

    def _new_steps(self) -> list[Sheet | Level]:
        """The busy sheets and the levels to poll, in an order in which each one's rows are sure."""
        self._watches.has_changed, self._steps = False, []
        levels = {level for level, watch in self._watches.levels.items() if watch}
        for sheet in self.walker.sheets:
            if sheet.table.level in levels:
                levels.remove(sheet.table.level)
                self._steps.append(sheet.table.level)
            if not sheet.is_watched:
                self._steps.append(sheet)
        return self._steps

    def _follow_plan(self) -> bool:
        """False as soon as a link may have moved."""
        put, frame = self._series.put, self.plan.frame
        for step in self._new_steps() if self._watches.has_changed else self._steps:
            if isinstance(step, tuple):
                if not self._watches.poll_level(step):
                    return False
            elif step.needs_walk or step.refresh():
                return False
            elif step.changed_on == frame:
                put(step.at, step.head, step.body)
            elif frame - step.changed_on >= step.patience:
                self._watches.add(step)
        for sheet in self._watches.caught_up:
            put(sheet.at, sheet.head, sheet.body)
        return True

    def _walk(self, is_watching: bool) -> None:
        self.walker.walk(self._top)
        self._series = Series(self.walker.parts)
        self._watches.has_changed = True
        self._motion = [sheet for sheet in self.walker.sheets if sheet.facet.is_motion]
        if is_watching:
            for sheet in self.walker.sheets:
                if not sheet.is_watched and self.plan.frame - sheet.changed_on >= sheet.patience:
                    self._watches.add(sheet)
