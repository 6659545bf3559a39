"""A sheet is one facet of one table. It keeps the bytes that it last wrote, and where it linked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from . import memory
from .errors import MAX_FIELDS, StateError
from .facets import Facet, Lane
from .layout import Turn
from .route import Route, make_route

if TYPE_CHECKING:
    from .plan import Plan, Table

_LARGE = 96  # cells, from which addresses are cheaper to compare than types and values
_ROUTES_KEPT = 64
_NO_ROUTE: Route[Table] = Route(b"", None, None, [], ())


class Sheet:
    def __init__(self, plan: Plan, table: Table, facet: Facet) -> None:
        self.plan, self.table, self.facet, self.turn = plan, table, facet, facet.turn
        #: Its order depends on all that was met before it, so only a walk can read it.
        self.needs_walk = facet.turn in (Turn.SETS, Turn.WEAK)
        #: Its two parts of the snapshot, and where the first is among the parts.
        self.head = self.body = b""
        self.at = 0
        #: The addresses of the objects that it links to: all, and table by table.
        self.links = b""
        self.sends: Sequence[tuple[Table, bytes]] = ()
        #: The frames on which it was last read and last changed.
        self.read_on = self.changed_on = -1
        self.is_watched = False
        #: For how many frames it must be quiet before it is watched, and when it last was.
        self.patience, self.watched_on = 1, 0
        #: Runs ahead of the frame while it changes too often to be worth watching.
        self.busy_until = 0
        self._place = table.level[0], table.level[1] + 1
        self._layout = self._addresses = self._type_addresses = b""
        self._types: list[type] = []
        self._route = _NO_ROUTE
        self._routes: dict[tuple[Any, ...], Route[Table]] = {}
        self._atoms: Sequence[Any] = ()

    def move(self, phase: int) -> bool:
        """Makes a deferred sheet's children the first tables of a phase. True if they were not."""
        moved = self._place != (phase, 0)
        if moved:
            self._place, self._layout = (phase, 0), b""
            self._routes.clear()
        return moved

    def refresh(self) -> bool:
        """As `read`, for a table whose rows are known to stand."""
        return self.read(self.table.objects())

    def read(self, rows: list[Any]) -> bool:
        """Brings the sheet up to date. True if it no longer links to the same objects."""
        facet, plan, before = self.facet, self.plan, self._route
        cells = facet.read(rows)
        if len(cells) >= _LARGE and memory.USABLE:
            body = self._read_large(cells, facet.layout is not self._layout or facet.picky)
            route = self._route
        else:
            types, route = [*map(type, cells)], before
            if types != self._types or facet.layout is not self._layout or facet.picky:
                route = self._mend(types, cells)
            self._atoms = atoms = cells if route.atoms is None else route.atoms(cells)
            body = plan.encode(atoms)
        self.read_on = plan.frame
        if body != self.body or route.head != self.head:
            self.head, self.body, self.changed_on = route.head, body, plan.frame
        if not (route.targets or before.targets):
            return False
        linked = cells if route.links is None else route.links(cells)
        plan.keep(linked)
        links = memory.addresses(linked)
        if links == self.links and (route is before or route.targets == before.targets):
            return False
        self.links, self.changed_on = links, plan.frame
        self.sends = [
            (table, links if share is None else memory.addresses(share(linked)))
            for table, share in route.shares
        ]
        return True

    def _read_large(self, cells: list[Any], stale: bool) -> bytes:
        addresses = memory.addresses(cells)
        # The last atoms are kept alive, so the same address is the same atom. Links are not.
        unmoved = not stale and addresses == self._addresses
        if unmoved and not self._route.targets:
            return self.body
        type_addresses = memory.type_addresses(addresses)
        if stale or type_addresses != self._type_addresses:
            self._mend([*map(type, cells)], cells)
        elif unmoved:
            return self.body
        pick = self._route.atoms
        body = self.plan.encode(atoms := cells if pick is None else pick(cells))
        self._type_addresses = type_addresses
        # To keep values that are about to be replaced would slow the game: it could not reuse them.
        is_kept = self.is_watched or body == self.body
        self._atoms, self._addresses = (atoms, addresses) if is_kept else ((), b"")
        return body

    def _mend(self, types: list[type], cells: list[Any]) -> Route[Table]:
        self._types, self._layout = types, self.facet.layout
        self._addresses = self._type_addresses = b""
        if self.facet.picky or len(cells) >= _LARGE:
            self._route = self._make_route(types, cells)
            return self._route
        key = self._layout, *types
        if key not in self._routes:
            if len(self._routes) >= _ROUTES_KEPT:
                self._routes.clear()
            self._routes[key] = self._make_route(types, cells)
        self._route = self._routes[key]
        return self._route

    def _make_route(self, types: list[type], cells: list[Any]) -> Route[Table]:
        if len(cells) > MAX_FIELDS:
            raise StateError(f"The state has more than {MAX_FIELDS:,} fields. Ignore some.")
        self.plan.mends += 1
        return make_route(self.facet, types, cells, self._target)

    def _target(self, kind: type, lane: Lane) -> Table:
        return self.plan.table(self.table, self._place, kind, lane)


class BlockSheet(Sheet):
    """A sheet that is one block of bytes. It has no links, and so needs no route."""

    _again: Callable[[], bytes | None] | None = None
    _rows = b""

    def refresh(self) -> bool:
        body = self._again() if self._again and self._rows is self.table.rows else None
        if body is None:
            return self.read(self.table.objects())
        self.read_on = self.plan.frame
        if body != self.body:
            self.body, self.changed_on = body, self.read_on
        return False

    def read(self, rows: list[Any]) -> bool:
        (body,), head = self.facet.read(rows), self.facet.layout
        self._again, self._rows = self.facet.again, self.table.rows
        self.read_on = self.plan.frame
        if body != self.body or head != self.head:
            self.head, self.body, self.changed_on = head, body, self.read_on
        return False
