"""Tells what pymunk's hidden contacts did from what the game did.

If a step begins as the original's did and ends otherwise, the cause is inside pymunk. That could
hide a fault of the game's, so a second run gives each such step the original's result.
"""

import contextlib
import functools
import math
import re
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from types import FrameType
from typing import Any, NamedTuple

from ....engine.crash import Owns
from ....engine.patches import Patches
from ....statediff import Difference
from ....statediff.graph import ABSENT

VERTICES = ".get_vertices()"
#: A body's position is stored by its centre of gravity, so setting it may round it.
_ROUNDING = 1e-9
_DERIVED = re.compile(r"\.((position|center_of_gravity)\.[xy]|mass|moment)$")
#: The names of pymunk's functions through which a callback can see what the solver did.
_READS_SOLVER = re.compile(r"impulse|total_ke|normal|contact|position|velocity|angle|energy|query")
_MOTION = 6  # numbers for each body


class Call(NamedTuple):
    """A step, or a look at a body's contacts."""

    #: All that it was seen to depend on.
    given: "array[float]"
    motion: "array[float]"
    #: What the game was told: the callbacks that ran, or the contacts.
    told: tuple[object, ...]
    #: Whether it was also told numbers that depend on the solver.
    is_told_numbers: bool
    #: Whether anything had touched, or been joined, by then. If not, pymunk has nothing to hide.
    has_touched: bool


StepLog = dict[int, list[Call]]


class PhysicsWatcher:
    """With no `original` it writes `log`. With one, it compares each call with that."""

    def __init__(self, original: StepLog | None, corrects: bool) -> None:
        self._original, self.corrects = original, corrects
        self.log: StepLog = {}
        self._frame: int | None = None
        self._calls, self._has_touched = 0, False
        #: Whether a call that was given the same as the original's has had another result.
        self.has_diverged = False
        #: Whether the game may have seen such a result, though it was corrected.
        self.has_game_seen_it = False

    def install(self, patches: Patches) -> None:
        pymunk = sys.modules["pymunk"]
        step, self._each_arbiter = pymunk.Space.step, pymunk.Body.each_arbiter

        @functools.wraps(step)
        def watched_step(space: Any, dt: float) -> None:
            if self._frame is None:
                return step(space, dt)  # type: ignore[no-any-return]
            given = _given(space, dt)
            with _calls_into(patches.owns) as (callbacks, others):
                step(space, dt)
            self._has_touched = self._has_touched or self._is_touching(space)
            is_told = bool(callbacks) and any(map(_READS_SOLVER.search, others))
            self._note(
                Call(given, _motion(space), (*callbacks,), is_told, self._has_touched), space
            )

        @functools.wraps(self._each_arbiter)
        def each_arbiter(body: Any, *arguments: Any, **options: Any) -> None:
            if self._frame is not None:
                self._note(Call(array("d"), array("d"), self._contacts(body), True, True), None)
            self._each_arbiter(body, *arguments, **options)

        for kind, name, shim in (
            (pymunk.Space, "step", watched_step),
            (pymunk.Body, "each_arbiter", each_arbiter),
        ):
            patches.stack.callback(setattr, kind, name, getattr(kind, name))
            setattr(kind, name, shim)

    def watch(self, frame: int | None) -> None:
        """None between frames, where a load may step a space of its own."""
        self._frame, self._calls = frame, 0

    def _contacts(self, body: Any) -> tuple[object, ...]:
        found: list[object] = []
        self._each_arbiter(body, lambda each: found.append((*each.normal, *each.total_impulse)))
        return tuple(found)

    def _is_touching(self, space: Any) -> bool:
        can_sleep = math.isfinite(space.sleep_time_threshold)
        return bool(can_sleep or space.constraints or any(map(self._contacts, _moving(space))))

    def _note(self, call: Call, space: Any) -> None:
        assert self._frame is not None
        if self._original is None:
            self.log.setdefault(self._frame, []).append(call)
            return
        calls, self._calls = self._original.get(self._frame, [])[self._calls :], self._calls + 1
        if not (calls and _are_close(calls[0].given, call.given)):
            return
        wanted = calls[0]
        is_same = wanted.motion.tobytes() == call.motion.tobytes() and wanted.told == call.told
        if not is_same and (wanted.has_touched or call.has_touched):
            self.has_diverged = True
            self.has_game_seen_it |= wanted.told != call.told or call.is_told_numbers
            if self.corrects and space and len(wanted.motion) == len(call.motion):
                _set_motion(space, wanted.motion)

    def excuses(self, found: Difference) -> bool:
        """Whether a run that corrects pymunk must expect this difference."""
        is_rounding = self.has_diverged and _is_rounding(found)
        return self.corrects and (is_rounding or is_lost_by_pymunk(found))


def is_lost_by_pymunk(found: Difference) -> bool:
    """Whether pymunk's own pickling loses this much of a body."""
    is_rounded = _is_rounding(found) and bool(_DERIVED.search(found.field))
    return (is_rounded or found.field.endswith(".is_sleeping")) and "pymunk" in sys.modules


def _is_rounding(found: Difference) -> bool:
    return found.distance is not None and found.distance < _ROUNDING


def without_turned_polygons(found: Sequence[Difference]) -> list[Difference]:
    """A copied `Poly` lists the same vertices from another corner."""
    sides = defaultdict[str, tuple[Counter[str], Counter[str]]](lambda: (Counter(), Counter()))
    for each in found:
        polygon, is_vertex, _ = each.field.partition(VERTICES)
        if is_vertex and each.change != "reordered":
            for side, value in zip(sides[polygon], (each.recorded, each.replayed), strict=True):
                side[repr(value)] += value != ABSENT

    def is_turned(each: Difference) -> bool:
        polygon, is_vertex, _ = each.field.partition(VERTICES)
        return bool(is_vertex) and sides[polygon][0] == sides[polygon][1]

    return [each for each in found if not is_turned(each)]


def _moving(space: Any) -> list[Any]:
    return [body for body in space.bodies if body.body_type != body.STATIC]


def _motion(space: Any) -> "array[float]":
    found = array("d")
    for body in _moving(space):
        found.extend((*body.position, *body.velocity, body.angle, body.angular_velocity))
    return found


def _set_motion(space: Any, motion: "array[float]") -> None:
    for number, body in enumerate(_moving(space)):
        x, y, across, down, body.angle, body.angular_velocity = motion[
            number * _MOTION : (number + 1) * _MOTION
        ]
        body.position, body.velocity = (x, y), (across, down)
        space.reindex_shapes_for_body(body)


def _given(space: Any, dt: float) -> "array[float]":
    found = _motion(space)
    found.extend((dt, *space.gravity, space.damping, space.iterations, len(space.constraints)))
    for body in _moving(space):
        found.extend((*body.force, body.torque, body.mass, body.moment))
    for shape in space.shapes:
        found.extend((shape.friction, shape.elasticity, shape.sensor))
    return found


def _are_close(first: Sequence[float], second: Sequence[float]) -> bool:
    is_close: Callable[..., bool] = functools.partial(math.isclose, rel_tol=0, abs_tol=_ROUNDING)
    return first == second or (len(first) == len(second) and all(map(is_close, first, second)))


@contextlib.contextmanager
def _calls_into(owns: Owns) -> Iterator[tuple[list[str], set[str]]]:
    """Collects the names of the game's functions that are called, and of the others."""
    names, others = list[str](), set[str]()

    def on_event(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and owns(frame.f_code.co_filename):
            names.append(frame.f_code.co_name)
        elif event == "call":
            others.add(frame.f_code.co_name)

    before = sys.getprofile()
    sys.setprofile(on_event)
    try:
        yield names, others
    finally:
        sys.setprofile(before)
