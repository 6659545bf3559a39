"""The joysticks that a script sees: those of the recording, and not those plugged in now."""

import contextlib
from collections.abc import Callable
from typing import Any

import pygame

from ..inputs import Controls
from ..stand_ins.patches import Patches


class Joystick:
    def __init__(self, joysticks: "Joysticks", number: int) -> None:
        self._all, self._number, self._about = joysticks, number, joysticks.plugged[number]
        self._prefix = f"joy{number}."

    def get_axis(self, axis: int) -> float:
        return dict(self._all.controls.axes).get(f"{self._prefix}axis{axis}", 0.0)

    def get_button(self, button: int) -> bool:
        return f"{self._prefix}button{button}" in self._all.controls.held

    def get_hat(self, hat: int) -> tuple[int, int]:
        return _hat(self._all.controls, f"{self._prefix}hat{hat}")

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if (
            name not in _ANSWERS
            and name not in _COUNTS
            and name not in ("get_id", "get_instance_id")
        ):
            raise AttributeError(name)
        if name in _COUNTS:
            return lambda: self._about.get(_COUNTS[name], 0)
        return lambda *_, **__: _ANSWERS.get(name, self._number)


_COUNTS = {
    "get_name": "name",
    "get_numaxes": "axes",
    "get_numbuttons": "buttons",
    "get_numhats": "hats",
}
_ANSWERS = {
    **dict.fromkeys(("init", "quit", "stop_rumble")),
    "get_init": True,
    "get_guid": "0" * 32,
    "get_power_level": "unknown",
    "get_numballs": 0,
    "rumble": False,
}


def _hat(controls: Controls, hat: str) -> tuple[int, int]:
    right, left, up, down = (
        f"{hat}.{way}" in controls.held for way in ("right", "left", "up", "down")
    )
    return right - left, up - down


class Joysticks:
    def __init__(self, post: Callable[[Any], Any]) -> None:
        self._post = post
        self.plugged: dict[int, dict[str, Any]] = {}
        self.controls = Controls()

    def install(self, patches: Patches) -> None:
        def joystick(index: int) -> Joystick:
            with contextlib.suppress(IndexError):
                return Joystick(self, sorted(self.plugged)[index])
            raise pygame.error("Invalid joystick device number")

        patches.set(pygame.joystick, Joystick=joystick, get_count=lambda: len(self.plugged))
        patches.set(pygame, Joystick=joystick)

    def plug(self, about: dict[str, Any]) -> None:
        number = int(about.get("joy", 0))
        self.plugged[number] = about
        index = sorted(self.plugged).index(number)
        self._post(pygame.event.Event(pygame.JOYDEVICEADDED, device_index=index, guid="0" * 32))

    def unplug(self, about: dict[str, Any]) -> None:
        if self.plugged.pop(number := int(about.get("joy", 0)), None) is not None:
            self._post(pygame.event.Event(pygame.JOYDEVICEREMOVED, instance_id=number))

    def update(self, controls: Controls) -> None:
        before, self.controls = self.controls, controls
        changed = {name for name in before.held ^ controls.held if name.startswith("joy")}
        changed |= {name for name, _ in {*before.axes} ^ {*controls.axes}}
        for name in sorted({".".join(name.split(".")[:2]) for name in changed}):
            part = name.partition(".")[2].rstrip("0123456789")
            fields: dict[str, Any] = {part: int(name.rpartition(part)[2])}
            if part == "button":
                kind = pygame.JOYBUTTONDOWN if name in controls.held else pygame.JOYBUTTONUP
            elif part == "hat":
                kind, fields["value"] = pygame.JOYHATMOTION, _hat(controls, name)
            else:
                kind, fields["value"] = pygame.JOYAXISMOTION, dict(controls.axes).get(name, 0.0)
            self._post(
                pygame.event.Event(kind, joy=int(name[3]), instance_id=int(name[3]), **fields)
            )
