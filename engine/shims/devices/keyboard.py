"""The keyboard that a script sees: events, polled keys, modifiers, key repeat and text."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import pygame

from ...patches import Patches
from ..clocks import MS
from ..game_clock import GameClock
from .event_queue import Post

_SCANCODE_BIT, _SCANCODES = 1 << 30, 512
_SHIFTED = dict(zip("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?', strict=True))
_TYPED = {
    "space": " ",
    "return": "\r",
    "enter": "\r",
    "tab": "\t",
    "backspace": "\b",
    "escape": "\x1b",
}
_MODIFIERS = {
    f"{side} {key}": getattr(pygame, f"KMOD_{side[0].upper()}{key.upper()}")
    for side in ("left", "right")
    for key in ("shift", "ctrl", "alt", "meta")
}


@cache
def key_names() -> dict[str, str]:
    """Maps each `K_` constant, without that prefix, to its input name."""
    constants = (name for name in dir(pygame) if name.startswith("K_"))
    return {name[2:]: pygame.key.name(getattr(pygame, name)) for name in constants}


@cache
def _codes() -> dict[str, tuple[int, int]]:
    """Maps each input name to its key code and its scancode on a US keyboard."""
    found = {}
    for constant, name in key_names().items():
        key = getattr(pygame, f"K_{constant}")
        scancode = getattr(pygame, f"KSCAN_{constant.upper()}", 0)
        found[name] = key, key ^ _SCANCODE_BIT if key & _SCANCODE_BIT else scancode
    return found


def _code(name: str) -> tuple[int, int] | None:
    return _codes().get(name) or ((ord(name), 0) if len(name) == 1 else None)


def typed(name: str, held: Iterable[str]) -> str:
    """What a key types on a US keyboard."""
    if len(name) == 3 and name[0] == "[":
        return name[1]
    if len(name) > 1:
        return _TYPED.get(name, "")
    return _SHIFTED.get(name, name.upper()) if {"left shift", "right shift"} & {*held} else name


class Pressed(tuple[bool, ...]):
    """The result of `key.get_pressed()`: indexed by key code, and iterated by scancode."""

    keys: frozenset[int]

    @classmethod
    def of(cls, names: Iterable[str]) -> "Pressed":
        codes = [*filter(None, map(_code, names))]
        flags = [False] * _SCANCODES
        for _, scancode in codes:
            flags[scancode] = True
        pressed = cls(flags)
        pressed.keys = frozenset(key for key, _ in codes)
        return pressed

    def __getitem__(self, key: Any) -> Any:
        return tuple.__getitem__(self, key) if isinstance(key, slice) else key in self.keys

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles as pygame's own class, so that the game can load it without the tool."""
        return type(self), (tuple.__getitem__(self, slice(None)),)

    def __getattr__(self, name: str) -> frozenset[int]:
        """Derives `keys` from the scancodes, for an instance that the game built or unpickled."""
        if name != "keys":
            raise AttributeError(name)
        flags = tuple.__getitem__(self, slice(None))
        return frozenset(key for key, scancode in _codes().values() if flags[scancode])


class Keyboard:
    def __init__(self, clock: GameClock, post: Post) -> None:
        self._clock, self._post = clock, post
        self._held: frozenset[str] = frozenset()
        self._pressed = Pressed.of(())
        self._went_down: list[str] = []
        self._came_up: list[str] = []
        self._mods, self.has_focus = 0, True
        self._repeat = (0, 0)
        self._repeating: tuple[int, str, Any] | None = None
        clock.watchers.append(self._repeat_key)

    def install(self, patches: Patches) -> None:
        if not patches.is_legacy:
            self._act_as_real_wrapper(patches)
            for module in pygame, pygame.display:
                patches.after(module, "quit", self._set_repeat)
        patches.set_checked(
            pygame.key,
            get_pressed=lambda: self._pressed,
            get_just_pressed=lambda: Pressed.of(self._went_down),
            get_just_released=lambda: Pressed.of(self._came_up),
            get_mods=lambda: self._mods,
            set_mods=lambda mods: setattr(self, "_mods", mods),
            get_focused=lambda: self.has_focus,
            get_repeat=lambda: self._repeat,
            set_repeat=self._set_repeat,
        )

    def _act_as_real_wrapper(self, patches: Patches) -> None:
        real = pygame.key.ScancodeWrapper
        patches.disguise(Pressed, real)
        patches.set(pygame.key, ScancodeWrapper=Pressed)
        if "__iter__" in vars(real):  # pygame-ce refuses it
            patches.set(Pressed, __iter__=lambda _: iter(real()))

    def start_frame(self) -> None:
        self._went_down, self._came_up = [], []

    def update(self, held: frozenset[str], texts: list[str]) -> None:
        """`texts` is what these keys really typed, on the player's own keyboard layout."""
        if held == self._held:
            return
        came_up = sorted(self._held - held)
        # Modifiers first, so that a chord that falls within one frame is still a chord.
        went_down = sorted(held - self._held, key=lambda name: (name not in _MODIFIERS, name))
        self._came_up += came_up
        self._went_down += went_down
        self._held, self._pressed = held, Pressed.of(held)
        for name in came_up:
            self._mods &= ~_MODIFIERS.get(name, 0)
            self._send(pygame.KEYUP, name, typed(name, held))
            if self._repeating and self._repeating[1] == name:
                self._repeating = None
        for name in went_down:
            self._mods |= _MODIFIERS.get(name, 0)
            self._mods ^= pygame.KMOD_CAPS * (name == "caps lock")
            is_sure = len(texts) == len(went_down) == 1
            event = self._send(pygame.KEYDOWN, name, texts[0] if is_sure else typed(name, held))
            if event is not None and self._repeat[0]:
                self._repeating = self._clock.now + self._repeat[0] * MS, name, event

    def _send(self, kind: int, name: str, text: str) -> Any:
        code = _code(name)
        if code is None:
            return None
        event = pygame.event.Event(
            kind, unicode=text, key=code[0], mod=self._mods, scancode=code[1], window=None
        )
        self._post(event)
        return event

    def _set_repeat(self, delay: int = 0, interval: int = 0) -> None:
        self._repeat, self._repeating = (delay, (interval or delay) if delay else 0), None

    def _repeat_key(self) -> None:
        while self._repeating and self._repeating[0] <= self._clock.now:
            due, name, event = self._repeating
            self._repeating = due + self._repeat[1] * MS, name, event
            self._post(pygame.event.Event(event.type, {**event.dict}))
