"""A part reads one side of an object, such as its attributes or its items, as one row.

`read` says what a row is. `native` tells the compiled walker where it can find the same row
without calling `read`, and `watch` what it must compare to know that the row has not changed.
No part runs a property or `__getattr__` of the game's, or keeps one of its objects.
"""

from __future__ import annotations

import copy
import enum
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, compress
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from ..graph import Form, Role, Turn
from ..ignore import ANY_ITEM, Scope
from ..insides import filled_slots, own_dict
from ..labels import attribute_label, is_bare_key, literal

if TYPE_CHECKING:
    from .readings import Layout, Reading

#: A layout and the cells or bytes. If cells differ in scope, each one's scope follows.
Row = tuple["Layout", Any] | tuple["Layout", Any, list[Scope]]
#: Yields all that a row is read from: each an `Attribute`, some `Memory`, or an object, whose own
#: memory, attributes and contents count. An earlier one must point to each object and `Memory`.
Watch = Callable[[Any], Iterable[Any]]

_KNOWN_NAMES_KEPT = 1024


class Native(enum.IntEnum):
    """In the order of `How` in walker.h."""

    CALL, CONSTANT, ATTRIBUTES, SLOTS, KEYS_AS_NAMES, ITEMS, ENTRIES, MEMBERS, NUMBERS, BUFFER = (
        range(10)
    )


class Attribute(NamedTuple):
    """One attribute of the object that a row is for."""

    name: str


class Memory(NamedTuple):
    address: int
    offset: int
    size: int


def only_itself(thing: object) -> Iterable[Any]:
    """A `Watch`."""
    return (thing,)


class Part:
    """A reader holds it unbound. `bound` fits a copy to one type in one place of the world."""

    turn, native = Turn.NOW, Native.CALL
    watch: Watch | None = None
    #: Whether the walker must put its cells in order, and whether they are a body's motion.
    is_set = is_motion = False
    reading: Reading
    layout: Layout

    def bound(self, reading: Reading) -> Self:
        part = copy.copy(self)
        part.reading = reading
        part._prepare(reading.scope)
        return part

    def _prepare(self, scope: Scope) -> None:
        pass

    def read(self, thing: Any) -> Row:
        raise NotImplementedError

    def failed(self, error: Exception) -> Row:
        """Returns the row for an object that `read` could not read."""
        self.reading.raise_unless_from_reader(error)
        what = f"(reading it raised {type(error).__name__})"
        return self.reading.layout(Form.OPAQUE, what=what), ()


class Opaque(Part):
    """Stands for what cannot be compared, so that it can be listed."""

    native = Native.CONSTANT

    def __init__(self, what: str = "") -> None:
        self._what = what

    def _prepare(self, scope: Scope) -> None:
        self.layout = self.reading.layout(Form.OPAQUE, what=self._what)

    def read(self, thing: Any) -> Row:
        return self.layout, ()


class Fields(Part):
    """The same few values from every object. With the label "", the value of the object itself."""

    def __init__(
        self,
        labels: Sequence[str],
        values: Callable[[Any], Sequence[Any]],
        role: Role = Role.PLAIN,
        watch: Watch | None = None,
    ) -> None:
        self._labels, self._values, self._role, self.watch = labels, values, role, watch

    def _prepare(self, scope: Scope) -> None:
        self.layout = self.reading.fields(self._labels, self._role)

    def read(self, thing: Any) -> Row:
        return self.layout, self._values(thing)


class Constants(Fields):
    """Values that are the same for every object of the type."""

    native = Native.CONSTANT

    def __init__(self, values: Mapping[str, object]) -> None:
        super().__init__([*values], lambda _: (*values.values(),))


class Named(Part):
    """The values of the mapping that `mapping` gives. `label` may give None to leave a key out."""

    def __init__(
        self,
        mapping: Callable[[Any], Mapping[Any, Any]],
        label: Callable[[Any], str | None] = str,
        watch: Watch | None = None,
        turn: Turn = Turn.NOW,
    ) -> None:
        self._mapping, self._label, self.watch, self.turn = mapping, label, watch, turn

    def _prepare(self, scope: Scope) -> None:
        self._known: dict[tuple[Any, ...], tuple[Layout, bytes]] = {}

    def lay_out(self, names: tuple[Any, ...]) -> tuple[Layout, bytes]:
        """Returns the layout for these names, and for each a byte that says whether it is kept."""
        if names not in self._known:
            if len(self._known) >= _KNOWN_NAMES_KEPT:
                self._known.clear()
            labels: list[Any] = [*map(self._label, names)]
            kept = bytes(x is not None and not self.reading.scope.step(x).ignored for x in labels)
            self._known[names] = self.reading.fields([*compress(labels, kept)]), kept
        return self._known[names]

    def read(self, thing: Any) -> Row:
        found: dict[Any, Any] = dict.copy(self._mapping(thing))  # type: ignore[arg-type]
        layout, kept = self.lay_out((*found,))
        return layout, [*compress(found.values(), kept)]


class KeysAsNames(Named):
    native = Native.KEYS_AS_NAMES

    def __init__(self, turn: Turn = Turn.NOW) -> None:
        super().__init__(lambda found: dict(dict.items(found)), turn=turn)


def _relabelled(relabel: Mapping[str, str | None]) -> Callable[[Any], str | None]:
    def label(name: Any) -> str | None:
        name = str.__str__(name) if issubclass(type(name), str) else name
        return relabel[name] if name in relabel else attribute_label(name)

    return label


class Attributes(Named):
    native = Native.ATTRIBUTES

    def __init__(self, relabel: Mapping[str, str | None]) -> None:
        super().__init__(own_dict, _relabelled(relabel))


class Slots(Named):
    """What these member descriptors give."""

    native = Native.SLOTS

    def __init__(self, slots: Mapping[str, Any], relabel: Mapping[str, str | None]) -> None:
        super().__init__(lambda thing: filled_slots(slots, thing), _relabelled(relabel))
        self.slots = (*slots.items(),)


class Items(Part):
    """The items that `contents` gives or, with no `contents`, those of a list or a tuple.

    `labels` name the items of a named tuple.
    """

    form = Form.ITEMS

    def __init__(
        self,
        contents: Callable[[Any], Iterable[Any]] | None = None,
        prefix: str = "",
        watch: Watch | None = None,
        turn: Turn = Turn.NOW,
        labels: Sequence[str] = (),
    ) -> None:
        self._contents, self._prefix, self.watch, self.turn = contents, prefix, watch, turn
        self.labels = labels

    def _prepare(self, scope: Scope) -> None:
        self._scope = scope = scope.step(self._prefix)
        self.layout = self.reading.layout(
            self.form, self._scopes(scope), prefix=self._prefix, labels=self.labels
        )
        #: Whether `read` must look at each item to tell if it is ignored.
        self.ignores_some_items = scope.picky and not self.labels
        if self._contents is None:
            self._contents, native = self._built_in()
            self.native, self.watch = (
                Native.CALL if self.ignores_some_items else native,
                only_itself,
            )
        if scope.ignored:
            self._contents, self.native = lambda _: (), Native.CONSTANT

    def _scopes(self, scope: Scope) -> list[Scope]:
        return [*map(scope.step, self.labels or [ANY_ITEM])]

    def _built_in(self) -> tuple[Callable[[Any], Iterable[Any]], Native]:
        return list.copy if issubclass(self.reading.kind, list) else tuple.__iter__, Native.ITEMS

    def read(self, thing: Any) -> Row:
        cells = [*self._contents(thing)]  # type: ignore[misc]
        if self.ignores_some_items:
            return self.layout, cells, [self._scope.step(f"[{n}]") for n in range(len(cells))]
        return self.layout, cells


class Entries(Items):
    """Each key and then its value. `contents` gives the pairs, or else the object is a dict."""

    form = Form.ENTRIES

    def _scopes(self, scope: Scope) -> list[Scope]:
        return [scope.step(".keys()").step(ANY_ITEM), scope.step(ANY_ITEM)]

    def _prepare(self, scope: Scope) -> None:
        super()._prepare(scope)
        if self.layout.scopes[1].ignored:
            self._contents, self.native = lambda _: (), Native.CONSTANT

    def _built_in(self) -> tuple[Callable[[Any], Iterable[Any]], Native]:
        return dict.items, Native.ENTRIES

    def read(self, thing: Any) -> Row:
        pairs = [*self._contents(thing)]  # type: ignore[misc]
        if self.turn is Turn.WEAK:
            pairs = [pair for pair, weak in pairs if self.reading.is_held(weak)]
        if not self.ignores_some_items:
            return self.layout, [*chain.from_iterable(pairs)]
        cells, scopes = list[Any](), list[Scope]()
        for key, value in pairs:
            is_bare = is_bare_key(key, self._scope.root)
            scope = self._scope.step(f".{key}" if is_bare else f"[{literal(key)}]")
            if not scope.ignored:
                cells += key, value
                scopes += self.layout.scopes[0], scope
        return self.layout, cells, scopes


class Members(Items):
    """In any order. With no `contents`, the object is a set or a frozenset."""

    form, is_set = Form.MEMBERS, True

    def __init__(
        self,
        contents: Callable[[Any], Iterable[Any]] | None = None,
        prefix: str = "",
        watch: Watch | None = None,
        turn: Turn = Turn.SETS,
    ) -> None:
        super().__init__(contents, prefix, watch, turn)

    def _built_in(self) -> tuple[Callable[[Any], Iterable[Any]], Native]:
        base = set if issubclass(self.reading.kind, set) else frozenset
        return base.__iter__, Native.MEMBERS

    def read(self, thing: Any) -> Row:
        cells = [*self._contents(thing)]  # type: ignore[misc]
        if self.turn is Turn.WEAK:
            cells = [*filter(self.reading.is_held, cells)]
        if self.ignores_some_items:
            cells = [x for x in cells if not self._scope.step(f"[{literal(x)}]").ignored]
        return self.layout, cells


class Copy(enum.IntEnum):
    """How a number is taken from memory. In the order of `Copy` in walker.h."""

    BYTES = 0
    NONZERO = 1  # a bool, from so many bytes
    PLUS_ZERO = 2  # a double, with -0.0 made 0.0
    BODY_TYPE = 3  # from Chipmunk's idle time; the size is the offset of the mass


class Number(NamedTuple):
    label: str
    #: One of `NUMBER_CODES`.
    code: str = "d"
    role: Role = Role.PLAIN
    #: Where it is in memory: its offset, how it is copied, and its size there.
    source: tuple[int, Copy, int] | None = None


class Numbers(Part):
    """Numbers that live in C, in the object or behind a `handle`.

    That is an attribute's name, or "" for the object itself, and the offset of a pointer in it.
    The compiled walker reads their memory only if that gives what `values` does for `samples`.
    """

    def __init__(
        self,
        numbers: Sequence[Number],
        values: Callable[[Any], Iterable[Any]],
        samples: Callable[[], Sequence[Any]] = tuple,
        handle: tuple[str, int] | None = None,
    ) -> None:
        self._numbers, self._values, self.samples, self.handle = numbers, values, samples, handle
        self.is_motion = numbers[0].role is Role.VELOCITY

    def _prepare(self, scope: Scope) -> None:
        self._kept = [not scope.step(number.label).ignored for number in self._numbers]
        kept = [*compress(self._numbers, self._kept)]
        self._pack = struct.Struct("<" + "".join(number.code for number in kept)).pack
        self.layout = self.reading.layout(Form.PACKED, numbers=[number[:3] for number in kept])
        self.sources = tuple(number.source for number in kept)
        self.native = Native.CALL if None in self.sources else Native.NUMBERS

    def read(self, thing: Any) -> Row:
        return self.layout, self._pack(*compress(self._values(thing), self._kept))


class Bytes(Part):
    def __init__(
        self, contents: Callable[[Any], bytes], watch: Watch | None, form: Form = Form.BYTES
    ) -> None:
        self._contents, self.watch, self._form = contents, watch, form

    def _prepare(self, scope: Scope) -> None:
        self.layout = self.reading.layout(self._form)

    def read(self, thing: Any) -> Row:
        return self.layout, self._contents(thing)


class Buffer(Part):
    """What the buffer protocol shows. `otherwise` reads an object that shows no plain numbers."""

    native = Native.BUFFER

    def __init__(self, otherwise: Callable[[Any], dict[str, Any]] | None = None) -> None:
        self._otherwise = Named(otherwise) if otherwise else Opaque()

    def _prepare(self, scope: Scope) -> None:
        self._otherwise = self._otherwise.bound(self.reading)

    def lay_out(self, code: str, item_size: int, shape: tuple[int, ...]) -> Layout | None:
        """The first axis follows from the row's size, so that a growing array has one layout."""
        if (dtype := _dtype(code, item_size)) is None:
            return None
        return self.reading.layout(Form.ARRAY, dtype=dtype, shape=_any_length(shape))

    def read(self, thing: Any) -> Row:
        try:
            with memoryview(thing) as view:
                if layout := self.lay_out(view.format, view.itemsize, view.shape or ()):
                    return layout, view.tobytes()
        except (ValueError, TypeError, BufferError):  # it is closed, or its items have no format
            pass
        return self._otherwise.read(thing)


def _any_length(shape: tuple[int, ...]) -> list[int | None]:
    return [None, *shape[1:]] if shape and all(shape[1:]) else [*shape]


_KINDS = {"?": "b", "c": "S", "s": "S", "w": "U", "u": "U", "Zf": "c", "Zd": "c"}
_KINDS |= {
    code: kind for codes, kind in (("bhilqn", "i"), ("BHILQN", "u"), ("efd", "f")) for code in codes
}


def _dtype(code: str, item_size: int) -> str | None:
    """numpy's name for a struct code, which unlike the code is the same on every platform."""
    kind = _KINDS.get(code.lstrip("@=<>!0123456789"))
    if kind is None or not item_size or (kind == "U" and item_size % 4):
        return None
    return f"{'>' if code[0] in '>!' else '<'}{kind}{item_size // 4 if kind == 'U' else item_size}"
