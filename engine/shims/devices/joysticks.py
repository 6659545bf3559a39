"""The joysticks that a script sees: those of the recording, and not those plugged in now."""

import contextlib
import operator
from collections.abc import Callable
from typing import Any

import pygame

from ...input.devices import Devices
from ...input.inputs import Controls
from ...patches import Patches
from ..answers import Answers
from .event_queue import Post

#: Methods that return a field of the event that plugged the joystick in.
_FROM_PLUG_EVENT = {
    "get_name": "name",
    "get_numaxes": "axes",
    "get_numbuttons": "buttons",
    "get_numhats": "hats",
}
#: Methods whose results are recorded in a person's run, and their defaults in other runs.
_QUERIES = {
    "get_guid": "0" * 32,
    "get_power_level": "unknown",
    "get_numballs": 0,
    "get_ball": pygame.error("Invalid joystick trackball"),
    "rumble": False,
    "stop_rumble": None,
    "set_led": False,
}


class Joystick:
    def __init__(self, joysticks: "Joysticks", number: int) -> None:
        self._all, self._number, self._about = joysticks, number, joysticks.plugged[number]
        self._prefix = f"joy{number}."

    def get_axis(self, axis: int) -> float:
        self._all.check_index(axis, self._about["axes"], "axis")
        return dict(self._all.controls.axes).get(f"{self._prefix}axis{axis}", 0.0)

    def get_button(self, button: int) -> bool:
        self._all.check_index(button, self._about["buttons"], "button")
        return f"{self._prefix}button{button}" in self._all.controls.held

    def get_hat(self, hat: int) -> tuple[int, int]:
        self._all.check_index(hat, self._about["hats"], "hat")
        return _hat(self._all.controls, f"{self._prefix}hat{hat}")

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name in _FROM_PLUG_EVENT:
            return lambda: self._about.get(_FROM_PLUG_EVENT[name], 0)
        if name in _QUERIES:
            return lambda *given, **options: self._all.ask(self._number, name, given, options)
        fixed = {"init": None, "quit": None, "get_init": True}
        fixed_or_number = dict.fromkeys(("get_id", "get_instance_id"), self._number) | fixed
        if name not in fixed_or_number:
            raise AttributeError(f"'pygame.joystick.Joystick' object has no attribute {name!r}")
        return lambda: fixed_or_number[name]


def _hat(controls: Controls, hat: str) -> tuple[int, int]:
    held = controls.held
    right, left, up, down = (f"{hat}.{way}" in held for way in ("right", "left", "up", "down"))
    return right - left, up - down


class Joysticks:
    """`devices` has the real joysticks, if a person plays."""

    def __init__(self, post: Post, answers: Answers, devices: Devices | None) -> None:
        self._post, self._answers, self._devices = post, answers, devices
        self.plugged: dict[int, dict[str, Any]] = {}
        self._opened: dict[int, Joystick] = {}
        self.controls = Controls()
        #: Whether the game has started the module. In a person's run the real one always is.
        self.is_started = self._is_legacy = False

    def install(self, patches: Patches) -> None:
        self._is_legacy, module = patches.is_legacy, pygame.joystick
        patches.disguise(Joystick, module.JoystickType)
        for each in pygame, module:
            patches.set_checked(each, self._check_open, Joystick=lambda index: self._open(index))
        patches.set_checked(module, self._check_started, get_count=lambda: len(self.plugged))
        if self._is_legacy:
            return
        patches.set(module, JoystickType=Joystick)
        patches.set_checked(module, get_init=lambda: self.is_started)
        for each in pygame, module:
            patches.after(each, "init", lambda: setattr(self, "is_started", True))
            patches.after(each, "quit", lambda: setattr(self, "is_started", False))

    def _check_started(self, real: Any, /) -> None:
        if not self.is_started:
            raise pygame.error("joystick system not initialized")

    def _check_open(self, real: Any, index: Any, /) -> None:
        operator.index(index)
        self._check_started(real)
        self.check_index(index, len(self.plugged), "device number")

    def check_index(self, index: int, count: int, what: str) -> None:
        if not (self._is_legacy or 0 <= operator.index(index) < count):
            raise pygame.error(f"Invalid joystick {what}")

    def _open(self, index: int) -> Joystick:
        if index >= len(self.plugged):
            raise pygame.error("Invalid joystick device number")
        opened = Joystick(self, number := sorted(self.plugged)[index])
        return opened if self._is_legacy else self._opened.setdefault(number, opened)

    def ask(self, number: int, method: str, given: Any, options: Any) -> Any:
        def real() -> Any:
            assert self._devices
            return getattr(self._devices.joystick(number), method)(*given, **options)

        return self._answers.ask(f"joy{number}.{method}", real, _QUERIES[method])

    def plug(self, about: dict[str, Any]) -> None:
        number = int(about.get("joy", 0))
        self.plugged[number] = about
        self._opened.pop(number, None)
        index = sorted(self.plugged).index(number)
        guid = _QUERIES["get_guid"]
        with contextlib.suppress(pygame.error):  # it is already unplugged
            guid = self.ask(number, "get_guid", (), {})
        self._post(pygame.event.Event(pygame.JOYDEVICEADDED, device_index=index, guid=guid))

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
            number = int(name[3])
            self._post(pygame.event.Event(kind, joy=number, instance_id=number, **fields))
