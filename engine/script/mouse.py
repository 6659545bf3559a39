"""The mouse that a script sees."""

from collections.abc import Callable
from typing import Any

import pygame

from ..stand_ins.in_place import original
from ..stand_ins.patches import Patches

_POLLED = (1, 2, 3, 6, 7)  # 4 and 5 are the wheel
_WHEEL = {4: 1, 5: -1}


def _flags(buttons: frozenset[int], count: int) -> tuple[bool, ...]:
    return tuple(button in buttons for button in _POLLED[:count])


class Mouse:
    def __init__(self, post: Callable[[Any], Any]) -> None:
        self._post = post
        self._given = self._position = self._last_asked = (0, 0)
        self._held = self._before = frozenset[int]()

    def install(self, patches: Patches) -> None:
        real_set_pos = original(pygame.mouse.set_pos)

        def set_pos(*place: Any) -> None:
            x, y = place if place[1:] else place[0]
            real_set_pos(x, y)
            self._position = int(x), int(y)

        patches.set(
            pygame.mouse,
            get_pos=lambda desktop=False: self._position,
            set_pos=set_pos,
            get_rel=self._get_rel,
            get_pressed=lambda num_buttons=3, desktop=False: _flags(self._held, num_buttons),
            get_just_pressed=lambda: _flags(self._held - self._before, 5),
            get_just_released=lambda: _flags(self._before - self._held, 5),
            get_focused=lambda: True,
        )

    def update(self, held: frozenset[str], position: tuple[int, int]) -> None:
        if position != self._given:
            moved = position[0] - self._position[0], position[1] - self._position[1]
            self._given = self._position = position
            buttons = tuple(map(int, _flags(self._held, 3)))
            self._send(pygame.MOUSEMOTION, pos=position, rel=moved, buttons=buttons)
        self._before = self._held
        self._held = frozenset(int(name[5:]) for name in held if name.startswith("mouse"))
        for button in sorted(self._before - self._held):
            self._send(pygame.MOUSEBUTTONUP, pos=self._position, button=button)
        for button in sorted(self._held - self._before):
            self._send(pygame.MOUSEBUTTONDOWN, pos=self._position, button=button)
            if y := _WHEEL.get(button):
                self._send(
                    pygame.MOUSEWHEEL, flipped=False, x=0, y=y, precise_x=0.0, precise_y=float(y)
                )

    def _send(self, kind: int, **fields: Any) -> None:
        self._post(pygame.event.Event(kind, **fields, touch=False, window=None))

    def _get_rel(self) -> tuple[int, int]:
        (x, y), self._last_asked = self._last_asked, self._position
        return self._position[0] - x, self._position[1] - y
