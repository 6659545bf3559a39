"""The game's event queue. pygame's own is read only by the tool, and only for a person's input."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import pygame

from ..stand_ins.clocks import MS
from ..stand_ins.patches import Patches
from .clock import GameClock

_LONGEST = 65535  # as in SDL
_NAP = 16 * MS  # between the frames of a wait, or a person's run would record thousands a second


def _types(given: Any) -> set[int]:
    return {*given} if isinstance(given, Iterable) else {given}


class EventQueue:
    """`on_look` is told when the game looks for input, and `next_frame` ends a frame."""

    def __init__(
        self, clock: GameClock, on_look: Callable[[], None], next_frame: Callable[[], None]
    ) -> None:
        self._clock, self._on_look, self._next_frame = clock, on_look, next_frame
        self._events: deque[Any] = deque()
        # Blocked are those listed or, when all are blocked by default, those not listed.
        self._listed: set[int] = set()
        self._blocks_all = False

    def install(self, patches: Patches) -> None:
        names = [
            "get",
            "poll",
            "peek",
            "wait",
            "clear",
            "post",
            "pump",
            "set_blocked",
            "set_allowed",
            "get_blocked",
        ]
        patches.set(pygame.event, **{name: getattr(self, name) for name in names})
        patches.after(pygame, "quit", self._reset)
        with contextlib.suppress(AttributeError, KeyError):
            patches.set(vars(pygame)["fastevent"], **{name: getattr(self, name) for name in names})

    def _reset(self) -> None:
        self._events.clear()
        self.set_allowed(None)

    def post(self, event: Any) -> bool:
        if not isinstance(event, pygame.event.EventType):
            raise TypeError(f"argument 1 must be pygame.event.Event, not {type(event).__name__}")
        is_taken = not self.get_blocked(event.type) and len(self._events) < _LONGEST
        if is_taken:
            self._events.append(event)
        return is_taken

    def pump(self) -> None:
        self._on_look()

    def get(self, eventtype: Any = None, pump: bool = True, exclude: Any = None) -> list[Any]:
        if pump:
            self._on_look()
        wanted = None if eventtype is None else _types(eventtype)
        unwanted = set() if exclude is None else _types(exclude)
        taken, left = list[Any](), deque[Any]()
        for event in self._events:
            is_wanted = (wanted is None or event.type in wanted) and event.type not in unwanted
            (taken.append if is_wanted else left.append)(event)
        self._events = left
        return taken

    def clear(self, eventtype: Any = None, pump: bool = True) -> None:
        self.get(eventtype, pump=False)

    def poll(self) -> Any:
        if not self._events:
            self._on_look()
        return self._events.popleft() if self._events else pygame.event.Event(pygame.NOEVENT)

    def peek(self, eventtype: Any = None, pump: bool = True) -> Any:
        if pump and not self._events:
            self._on_look()
        if eventtype is None:
            return self._events[0] if self._events else pygame.event.Event(pygame.NOEVENT)
        return not _types(eventtype).isdisjoint(event.type for event in self._events)

    def wait(self, timeout: int = 0) -> Any:
        deadline = self._clock.now + timeout * MS
        while not self._events and (timeout <= 0 or self._clock.now < deadline):
            self._clock.advance_to(self._clock.now + _NAP)
            self._next_frame()
        return self._events.popleft() if self._events else pygame.event.Event(pygame.NOEVENT)

    def set_blocked(self, type: Any) -> None:
        self._set(type, blocked=True)
        self._events = deque(event for event in self._events if not self.get_blocked(event.type))

    def set_allowed(self, type: Any) -> None:
        self._set(type, blocked=False)

    def get_blocked(self, type: Any) -> bool:
        return any((kind in self._listed) != self._blocks_all for kind in _types(type))

    def _set(self, types: Any, blocked: bool) -> None:
        if types is None:
            self._listed, self._blocks_all = set(), blocked
        elif blocked != self._blocks_all:
            self._listed |= _types(types)
        else:
            self._listed -= _types(types)
