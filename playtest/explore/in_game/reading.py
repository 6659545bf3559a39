"""Reads the fields of a live game, without running any of its code.

To decode a snapshot takes many frames' time, and the search needs only a few fields, often.
A capture's readers give all of an object's state, exactly. These give a bounded summary of it.
"""

import contextlib
import enum
import heapq
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count, islice
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple

from ....engine.crash import Owns
from ....engine.loading.own_files import TOOL
from ....statediff.insides import dict_getter, filled_slots, slots_of
from ....statediff.labels import literal
from ....statediff.namespaces import Namespace, Variables, is_own_class
from ....statediff.origins import disguised

#: A step is an attribute's name, a key or an index in a tuple of its own, or `EACH`.
Route = tuple[Any, ...]
#: A number or a text as it is, a collection's length, or the name of an object's class.
Value = int | float | str

#: Leads to every item of a list at once, so that a board or a swarm is one field.
EACH = "[*]"
#: Leads from a function to the variables that it closes over.
CLOSURE = "<closure>"

_MOST_ITEMS, _MOST_KEYS, _LONGEST_TEXT = 200, 64, 80
_MOST_NUMBERS = 8  # a sequence that is no longer has a field for each, as a point or a velocity
_EXTRA_DEPTH = 2  # steps, for what is less likely to be the state of play
_PLAIN_KEYS = (str, int)
_INPUT_TYPES = ("Event", "Pressed", "ScancodeWrapper", "Inputs", "Controls")
_NOTHING: Mapping[str, Any] = {}
SIDES = ("x", "y", "width", "height")


class TypeReader(NamedTuple):
    """How the objects of one type are read."""

    value: Callable[[Any], Value]
    attributes: Callable[[Any], Mapping[str, Any]] | None = None
    items: Callable[[Any], Sequence[Any] | dict[Any, Any]] | None = None
    is_library: bool = False


def label(route: Route) -> str:
    """The field's name, as reports give it."""
    steps = (
        f"[{literal(x[0])}]" if type(x) is tuple else x if x == EACH else f".{x.lstrip('.')}"
        for x in route
    )
    return "".join(steps).removeprefix(".")


class Reader:
    def __init__(self, owns: Owns) -> None:
        self._owns = owns
        self._type_readers: dict[type, TypeReader] = {}
        self._state_names: dict[type, tuple[int, list[str]]] = {}

    def type_reader(self, thing: object) -> TypeReader:
        if (found := self._type_readers.get(kind := type(thing))) is None:
            found = self._type_readers[kind] = _type_reader(kind, self._owns)
        return found

    def walk(self, state: object, budget: int) -> Iterator[tuple[Route, list[Any]]]:
        """Yields each route with what it leads to, shortest first, up to about so many things.

        It goes no further into a thing that the caller removes from that list.
        """
        order, seen = count(), set[int]()
        waiting: list[tuple[int, int, Route, list[Any]]] = [(0, next(order), (), [state])]
        held = []  # so that no id is used twice
        while waiting and budget > 0:
            depth, _, route, things = heapq.heappop(waiting)
            held.append(things)
            fresh = [x for x in things if id(x) not in seen or route[-1] == (0,)]
            seen.update(map(id, fresh))
            for step, found in self._parts(fresh, EACH in route).items():
                budget -= len(found)
                reader = self.type_reader(found[0])
                yield (*route, step), found
                if reader.attributes or reader.items:
                    is_later = reader.is_library or type(step) is not str or step.isupper()
                    later = depth + 1 + _EXTRA_DEPTH * (is_later and step != EACH)
                    heapq.heappush(waiting, (later, next(order), (*route, step), found))

    def _parts(self, things: list[Any], is_within_each: bool) -> dict[Any, list[Any]]:
        parts = defaultdict[Any, list[Any]](list)
        for thing in things:
            reader = self.type_reader(thing)
            if reader.attributes:
                attributes = reader.attributes(thing)
                for name in self._names(thing) if isinstance(thing, Namespace) else attributes:
                    if type(name) is str and name in attributes and "_Sprite__" not in name:
                        parts[name].append(attributes[name])
            if not (reader.items and (items := reader.items(thing))):
                continue
            if not isinstance(items, dict):
                is_short = len(items) <= _MOST_NUMBERS and type(items[0]) in (int, float)
                for index in range(len(items) if is_short else not is_within_each):
                    parts[index,].append(items[index])
                if not is_short:
                    parts[EACH] += items
            elif len(items) <= _MOST_KEYS and type(next(iter(items))) in _PLAIN_KEYS:
                for key, item in items.items():
                    if type(key) in _PLAIN_KEYS:
                        parts[key,].append(item)
            else:
                parts[EACH] += _each(items)
        return parts

    def _names(self, space: Namespace) -> list[str]:
        """Leaves out definitions and imported constants. Each namespace has a class of its own."""
        size, names = self._state_names.get(type(space), (-1, []))
        if size != len(space.variables):
            names = space.sort(space.variables)[0]
            self._state_names[type(space)] = len(space.variables), names
        return names

    def value(self, things: list[Any]) -> Value:
        if len(things) == 1:
            return self.type_reader(things[0]).value(things[0])
        return f"#{hash(tuple([self.type_reader(x).value(x) for x in things]))}"

    def read(self, state: object, wanted: "RouteTree") -> dict[Route, Value]:
        """Reads only these fields. One that is not there is left out."""
        found, waiting = {}, [(wanted, [state])]
        for node, things in waiting:
            if node.route:
                found[node.route] = self.value(things)
            if not node.below:
                continue
            readers = [(thing, self.type_reader(thing)) for thing in things]
            attributes = [x.attributes(thing) for thing, x in readers if x.attributes]
            items = [x.items(thing) for thing, x in readers if x.items]
            for step, below in node.below.items():
                if type(step) is tuple:
                    parts = [each[step[0]] for each in items if _has_item(each, step[0])]
                elif step == EACH:
                    parts = [item for each in items for item in _each(each)]
                else:
                    parts = [each[step] for each in attributes if step in each]
                if parts:
                    waiting.append((below, parts))
        return found


class RouteTree:
    """A set of routes, as a tree."""

    def __init__(self, routes: Iterable[Route] = ()) -> None:
        self.route: Route = ()
        self.below: dict[Any, RouteTree] = {}
        for route in routes:
            node = self
            for step in route:
                node = node.below.get(step) or node.below.setdefault(step, RouteTree())
            node.route = route


def _each(items: Sequence[Any] | dict[Any, Any]) -> Iterable[Any]:
    return islice(dict.values(items), _MOST_ITEMS) if isinstance(items, dict) else items


def _has_item(items: Sequence[Any] | dict[Any, Any], key: Any) -> bool:
    return key in items if isinstance(items, dict) else type(key) is int and 0 <= key < len(items)


def _number(value: Any) -> Value:
    return float(value) if abs(value) < 1e300 else "not finite"


def _members(members: Any) -> list[Any]:
    """A set of objects has no order that two processes share."""
    found = [*islice(members, _MOST_ITEMS)]
    return sorted(filter(None, map(literal, found)))


def _array_items(array: Any) -> Sequence[Any]:
    is_small = array.size <= 16 * _MOST_ITEMS and array.dtype.kind in "biuf"
    return array.ravel().tolist() if is_small else ()


def _type_reader(kind: type, owns: Owns) -> TypeReader:
    name, package = kind.__name__, str(kind.__module__).partition(".")[0]
    bases = {f"{str(x.__module__).partition('.')[0]}.{x.__name__}": x for x in kind.__mro__}
    named = TypeReader(lambda _: name)
    if issubclass(kind, enum.Enum):
        return TypeReader(lambda member: str(member._name_))
    if kind is FunctionType:
        return TypeReader(lambda function: function.__name__, partial(_function_parts, owns))
    if issubclass(kind, Namespace):
        return named._replace(attributes=lambda space: space.variables)
    if issubclass(kind, Variables):
        return named._replace(attributes=lambda variables: variables)
    if (name in _INPUT_TYPES and not is_own_class(kind, owns)) or kind in disguised:
        return named
    if issubclass(kind, tuple) and (names := getattr(kind, "_fields", None)):
        return named._replace(attributes=lambda x: dict(zip(names, x, strict=False)))
    own = _attributes(kind)
    if (known := next((x for x in bases if x in _TYPE_READERS), None)) is not None:
        reader = _TYPE_READERS[known](bases[known], named)
        if (read := reader.attributes) and own and read is not _sprite:
            return reader._replace(attributes=lambda x: {**_public(own(x)), **read(x)})
        return reader._replace(attributes=read or own) if is_own_class(kind, owns) else reader
    if is_own_class(kind, owns) or kind is SimpleNamespace:
        return named._replace(attributes=own)
    is_plumbing = package in sys.stdlib_module_names or package == TOOL
    return named if is_plumbing else named._replace(attributes=own, is_library=True)


def closure_of(function: Any) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # it has no value yet
            found[name] = cell.cell_contents
    return found


def _function_parts(owns: Owns, function: Any) -> Mapping[str, Any]:
    is_own = function.__closure__ and owns(function.__code__.co_filename)
    return {f"{CLOSURE}.{k}": v for k, v in closure_of(function).items()} if is_own else _NOTHING


def _attributes(kind: type) -> Callable[[Any], Mapping[str, Any]] | None:
    slots, in_dict = slots_of(kind), dict_getter(kind) if kind.__dictoffset__ else None
    if not slots:
        return in_dict
    return lambda thing: {**filled_slots(slots, thing), **(in_dict(thing) if in_dict else _NOTHING)}


def _public(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out a library's bookkeeping, such as the dict behind a group."""
    return {k: v for k, v in attributes.items() if k[:1] != "_" and "sprite" not in k}


def _numbers(names: Sequence[str]) -> Callable[[Any, TypeReader], TypeReader]:
    return lambda base, named: named._replace(
        attributes=lambda x: dict(zip(names, base.__getitem__(x, slice(None)), strict=False))
    )


def _properties(*names: str) -> Callable[[Any, TypeReader], TypeReader]:
    def read(base: Any, thing: Any) -> dict[str, Any]:
        return {name: getattr(base, name).fget(thing) for name in names}

    return lambda base, named: named._replace(attributes=lambda thing: read(base, thing))


def _sequence(base: Any, _: TypeReader) -> TypeReader:
    return TypeReader(base.__len__, items=lambda x: [*islice(base.__iter__(x), _MOST_ITEMS)])


def _group(base: Any, named: TypeReader) -> TypeReader:
    def sprites(group: Any) -> dict[str, Any]:
        single = vars(group).get("_GroupSingle__sprite")
        return {"sprites()": [single] if single else [*vars(group).get("spritedict", ())]}

    return named._replace(attributes=sprites)


def _sprite(sprite: Any) -> dict[str, Any]:
    """pygame-ce keeps the rect behind a property."""
    own: dict[str, Any] = vars(sprite)
    return own | {"rect": own["_Sprite__rect"]} if "_Sprite__rect" in own else own


def _leaf(value: Callable[[Any], Value]) -> Callable[[Any, TypeReader], TypeReader]:
    return lambda *_: TypeReader(value)


#: By a base class's package and name. Each takes that class, and the reader that only names a type.
_TYPE_READERS: dict[str, Callable[[Any, TypeReader], TypeReader]] = {
    "builtins.bool": _leaf(str),
    "builtins.int": _leaf(lambda number: int.__int__(number) if abs(number) < 2**63 else "huge"),
    "builtins.float": _leaf(_number),
    "builtins.str": _leaf(lambda text: str.__str__(text)[:_LONGEST_TEXT]),
    "builtins.type": _leaf(lambda kind: kind.__name__),
    "builtins.method": _leaf(lambda method: getattr(method, "__name__", "")),
    **dict.fromkeys(("builtins.list", "builtins.tuple", "collections.deque"), _sequence),
    "builtins.dict": lambda *_: TypeReader(dict.__len__, items=lambda entries: entries),
    **dict.fromkeys(
        ("builtins.set", "builtins.frozenset"),
        lambda base, _: TypeReader(base.__len__, items=lambda x: _members(base.__iter__(x))),
    ),
    "numpy.ndarray": lambda _, named: named._replace(items=_array_items),
    "numpy.integer": _leaf(int),
    "numpy.floating": _leaf(_number),
    **dict.fromkeys(("numpy.bool", "numpy.bool_"), _leaf(str)),
    **dict.fromkeys(("pygame.Rect", "pygame.FRect"), _numbers(SIDES)),
    **dict.fromkeys(("pygame.Vector2", "pygame.Vector3"), _numbers("xyz")),
    "pygame.AbstractGroup": _group,
    "pygame.Sprite": lambda _, named: named._replace(attributes=_sprite),
    "pymunk.Body": _properties("position", "velocity", "angle"),
    "pymunk.Space": lambda _, named: named._replace(attributes=lambda x: {"bodies": [*x._bodies]}),
    "pymunk.Shape": lambda _, named: named._replace(attributes=lambda x: {"body": x._body}),
}
