"""The game controllers that a script sees, through `pygame._sdl2.controller`."""

import importlib
from typing import Any

import pygame

from ...in_place import original
from ...patches import Patches, when_imported
from ..answers import Answers

_MODULE = "pygame._sdl2.controller"
_NONE_THERE = pygame.error("Index is invalid or not a supported joystick.")
#: What each function and method returns when there is no recorded answer.
_FUNCTIONS = {"get_count": 0, "is_controller": False, "name_forindex": None}
_METHODS: dict[str, object] = {
    **dict.fromkeys(("init", "quit", "stop_rumble")),
    **dict.fromkeys(("get_init", "attached"), True),
    **dict.fromkeys(("get_button", "rumble", "set_led"), False),
    **dict.fromkeys(("get_axis", "set_mapping"), 0),
    "get_mapping": {},
}


def install(patches: Patches, answers: Answers) -> None:
    def replace() -> None:
        module = importlib.import_module(_MODULE)
        for name, default in _FUNCTIONS.items():
            if real := original(getattr(module, name, None)):
                patches.set_checked(module, None, **{name: answers.shim(real, default)})
        kind = _controller_class(module.Controller, answers)
        patches.disguise(kind, module.Controller)
        patches.set(module, Controller=kind)

    patches.stack.enter_context(when_imported(_MODULE, replace))


def _controller_class(real: Any, answers: Answers) -> type:
    class Controller:
        """Holds the real controller in a person's run, since only an open one sends events."""

        def __init__(self, device_index: int) -> None:
            def open_real() -> str:
                self._real = real(device_index)
                return str(self._real.name)

            self.id = device_index
            self.name = answers.ask(f"Controller({device_index})", open_real, _NONE_THERE)

        @classmethod
        def from_joystick(cls, joystick: Any) -> "Controller":
            return cls(joystick.get_id())

        def as_joystick(self) -> Any:
            return pygame.joystick.Joystick(self.id)

    def asking(name: str) -> Any:
        def method(self: Any, *given: Any, **options: Any) -> Any:
            question = f"controller{self.id}.{name}{[*given] * name.startswith('get_')}"
            return answers.ask(
                question, lambda: getattr(self._real, name)(*given, **options), _METHODS[name]
            )

        return method

    for name in _METHODS.keys() & {*dir(real)}:
        setattr(Controller, name, asking(name))
    return Controller
