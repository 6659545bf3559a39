"""Turns pygame's events into each frame's controls."""

from collections import deque
from collections.abc import Callable
from typing import Any

import pygame

from . import keys
from .inputs import Controls

_MOST_QUEUED = 8  # a spun wheel must not go on clicking for seconds
_HAT = {"left": (0, -1), "right": (0, 1), "down": (1, -1), "up": (1, 1)}


class Devices:
    """A button changes at most once a frame, and further changes wait for the frames after it.

    So a tap shorter than a frame is held for one, and two quick taps are two presses.
    """

    def __init__(self, on_change: Callable[[str, bool], None] | None = None) -> None:
        """With `on_change`, keys and mouse buttons change at once, and it is called for each."""
        self._on_change = on_change
        self._held: set[str] = set()
        self._changes: dict[str, deque[bool]] = {}
        self._axes: dict[str, float] = {}
        self.mouse = (0, 0)
        self._joysticks: dict[int, tuple[str, Any]] = {}
        self.last_plugged = -1

    def handle(self, event: pygame.event.Event) -> None:
        match event.type:
            case pygame.KEYDOWN | pygame.KEYUP:
                self._change(_key_name(event.key), event.type == pygame.KEYDOWN)
            case pygame.MOUSEMOTION:
                self.mouse = tuple(event.pos)
            case pygame.MOUSEBUTTONDOWN | pygame.MOUSEBUTTONUP:
                self.mouse = tuple(event.pos)
                self._change(f"mouse{event.button}", event.type == pygame.MOUSEBUTTONDOWN)
            case pygame.JOYDEVICEADDED:
                self._forget_closed()
                joystick = pygame.joystick.Joystick(event.device_index)
                # Keep the object: its events stop when it is freed.
                instance = joystick.get_instance_id()
                self._joysticks[instance] = self._joystick(instance), joystick
                self.last_plugged = instance
            case pygame.JOYDEVICEREMOVED:
                self._unplug(self._joystick(event.instance_id))
                del self._joysticks[event.instance_id]
            case pygame.JOYBUTTONDOWN | pygame.JOYBUTTONUP:
                name = f"{self._joystick(event.instance_id)}.button{event.button}"
                self._change(name, event.type == pygame.JOYBUTTONDOWN)
            case pygame.JOYHATMOTION:
                hat = f"{self._joystick(event.instance_id)}.hat{event.hat}"
                for way, (axis, sign) in _HAT.items():
                    self._change(f"{hat}.{way}", event.value[axis] == sign)
            case pygame.JOYAXISMOTION:
                name = f"{self._joystick(event.instance_id)}.axis{event.axis}"
                if keys.is_axis(name):
                    self._axes[name] = round(max(-1.0, min(1.0, event.value)), 4)

    def controls(self) -> Controls:
        """Returns the controls of the next frame."""
        for name, changes in [*self._changes.items()]:
            (self._held.add if changes.popleft() else self._held.discard)(name)
            if not changes:
                del self._changes[name]
        axes = tuple(sorted(item for item in self._axes.items() if item[1]))
        return Controls(frozenset(self._held), axes, self.mouse)

    def number_of(self, instance: int) -> int:
        return int(self._joystick(instance)[3:])

    def joystick(self, number: int) -> Any:
        for name, device in self._joysticks.values():
            if name == f"joy{number}" and device:
                return device
        raise pygame.error("Joystick not initialized")

    def describe(self, instance: int) -> dict[str, Any]:
        number, device = self.number_of(instance), self._joysticks[instance][1]
        counts = {part: getattr(device, f"get_num{part}")() for part in ("axes", "buttons", "hats")}
        return {"joy": number, "name": device.get_name(), **counts}

    def _change(self, name: str, is_down: bool) -> None:
        waiting = self._changes.get(name, deque())
        was_down = waiting[-1] if waiting else name in self._held
        if keys.is_button(name) and is_down != was_down:
            if self._on_change and not name.startswith("joy"):
                self._held ^= {name}
                self._on_change(name, is_down)
                return
            if is_down and len(waiting) >= _MOST_QUEUED:
                return
            waiting.append(is_down)
            self._changes[name] = waiting

    def _joystick(self, instance: int) -> str:
        """Returns a joystick's name. It takes the lowest free number, so joy0 replugged is joy0."""
        if instance not in self._joysticks:
            taken = {name for name, _ in self._joysticks.values()}
            names = (f"joy{number}" for number in range(len(taken) + 1))
            self._joysticks[instance] = next(name for name in names if name not in taken), None
        return self._joysticks[instance][0]

    def _forget_closed(self) -> None:
        """Frees the names of closed joysticks, so that restarting the module reuses them."""
        for instance, (name, device) in [*self._joysticks.items()]:
            if device and not device.get_init():
                self._unplug(name)
                del self._joysticks[instance]

    def _unplug(self, joystick: str) -> None:
        for name in [*self._held, *self._changes, *self._axes]:
            if name.startswith(f"{joystick}."):
                self._change(name, False)
                self._axes.pop(name, None)


def _key_name(key: int) -> str:
    name = pygame.key.name(key)
    return name if keys.is_button(name) or not 0 < key < 0x110000 else chr(key)
