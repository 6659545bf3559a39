"""Looks at the game every few frames, for new code and for changes in its fields."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from time import perf_counter
from typing import NamedTuple

from ....engine.host import Host
from ....engine.input.inputs import NO_ACTION, Controls
from ....engine.monkey import Steering
from . import aiming
from .aiming import Targets
from .player import SETTLING, Point
from .reading import Reader, Route, RouteTree, Value

LOOK_EVERY = 4  # frames
WALK_BUDGET = 5000  # things to read

_MOST_CHANGED = 200
_PAUSE = 8  # times as long as a walk of the whole state took, before the next


class Look(NamedTuple):
    """One sample of the game, with the input since the last."""

    frame: int
    #: The watched fields that have changed since the last look. None for one that has gone.
    changes: dict[Route, Value | None]
    #: From `LineMarks.changed`.
    marks: list[tuple[str, bytes]]
    #: The buttons that were down since the last look. A stick or an action counts as one.
    pressed: frozenset[str]
    #: Those that went down on this frame.
    presses: frozenset[str]
    mouse: Point
    mouse_motion: Point
    #: Whether there has been no input for a while.
    is_idle: bool


@dataclass(slots=True)
class Observations:
    looks: list[Look] = field(default_factory=list)
    #: The fields that are not watched and have changed, each with a frame by which it had.
    changed: dict[Route, int] = field(default_factory=dict)
    #: A bitmap file of the screen, and its frame.
    picture: tuple[bytes, int] | None = None


def _pressed_in(controls: Controls) -> frozenset[str]:
    """Names a stick with its direction, as in `joy0.axis0+`."""
    if controls.data not in ("", NO_ACTION):
        return frozenset([controls.data if len(controls.data) < 20 else "action"])
    return controls.held.union(name + "+-"[tilt < 0] for name, tilt in controls.axes)


class Watcher:
    """Watches one rollout, and is its player's `GameView`."""

    def __init__(
        self, host: Host, reader: Reader, watched: tuple[Route, ...], is_timed: bool = True
    ) -> None:
        """Without `is_timed` it reads the whole state only at the ends, and so always the same."""
        self._walk_pause = _PAUSE if is_timed else math.inf
        self._aim_pause = 1 if is_timed else math.inf
        self._host, self._reader, self._wanted = host, reader, RouteTree(watched)
        self.observations, self._watched = Observations(), {*watched}
        self._values: dict[Route, Value] = {}
        self._all_values: dict[Route, Value] = {}
        self._pressed, self._controls, self._idle_from = frozenset[str](), Controls(), 0
        self._walk_at = self._aim_at = 0.0
        self._wants_targets, self._presses = False, frozenset[str]()
        self._targets: Targets = {}

    def note_move(self, controls: Controls, frame: int, frames: int) -> None:
        """Call it when a move begins, after that frame."""
        if (pressed := _pressed_in(controls)) or controls.mouse != self._controls.mouse:
            self._idle_from = frame + (frames if pressed else 1) + SETTLING
        self._idle_from = self._idle_from or frame + SETTLING
        # What a press did may be undone by the next, before the next regular look.
        self._presses = pressed - _pressed_in(self._controls)
        self._pressed, self._controls = self._pressed | pressed, controls

    def after(self, state: object, frame: int, is_last: bool) -> None:
        if self._wants_targets and perf_counter() > self._aim_at:
            self._find_targets(state)
        looks = self.observations.looks
        if looks and frame - looks[-1].frame < LOOK_EVERY and not (is_last or self._presses):
            return
        before, now = self._values, self._reader.read(state, self._wanted)
        changes: dict[Route, Value | None] = dict(now.items() - before.items())
        changes.update(dict.fromkeys(before.keys() - now.keys()))
        self._add_look(frame, changes)
        self._values = now
        if is_last or perf_counter() > self._walk_at:
            self._walk(state, frame)

    def _add_look(self, frame: int, changes: dict[Route, Value | None]) -> None:
        line_marks, mouse = self._host.code.line_marks, self._controls.mouse
        marks = line_marks.changed() if line_marks else []
        was = self.observations.looks[-1].mouse if self.observations.looks else mouse
        motion, is_idle = (mouse[0] - was[0], mouse[1] - was[1]), frame > self._idle_from
        look = Look(frame, changes, marks, self._pressed, self._presses, mouse, motion, is_idle)
        self.observations.looks.append(look)
        self._pressed, self._presses = _pressed_in(self._controls), frozenset()

    def finish(self, frame: int) -> Observations:
        """Adds the code that ran after the last look, as in `draw` or before a crash."""
        self._add_look(frame, {})
        return self.observations

    def _walk(self, state: object, frame: int) -> None:
        began, reader, before = perf_counter(), self._reader, self._all_values
        now = {route: reader.value(found) for route, found in reader.walk(state, WALK_BUDGET)}
        noted = self.observations.changed
        changed = [x for x, _ in now.items() - before.items() if x in before] if before else []
        changed = [x for x in changed if x not in self._watched and x not in noted]
        room = max(0, min(len(changed), _MOST_CHANGED - len(noted)))
        noted.update(dict.fromkeys(random.Random(frame).sample(changed, room), frame))
        self._all_values, self._walk_at = now, _after_pause(began, self._walk_pause)

    def take_picture(self, frame: int) -> None:
        if (picture := self._host.picture()) is not None:
            self.observations.picture = aiming.thumbnail(picture), frame

    # ---- The player's `GameView`.

    @property
    def size(self) -> Point:
        return self._host.size

    def look_for_targets(self) -> None:
        self._wants_targets = True

    def targets(self) -> Targets:
        return self._targets

    def _find_targets(self, state: object) -> None:
        began, picture = perf_counter(), self._host.picture()
        self._targets = aiming.find_targets(self._reader, state, self.size, picture)
        self._wants_targets, self._aim_at = False, _after_pause(began, self._aim_pause)

    def actions(self, seed: int) -> Iterator[Controls]:
        return (controls for controls, _ in self._host.monkey(Steering(seed=seed)))


def _after_pause(began: float, times: float) -> float:
    now = perf_counter()
    return now + times * (now - began)
