"""The mouse that a script sees."""

import math
from collections.abc import Callable
from typing import Any

import pygame

from ...patches import Patches
from ..clocks import MS
from ..game_clock import GameClock
from .event_queue import Post

Point = tuple[int, int]

_POLLED = (1, 2, 3, 6, 7)  # 4 and 5 are the wheel
_WHEEL = {4: 1, 5: -1}
_DOUBLE_CLICK_TIME, _DOUBLE_CLICK_RADIUS = 500 * MS, 32  # as in SDL


def _flags(buttons: frozenset[int], count: int) -> tuple[bool, ...]:
    return tuple(button in buttons for button in _POLLED[:count])


class Mouse:
    """`warp` moves the real pointer."""

    def __init__(self, clock: GameClock, post: Post, warp: Callable[[Point], None]) -> None:
        self._clock, self._post, self._warp = clock, post, warp
        self._given = self._position = self._last_asked = (0, 0)
        #: The motion since the last call of `get_rel`.
        self._motion = (0, 0)
        self._held = self._went_down = self._came_up = frozenset[int]()
        #: By button: when and where it last went down, and which click in a row that was.
        self._clicks: dict[int, tuple[int, Point, int]] = {}
        self._is_legacy = self._is_touch = False
        self.has_focus = True

    def install(self, patches: Patches) -> None:
        self._is_legacy = patches.is_legacy

        def set_pos(*place: Any) -> None:
            self._position = point(place)
            self._warp(self._position)

        patches.set_checked(pygame.mouse, _check_set_pos, set_pos=set_pos)
        patches.set_checked(
            pygame.mouse,
            get_pos=lambda desktop=False: self._position,
            get_rel=self._get_rel,
            get_pressed=lambda num_buttons=3, desktop=False: _flags(self._held, num_buttons),
            get_just_pressed=lambda: _flags(self._went_down, 5),
            get_just_released=lambda: _flags(self._came_up, 5),
            get_focused=lambda: self.has_focus,
        )

    def start_frame(self, is_touch: bool) -> None:
        self._is_touch = is_touch
        self._went_down = self._came_up = frozenset()

    def update(self, held: frozenset[str], position: Point, moved: Point | None) -> None:
        """`moved` is the relative motion, if that differs from the change of position."""
        if moved or position != self._given:
            x, y = moved or (position[0] - self._position[0], position[1] - self._position[1])
            self._given = self._position = position
            self._motion = self._motion[0] + x, self._motion[1] + y
            buttons = tuple(map(int, _flags(self._held, 3)))
            self._send(pygame.MOUSEMOTION, pos=position, rel=(x, y), buttons=buttons)
        before = self._held
        self._held = frozenset(int(name[5:]) for name in held if name.startswith("mouse"))
        self._went_down |= self._held - before
        self._came_up |= before - self._held
        for button in sorted(before - self._held):
            self._send_button(pygame.MOUSEBUTTONUP, button)
        for button in sorted(self._held - before):
            self._count_click(button)
            self._send_button(pygame.MOUSEBUTTONDOWN, button)
            if y := _WHEEL.get(button, 0):
                fields = {"flipped": False, "x": 0, "y": y, "precise_x": 0.0, "precise_y": float(y)}
                self._send(pygame.MOUSEWHEEL, **fields, **self._in_ce(pos=self._position))

    def _count_click(self, button: int) -> None:
        when, where, count = self._clicks.get(button, (0, self._position, 0))
        is_soon = self._clock.now - when < _DOUBLE_CLICK_TIME
        is_near = math.dist(where, self._position) <= _DOUBLE_CLICK_RADIUS
        self._clicks[button] = self._clock.now, self._position, 1 + count * (is_soon and is_near)

    def _send_button(self, kind: int, button: int) -> None:
        more = self._in_ce(clicks=self._clicks[button][2])
        self._send(kind, pos=self._position, button=button, **more)

    def _in_ce(self, **fields: Any) -> dict[str, Any]:
        """Returns these event fields under pygame-ce, and none under pygame."""
        return fields if hasattr(pygame, "IS_CE") and not self._is_legacy else {}

    def _send(self, kind: int, **fields: Any) -> None:
        self._post(pygame.event.Event(kind, **fields, touch=self._is_touch, window=None))

    def _get_rel(self) -> Point:
        if self._is_legacy:
            (x, y), self._last_asked = self._last_asked, self._position
            return self._position[0] - x, self._position[1] - y
        motion, self._motion = self._motion, (0, 0)
        return motion


def point(place: Any) -> Point:
    """Parses the arguments of a function like `set_pos`: two numbers, or one pair."""
    while len(place) == 1 and not isinstance(place, str):
        place = place[0]
    x, y = place
    return math.trunc(x), math.trunc(y)


def _check_set_pos(real: Any, *place: Any) -> None:
    try:
        point(place)
    except (TypeError, ValueError):
        real(*place)
    pygame.display.get_driver()  # which fails if there is no display
