"""Reads bodies and shapes straight from Chipmunk's structs, thirty times sooner than properties.

Each shortcut is first held against the properties, on objects made for the purpose. Where they
disagree, as they would in a version with other structs, it is not offered.
"""

import math
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pymunk

from .. import memory
from ..ignore import Patterns
from ..layout import pack_numbers
from ..memory import Words
from ..packed import Block, Packed, Points, Shortcut
from ..sources import Sources

# Word offsets in Chipmunk's structs, in the order of the blocks in pymunk_types.py.
_MOTION = (10, 11, 15, 21, 22, 14)
_BODY = (2, 4, 6, 7, 12, 13, 16, 33, 31)  # the last two are the idle time and the sleeping root
_SHAPE = (12, 3, 13, 14, 15, 16, 18, 19, 20)
_SHAPE_BODY = 2
_GEOMETRY = {pymunk.Circle: (24, 25, 28), pymunk.Segment: (24, 25, 26, 27, 36), pymunk.Poly: (24,)}
_PLANES = (25, 26)  # a polygon's count, and its planes: first as placed, then as defined
_PLANE_WORDS = 4
_SPACE = range(9)
_JOINT_SETTINGS, _JOINT_WORDS = range(6, 10), 13  # each kind's own settings follow
_INFINITY = np.array(math.inf).view(np.int64).item()
# Adding -0.0 changes nothing, and adding 0.0 makes every zero positive, as the plain reader does.
_ZEROS = np.array([-0.0, -0.0, -0.0, 0.0, 0.0, -0.0])


class _Directory(dict[int, int]):
    """Where the struct of each live object is. It holds none, and learns of their deaths."""

    def __init__(self) -> None:
        self._watchers: dict[int, tuple[Any, ...]] = {}
        self.deaths = 0

    def find(self, rows: list[Any], handle: str) -> Words:
        ids = [*map(id, rows)]
        starts = [*map(self.get, ids)]
        if None in starts:
            starts = [
                start or self._enter(row, handle) for start, row in zip(starts, rows, strict=True)
            ]
        return np.array(starts, np.int64)[:, None]

    def _enter(self, row: Any, handle: str) -> int:
        from pymunk._chipmunk_cffi import ffi

        key, struct = id(row), vars(row)[handle]

        def forget(_: Any) -> None:
            self.deaths += 1
            self.pop(key, None)
            self._watchers.pop(key, None)

        # The struct is watched too: calling `__init__` again frees it and keeps the object.
        self._watchers[key] = weakref.ref(row, forget), weakref.ref(struct, forget)
        self[key] = memory.index_of(int(ffi.cast("uintptr_t", struct)))
        return self[key]


_directory = _Directory()


def owners(rows: list[Any], handle: str) -> list[Any]:
    return [*rows, *(vars(row)[handle] for row in rows)]


class _Structs:
    """Some words of each object's struct. Their indexes are kept while the batch is the same."""

    def __init__(self, handle: str, offsets: Iterable[int]) -> None:
        self._handle, self._offsets = handle, np.array([*offsets], np.int64)
        self._batch: tuple[bytes, int] | None = None
        self._indexes = self._offsets

    def words(self, rows: list[Any]) -> Words:
        batch = memory.addresses(rows), _directory.deaths
        if batch != self._batch:
            self._batch, self._indexes = batch, _directory.find(rows, self._handle) + self._offsets
        return memory.words(self._indexes)

    def sources(self, rows: list[Any]) -> Sources | None:
        self.words(rows)
        return Sources(owners=owners(rows, self._handle), words=self._indexes)


class _Motion(_Structs):
    def __init__(self) -> None:
        super().__init__("_body", _MOTION)

    def read(self, rows: list[Any]) -> bytes:
        return self._packed(self.words(rows))

    def again(self) -> bytes | None:
        """A row that has died may have left its address to another, with another struct."""
        is_same = self._batch and self._batch[1] == _directory.deaths
        return self._packed(memory.words(self._indexes)) if is_same else None

    def _packed(self, words: Words) -> bytes:
        packed = words.tobytes()
        if 0x80 in packed[31::48] or 0x80 in packed[39::48]:  # the top bytes of x and y
            packed = (words.view(np.float64) + _ZEROS).tobytes()
        return packed


class _Settings(_Structs):
    """Words that seldom change, and that `convert` turns into what the properties give."""

    def __init__(
        self, handle: str, offsets: Iterable[int], convert: Callable[[Words], None]
    ) -> None:
        super().__init__(handle, offsets)
        self._convert = convert
        self._raw = self._converted = b""

    def read(self, rows: list[Any]) -> bytes:
        words = self.words(rows)
        raw = words.tobytes()
        if raw != self._raw:
            self._convert(words)
            self._raw, self._converted = raw, words.tobytes()
        return self._converted


def _convert_body(words: Words) -> None:
    is_static, is_kinematic = words[:, -2] == _INFINITY, words[:, 0] == _INFINITY
    words[:, -2] = np.where(is_static, pymunk.Body.STATIC, is_kinematic)
    words[:, -1] = words[:, -1] != 0


def _convert_shape(words: Words) -> None:
    words[:, 0] &= 0xFF  # `sensor` is one byte, and the rest of its word is padding


class _Vertices(_Structs):
    def __init__(self) -> None:
        super().__init__("_shape", _PLANES)
        self._raw = self._lengths = b""
        self._vertices: Words = np.empty(0, np.int64)

    def read(self, rows: list[Any]) -> tuple[bytes, bytes]:
        planes = self.words(rows)
        if planes.tobytes() != self._raw:
            self._raw = planes.tobytes()
            counts = planes[:, 0] & 0xFFFFFFFF
            firsts = np.repeat(planes[:, 1] // 8 + memory.index_of(0), counts)
            within = np.arange(len(firsts)) + np.repeat(2 * counts - counts.cumsum(), counts)
            self._vertices = (firsts + _PLANE_WORDS * within)[:, None] + np.arange(2)
            self._lengths = pack_numbers(counts.tolist())
        return self._lengths, memory.words(self._vertices).tobytes()

    def sources(self, rows: list[Any]) -> Sources | None:
        self.read(rows)
        return Sources(
            owners=owners(rows, "_shape"), words=self._indexes, later_words=self._vertices
        )


def _probe_bodies(space: pymunk.Space) -> list[Any]:
    moving, asleep = pymunk.Body(3, 5), pymunk.Body(7, 9)
    space.sleep_time_threshold = 1
    space.add(asleep)
    asleep.sleep()
    moving.center_of_gravity, moving.position, moving.velocity = (0.5, 0.25), (11, 12), (13, 14)
    moving.angle, moving.angular_velocity, moving.force, moving.torque = 0.3, 15, (16, 17), 18
    return [moving, asleep, space.static_body, pymunk.Body(body_type=pymunk.Body.KINEMATIC)]


def _probe_shapes(kind: type, body: pymunk.Body) -> list[Any]:
    geometry: dict[type, Any] = {
        pymunk.Circle: (2, (3, 4)),
        pymunk.Segment: ((1, 2), (3, 5), 6),
        pymunk.Poly: ([(1, 2), (30, 4), (5, 60)], None, 1.5),
    }
    shape = kind(body, *geometry[kind])
    shape.sensor, shape.elasticity, shape.friction, shape.collision_type = True, 0.8, 0.7, 99
    shape.surface_velocity, shape.filter, shape.mass = (21, 22), pymunk.ShapeFilter(5, 6, 7), 7
    return [shape, kind(None, *geometry[kind])]


_verdicts: dict[Any, bool] = {}


def _passes(name: Any, check: Callable[[], bool]) -> bool:
    if memory.USABLE and name not in _verdicts:
        try:
            _verdicts[name] = check()
        except (ImportError, KeyError, TypeError):
            _verdicts[name] = False
    return memory.USABLE and _verdicts[name]


def _offer(kind: type, block: Block, make: Callable[[], Shortcut]) -> Shortcut | None:
    def agrees() -> bool:
        space, body, read = pymunk.Space(), pymunk.Body(), make().read
        rows = _probe_bodies(space) if kind is pymunk.Body else _probe_shapes(kind, body)
        return read is not None and read(rows) == Packed(Patterns().root, block).read_plainly(rows)

    return make() if _passes((kind, block.numbers[0].label), agrees) else None


def motion(block: Block) -> Shortcut | None:
    def make() -> Shortcut:
        structs = _Motion()
        return Shortcut(structs.read, structs.sources, structs.again)

    return _offer(pymunk.Body, block, make)


def settings(kind: type, block: Block) -> Shortcut | None:
    def make() -> Shortcut:
        if kind is pymunk.Body:
            structs = _Settings("_body", _BODY, _convert_body)
        else:
            structs = _Settings("_shape", _SHAPE + _GEOMETRY[kind], _convert_shape)
        return Shortcut(structs.read, structs.sources)

    return _offer(kind, block, make)


def vertices(poly: Block) -> Shortcut | None:
    def agrees() -> bool:
        body, plain = pymunk.Body(), Points(Patterns().root, "", pymunk.Poly.get_vertices)
        rows = [
            *_probe_shapes(pymunk.Poly, body),
            pymunk.Poly(None, [(n, n * n) for n in range(9)]),
        ]
        return _Vertices().read(rows) == plain.read_plainly(rows)

    # The struct's own words are checked first, since this follows a pointer among them.
    if not (settings(pymunk.Poly, poly) and _passes("vertices", agrees)):
        return None
    structs = _Vertices()
    return Shortcut(structs.read, structs.sources)


def _notices(structs: _Structs, sample: Any, changes: Iterable[tuple[str, Any]]) -> bool:
    """Whether each of these changes to the sample shows in the words."""
    for name, value in changes:
        before = structs.words([sample]).tobytes()
        setattr(sample, name, value)
        if structs.words([sample]).tobytes() == before:
            return False
    return True


def _new_settings(sample: Any, block: Block) -> Iterable[tuple[str, Any]]:
    for number, described in enumerate(block.numbers):
        name, _, part = described.label[1:].partition(".")
        old = getattr(sample, name)
        if part:
            yield name, old._replace(**{part: 100 + number})
        else:
            yield name, not old if described.code == "?" else 100 + number


def space_settings(block: Block) -> Shortcut | None:
    space, structs = pymunk.Space, _Structs("_space", _SPACE)

    def notices() -> bool:
        sample = space()
        return _notices(structs, sample, _new_settings(sample, block))

    return Shortcut(sources=structs.sources) if _passes(space, notices) else None


def joint_settings(kind: type, block: Block, make: Callable[[Any, Any], Any]) -> Shortcut | None:
    own = len(block.numbers) - len(_JOINT_SETTINGS) + 2 * (kind is pymunk.GrooveJoint)
    structs = _Structs("_constraint", [*_JOINT_SETTINGS, *range(_JOINT_WORDS, _JOINT_WORDS + own)])

    def notices() -> bool:
        sample = make(pymunk.Body(1, 1), pymunk.Body(1, 1))
        return _notices(structs, sample, _new_settings(sample, block))

    return Shortcut(sources=structs.sources) if _passes(kind, notices) else None


def shape_body(rows: list[Any]) -> Sources | None:
    """The sources of `shape.body`."""
    structs = _Structs("_shape", [_SHAPE_BODY])

    def notices() -> bool:
        first, second = pymunk.Body(), pymunk.Body()
        return _notices(structs, pymunk.Circle(first, 1), [("body", second), ("body", None)])

    found = structs.sources(rows) if _passes("shape.body", notices) else None
    # A shape holds its body weakly, and nothing in the struct changes when the body dies.
    bodies = [body for body in map(_body_of, rows) if body is not None]
    return found and Sources(owners=[*found.owners, *bodies], words=found.words)


_body_of: Callable[[Any], Any] = pymunk.Shape.body.fget  # type: ignore[attr-defined]
