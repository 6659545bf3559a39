"""Reads the player's input from the window that the script has opened."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

import pygame

from ...display import window
from ...input import events as kinds
from ...input.devices import Devices
from ...input.events import InputEvent, input_event
from ...input.inputs import Controls
from ...tool_work import ToolWork
from .mouse import Point

_KINDS = {
    number: kind
    for kind, number in vars(pygame).items()
    if kind in kinds.KINDS or kind.startswith(kinds.PASSED_ON)
    if not kind.startswith(("CONTROLLER_", "WINDOWPOS_"))  # these are not event types
}
_MOST_WARPS = 3
_MOUSE_EVENTS = (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)


class Person:
    """Reads pygame's real event queue, so call it with the shims off."""

    def __init__(self) -> None:
        self.devices, self._closes = Devices(self._note_change), 0
        #: The mouse position that the game last saw, and the motion since then.
        self._last_seen = self._motion = (0, 0)
        #: How much of that motion came before the last change of a button.
        self._motion_at_change = (0, 0)
        self._has_moved = self._is_touch = self._is_warped = False
        was_started = pygame.display.get_init()
        window.check_display()
        pygame.joystick.init()
        width, height = pygame.display.get_desktop_sizes()[0]
        self._events: list[InputEvent] = [
            input_event(kinds.STARTED, epoch=time.time(), w=width, h=height),
            input_event(kinds.ZONE, ahead=time.localtime().tm_gmtoff),
        ]
        self.pump()
        if not was_started:  # the game may still set SDL's variables, or call `get_init`
            pygame.display.quit()

    def pump(self) -> int:
        """Handles pending events. Returns how many times the window has been closed so far."""
        self._handle_all(pygame.event.get() if pygame.display.get_init() else [])
        return self._closes

    def warp(self, position: Point) -> None:
        """Moves the real pointer for `set_pos`, adding any motion since the frame began."""
        with ToolWork():
            self.pump()
            self._last_seen = position
            for _ in range(_MOST_WARPS):
                if not self._move_pointer(
                    position[0] + self._motion[0], position[1] + self._motion[1]
                ):
                    break

    def _move_pointer(self, x: int, y: int) -> bool:
        """Returns whether the mouse moved just before the warp, which SDL miscounts."""
        (left, top), self.devices.mouse = self.devices.mouse, (x, y)
        pygame.mouse.set_pos(x, y)
        self._is_warped, events = True, pygame.event.get()
        places = [each.pos if each.type == pygame.MOUSEMOTION else None for each in events]
        arrival = places.index((x, y)) if (x, y) in places else 0
        early = [place for place in places[:arrival] if place]
        if early:
            self._add_motion(early[-1][0] - left, early[-1][1] - top)
            self._handle_all([each for each in events[:arrival] if each.type != pygame.MOUSEMOTION])
            self.devices.mouse, self._is_warped, events = (x, y), False, events[arrival + 1 :]
        self._handle_all(events)
        return bool(early)

    def _handle_all(self, events: list[pygame.event.Event]) -> None:
        for event in events:
            self._closes += event.type == pygame.QUIT
            with contextlib.suppress(pygame.error):  # a joystick that is already unplugged
                self._handle(event)

    def _handle(self, event: pygame.event.Event) -> None:
        kind, devices = _KINDS.get(event.type), self.devices
        if kind == kinds.UNPLUGGED:
            self._events.append(input_event(kind, joy=devices.number_of(event.instance_id)))
        if event.type in _MOUSE_EVENTS:
            self._note_mouse(event)
        devices.handle(event)
        if kind == kinds.PLUGGED:
            self._events.append(input_event(kind, **devices.describe(devices.last_plugged)))
        # The wheel's usual turns are buttons 4 and 5.
        elif kind and kind != kinds.UNPLUGGED and not (kind == "MOUSEWHEEL" and event.y):
            self._events.append(input_event(kind, **self._fields(kind, event)))

    def _note_mouse(self, event: pygame.event.Event) -> None:
        self._is_touch |= bool(getattr(event, "touch", False))
        if event.type != pygame.MOUSEMOTION:
            return
        motion, (left, top) = event.rel, self.devices.mouse
        if self._is_warped and not any(motion):  # SDL reports no motion in the event after a warp
            motion = event.pos[0] - left, event.pos[1] - top
        self._is_warped = False
        if any(motion):
            self._add_motion(*motion)

    def _add_motion(self, x: int, y: int) -> None:
        self._motion, self._has_moved = (self._motion[0] + x, self._motion[1] + y), True

    def _note_change(self, name: str, is_down: bool) -> None:
        (x, y), (dx, dy) = self.devices.mouse, self._motion_since_change()
        self._motion_at_change = self._motion
        fields = {"name": name, "is_down": is_down, "x": x, "y": y, "dx": dx, "dy": dy}
        self._events.append(input_event(kinds.CHANGED, **fields))

    def _motion_since_change(self) -> Point:
        (x, y), (left, top) = self._motion, self._motion_at_change
        return x - left, y - top

    def _fields(self, kind: str, event: pygame.event.Event) -> dict[str, Any]:
        if kind in kinds.KINDS:
            types = kinds.KINDS[kind].items()
            return {name: make(getattr(event, name)) for name, make in types}
        fields = {name: x if kinds.is_plain(x) else None for name, x in event.dict.items()}
        if "instance_id" in fields:  # a script knows a joystick by its number
            fields["instance_id"] = self.devices.number_of(event.instance_id)
        return fields

    def controls(self) -> Iterator[Controls]:
        given = Controls()
        while True:
            before, given = given, self.devices.controls()
            events = self._with_motion(before.mouse, given.mouse)
            events += [input_event(kinds.TOUCHED)] * self._is_touch
            self._last_seen, self._events = given.mouse, []
            self._motion = self._motion_at_change = (0, 0)
            self._has_moved = self._is_touch = False
            yield given._replace(events=tuple(events))

    def _with_motion(self, before: Point, now: Point) -> list[InputEvent]:
        """The frame's events, without the changes and the motion that its controls imply."""
        changes = [dict(fields) for kind, fields in self._events if kind == kinds.CHANGED]
        x, y = self._motion_since_change()
        if changes[1:] or (changes and changes[0]["name"].startswith("mouse") and (x or y)):
            has_moved = x or y or (changes[-1]["x"], changes[-1]["y"]) != now
            return self._events + [input_event(kinds.MOVED, x=x, y=y)] * bool(has_moved)
        (x, y), (left, top) = self._motion, self._last_seen
        is_implied = not self._has_moved or before != now == (left + x, top + y)
        events = [event for event in self._events if event[0] != kinds.CHANGED]
        return events + [input_event(kinds.MOVED, x=x, y=y)] * (not is_implied)
