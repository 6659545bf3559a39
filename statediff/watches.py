"""All of a plan's watches, and which sheet is in which."""

from collections import defaultdict

from .plan import Plan
from .sheet import Sheet
from .watch import Watch

Level = tuple[int, int]

# In frames. To start and end a watch costs about as much as this many readings of its sheet.
_PAYS_AFTER = 24
_MOST_PATIENCE = 32
_RETRY = 256
# And a change found by a watch costs this many, so a sheet that changes more often is read instead.
_CATCH_UP_COST = 3


class Watches:
    """One for the sheets whose rows are known to live, which is polled before anything is read.

    Nothing tells when a list, dict or tuple dies, so theirs are in a watch for their level of the
    walk, which is polled once the links to that level are known to stand.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._first: Watch[Sheet] = Watch()
        self.levels: defaultdict[Level, Watch[Sheet]] = defaultdict(Watch)
        self._polled_on: dict[Level, int] = {}
        #: Set whenever a sheet comes or goes.
        self.has_changed = False
        #: The watched sheets that were read on this frame.
        self.caught_up: list[Sheet] = []

    def add(self, sheet: Sheet) -> None:
        """Watches a sheet that is up to date, if it can be."""
        sources = sheet.facet.sources(sheet.table.objects())
        watch = self._first
        if sources and sources.is_borrowed:
            watch = self.levels[sheet.table.level]
        if sources and watch.add(sheet, sources, sheet.links):
            sheet.watched_on = self._plan.frame
            sheet.is_watched = self.has_changed = True
        else:
            sheet.changed_on = self._plan.frame + _RETRY

    def drop(self, sheet: Sheet) -> None:
        if not self._first.drop(sheet):
            self.levels[sheet.table.level].drop(sheet)
        self._release([sheet])

    def drop_all(self) -> None:
        for watch in (self._first, *self.levels.values()):
            self._release(watch.drop_all())
        self.levels.clear()

    def poll_first(self) -> bool:
        """False if a link may have moved."""
        self.caught_up.clear()
        changed = self._first.poll()
        return self._catch_up(changed) if changed else True

    def poll_level(self, level: Level) -> bool:
        """False if a link may have moved, or a sheet of this level is no longer watched."""
        self._polled_on[level] = self._plan.frame
        changed = self.levels[level].poll()
        return not changed or (self._catch_up(changed) and all(s.is_watched for s in changed))

    def _catch_up(self, changed: dict[Sheet, bool]) -> bool:
        """Reads the sheets still watched. The poll has just shown their rows to be there."""
        frame, links_stand = self._plan.frame, True
        for sheet, is_watched in changed.items():
            if not is_watched:
                self._release([sheet])
                continue
            if sheet.needs_walk or sheet.read(sheet.table.objects()):
                links_stand = False
                self.drop(sheet)
                continue
            self.caught_up.append(sheet)
            sheet.busy_until = max(sheet.busy_until, frame) + _CATCH_UP_COST
            if sheet.busy_until > frame + _MOST_PATIENCE:
                self.drop(sheet)
                sheet.patience = _MOST_PATIENCE
        return links_stand

    def poll_walked_level(self, level: Level) -> None:
        """As `poll_level`, in a walk, which may no longer meet some of the level's tables."""
        frame = self._plan.frame
        if level in self.levels and self._polled_on.get(level) != frame:
            for sheet in [sheet for sheet in self.levels[level] if sheet.table.met_on != frame]:
                self.drop(sheet)
            self.poll_level(level)

    def _release(self, sheets: list[Sheet]) -> None:
        for sheet in sheets:
            sheet.is_watched, sheet.changed_on = False, self._plan.frame
            has_paid = sheet.changed_on - sheet.watched_on >= _PAYS_AFTER
            sheet.patience = 1 if has_paid else min(4 * sheet.patience, _MOST_PATIENCE)
            self.has_changed = True
