"""The walk: breadth first, one table at a time. It reads only the sheets that may have changed."""

from typing import Any

from .facets import Members, WeakEntries
from .layout import Sharing, Turn, encode, pack_numbers
from .plan import Plan, Table
from .roster import Roster
from .set_order import SetSorter
from .sheet import Sheet
from .watches import Watches

_VALUES = bytes([Sharing.VALUES])
# Tuples are values, whose identity is no part of the state. But past this many items in a table,
# a tuple that many objects share is stored once.
_SHARED_TUPLE_ITEMS = 4096


class Walker:
    def __init__(self, plan: Plan, watches: Watches) -> None:
        self._plan, self._watches = plan, watches
        self._sets = SetSorter(plan)
        self._rosters: list[Roster] = []
        self._wiring: list[int] = []
        self._waiting: dict[Turn, list[Sheet]] = {}
        #: The result of the last walk, all in walk order.
        self.tables: list[Table] = []
        self.sheets: list[Sheet] = []
        self.parts: list[bytes] = []
        #: Whether a weak reference ever led to an object that the state does not hold.
        self.dropped_weak = False

    def walk(self, top: Sheet) -> None:
        """Goes on from a sheet that is up to date."""
        before, self.tables = self.tables, [top.table]
        self.sheets, self.parts, self._wiring = [], [b"", top.table.head, _VALUES], []
        self._write(top)
        self.sheets.clear()
        done = phase = 1
        while True:
            while done < len(self.tables):
                level, done = self.tables[done:], len(self.tables)
                self._visit(level)
            if not self._waiting:
                break
            self._take_turn(min(self._waiting), phase)
            phase += 1
        while self._rosters:
            self._rosters.pop().restart()
        self.parts[0] = encode(pack_numbers(self._wiring))
        for table in before[1:]:
            if table.met_on != self._plan.frame:
                table.admit(b"", None)
                self._outdate(table)

    def _visit(self, level: list[Table]) -> None:
        sharings = [*map(self._admit, level)]
        self._watches.poll_walked_level(level[0].level)
        frame, waiting = self._plan.frame, self._waiting
        for table, sharing in zip(level, sharings, strict=True):
            self.parts += table.head, sharing
            if sharing is not _VALUES:
                self._wiring.append(table.roster.ordinal)
            for sheet in table.sheets if table.rows else ():
                if sheet.turn:
                    waiting.setdefault(sheet.turn, []).append(sheet)
                    continue
                if not sheet.is_watched and sheet.read_on != frame:
                    sheet.read(table.objects())
                self._write(sheet)

    def _admit(self, table: Table) -> bytes:
        """Gives the table its rows, and returns how they are shared."""
        linked, table.inbox = b"".join(table.inbox or ()), None
        table.met_on = self._plan.frame
        if table.is_value and (table.kind is not tuple or self._are_few(linked)):
            sharing, is_new = _VALUES, None
        else:
            roster = table.roster
            if roster.ordinal < 0:
                roster.ordinal = len(self._rosters)
                self._rosters.append(roster)
            _, sharing, is_new, _ = roster.admit(linked)
        if table.admit(linked, is_new):
            self._outdate(table)
        return sharing

    def _are_few(self, tuples: bytes) -> bool:
        return sum(map(len, self._plan.reviver(tuples)())) < _SHARED_TUPLE_ITEMS

    def _outdate(self, table: Table) -> None:
        for sheet in table.sheets:
            sheet.read_on, sheet.changed_on = -1, self._plan.frame
            if sheet.is_watched:
                self._watches.drop(sheet)

    def _write(self, sheet: Sheet) -> None:
        sheet.at = len(self.parts)
        self.parts += sheet.head, sheet.body
        self.sheets.append(sheet)
        for table, addresses in sheet.sends:
            if table.inbox is None:
                table.inbox, table.ordinal = [addresses], len(self.tables)
                self.tables.append(table)
            else:
                table.inbox.append(addresses)
            self._wiring.append(table.ordinal)

    def _take_turn(self, turn: Turn, phase: int) -> None:
        plan, sheets = self._plan, self._waiting[turn]
        if sheets[0].needs_walk:
            waiting = [sheet for key in sorted(self._waiting) for sheet in self._waiting[key]]
            self._sets.begin(waiting, keep_sorted=turn is Turn.SETS)
        del self._waiting[turn]
        for sheet in sheets:
            if sheet.move(phase):
                sheet.read_on = -1
                if sheet.is_watched:
                    self._watches.drop(sheet)
            if not sheet.is_watched and sheet.read_on != plan.frame:
                sheet.read(self._arrange(sheet, sheet.table.objects()))
            self._write(sheet)
        self._sets.end()

    def _arrange(self, sheet: Sheet, rows: list[Any]) -> list[Any]:
        """Puts sets in order, and thins weak containers."""
        facet = sheet.facet
        if isinstance(facet, WeakEntries):
            return [facet.held(row, self._is_held) for row in rows]
        if isinstance(facet, Members):
            keep = self._is_held if facet.is_weak else None
            return [self._sets.sort(facet, row, keep) for row in rows]
        return rows

    def _is_held(self, thing: object) -> bool:
        """Whether the state holds this strongly. If not, when it dies is up to the collector."""
        reading, roster = self._plan.kind(type(thing))
        held = reading.is_value or roster.slot(thing) is not None
        if not held and not self.dropped_weak:
            self.dropped_weak = self._plan.found_opaque = True
        return held
