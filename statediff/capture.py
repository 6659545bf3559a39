"""Takes snapshots of one world, frame after frame, doing only as much as has changed.

A quiet sheet is watched, and costs next to nothing. A busy one is read, and its bytes replace the
last frame's. Only when a link changes is there a walk, and that reads only the tables whose rows
are other than they were.
"""

import gc
import threading
from collections.abc import Iterable, Mapping

import numpy as np

from . import memory
from .ignore import Patterns
from .packed import Packed
from .plan import Plan, Table
from .readers import World
from .sheet import Sheet
from .snapshots import Snapshot
from .walk import SORTED_TURNS, Walker
from .watch import Watch

_SPARE_TABLES = 2000
_REVIEW_EVERY = 4  # frames
_MOST_PATIENCE = 256  # frames


class Capture:
    """`extras` are further named objects to compare. `folder` is cut from the paths in the world."""

    def __init__(
        self,
        *,
        ignore: Iterable[str] = (),
        extras: Mapping[str, object] | None = None,
        folder: str | None = None,
    ) -> None:
        self.patterns = Patterns(ignore)
        self._extras = {f".{name}": value for name, value in (extras or {}).items()}
        self._folder = folder
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.plan = Plan(self._folder)
        self.walker = Walker(self.plan, self._unwatch)
        self._top = Table(self.plan, World, self.patterns.root, 0, 0).sheets[0]
        self._state: tuple[int, type] | None = None
        self._watch: Watch[Sheet] = Watch()
        self._busy: list[Sheet] | None = []
        self._motion: list[Sheet] = []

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
        return Snapshot.of(self.walker.parts.copy())

    def bodies_are_finite(self) -> bool:
        """Whether no body had a NaN or an infinity in its motion at the last snapshot."""
        frame = self.plan.frame
        moved = b"".join([sheet.body for sheet in self._motion if sheet.changed_on == frame])
        return not moved or b"\0" not in np.isfinite(np.frombuffer(moved, "<f8")).tobytes()

    def found_opaque(self) -> bool:
        """Whether something new that cannot be compared was met since this was last asked."""
        found, self.plan.found_opaque = self.plan.found_opaque, False
        return found

    def _update(self, state: object) -> None:
        self.plan.frame += 1
        # Another thread could free an object between the proof that it is there and its reading.
        watching = memory.USABLE and threading.active_count() == 1
        for sheet in self._watch.poll() if watching else self._watch.drop_all():
            sheet.is_watched, sheet.changed_on, self._busy = False, self.plan.frame, None
            sheet.patience = min(2 * sheet.patience, _MOST_PATIENCE)
        # A plain value can give its address to another, so only a link may be taken on trust.
        is_same = watching and self._state == (id(state), type(state))
        if not (is_same and self._top.links.startswith(memory.addresses([state]))):
            self._state = id(state), type(state)
            self._top.read([World({"": state, **self._extras})])
            self._walk()
        elif not self._read_busy():
            self._walk()
        if watching and self.plan.frame % _REVIEW_EVERY == 0:
            self._review()

    def _busy_sheets(self) -> list[Sheet]:
        if self._busy is None:
            self._busy = [sheet for sheet in self.walker.sheets if not sheet.is_watched]
        return self._busy

    def _read_busy(self) -> bool:
        """Reads in walk order, so each sheet's rows are known to be there. False if a link moved."""
        parts, objects = self.walker.parts, self.plan.objects
        for sheet in self._busy_sheets():
            if sheet.turn in SORTED_TURNS or sheet.read(objects(sheet.table.rows)):
                return False
            parts[sheet.at] = sheet.head
            parts[sheet.at + 1] = sheet.body
        return True

    def _walk(self) -> None:
        self.walker.walk(self._top)
        self._busy = None
        self._motion = [
            s for s in self.walker.sheets if type(s.facet) is Packed and s.facet.is_motion
        ]

    def _unwatch(self, sheet: Sheet) -> None:
        self._watch.drop(sheet)
        sheet.is_watched = False

    def _review(self) -> None:
        """Hands the sheets that have been quiet for long enough to the watch."""
        frame = self.plan.frame
        for sheet in self._busy_sheets():
            if frame - sheet.changed_on < sheet.patience:
                continue
            sources = sheet.facet.sources(self.plan.objects(sheet.table.rows), self._is_inert)
            if sources is None:
                sheet.changed_on, sheet.patience = frame, _MOST_PATIENCE
            else:
                self._watch.add(sheet, sources, sheet.links)
                sheet.is_watched, self._busy = True, None

    def _is_inert(self, things: list[object]) -> bool:
        """Whether nobody could tell if these were kept alive, now or after any later change."""
        for _ in range(4):
            kinds = set(map(type, things))
            if not all(self.plan.kind(kind)[0].is_inert for kind in kinds):
                return False
            nested = {kind for kind in kinds if issubclass(kind, tuple | frozenset)}
            if not nested:
                return True
            things = gc.get_referents(*(thing for thing in things if type(thing) in nested))
        return False
