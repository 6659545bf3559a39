"""The game's event queue. pygame's own is read only by the tool, and only for a person's input."""

import operator
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import pygame

from ...in_place import original
from ...patches import Check, Patches
from ..clocks import MS
from ..game_clock import GameClock

#: Adds an event to the game's queue.
Post = Callable[[Any], Any]

_CAPACITY = 65535  # as in SDL
_WAIT_STEP = 16 * MS  # per frame of `wait`, or a person's run would record thousands a second

_real_peek, _real_get_blocked = original(pygame.event.peek), original(pygame.event.get_blocked)


def _types(given: Any) -> list[int]:
    return [*given] if isinstance(given, Iterable) else [given]


def _check_types(real: Any, types: Any, /) -> None:
    """Raises for bad event types or no display, without reading or changing the real queue."""
    _real_get_blocked(() if types is None else types)


def _check_peek(real: Any, eventtype: Any = None, pump: Any = True) -> None:
    _check_types(real, eventtype)


def _check_get(real: Any, eventtype: Any = None, pump: Any = True, exclude: Any = None) -> None:
    if eventtype is not None and exclude is not None:
        real(eventtype, False, exclude)
    _check_types(real, exclude if eventtype is None else eventtype)


def _check_wait(real: Any, timeout: Any = 0) -> None:
    _check_types(real, None)
    operator.index(timeout)


def _check_post(real: Any, event: Any, /) -> None:
    _check_types(real, None)
    if not isinstance(event, pygame.event.EventType):
        real(event)


_CHECKS: dict[str, Check] = {
    "get": _check_get,
    "wait": _check_wait,
    "post": _check_post,
    **dict.fromkeys(("peek", "clear"), _check_peek),
    **dict.fromkeys(("poll", "pump"), lambda real, /: _check_types(real, None)),
    **dict.fromkeys(("set_blocked", "set_allowed"), _check_types),
    "get_blocked": lambda real, types, /: real(types),
}


class EventQueue:
    """`on_poll` is called when the game polls for input. Calling `next_frame` ends a frame."""

    def __init__(
        self, clock: GameClock, on_poll: Callable[[], None], next_frame: Callable[[], None]
    ) -> None:
        self._clock, self._on_poll, self._next_frame = clock, on_poll, next_frame
        self._events: deque[Any] = deque()
        #: Includes every queued event's type, so that `get` need not search a full queue in vain.
        self._queued_types: set[int] = set()
        # The blocked types or, if `_blocks_all` is set, the allowed ones.
        self._listed: set[int] = set()
        self._blocks_all = self._is_legacy = False

    def install(self, patches: Patches) -> None:
        self._is_legacy = patches.is_legacy
        for name, check in _CHECKS.items():
            patches.set_checked(pygame.event, check, **{name: getattr(self, name)})
        patches.after(pygame, "quit", self.reset)

    def reset(self) -> None:
        self._events.clear()
        self.set_allowed(None)

    def post(self, event: Any) -> bool:
        is_taken = not self.get_blocked(event.type) and len(self._events) < _CAPACITY
        if is_taken:
            self._events.append(event)
            self._queued_types.add(event.type)
        return is_taken

    def pump(self) -> None:
        self._on_poll()

    def get(self, eventtype: Any = None, pump: bool = True, exclude: Any = None) -> list[Any]:
        if pump:
            self._on_poll()
        wanted = None if eventtype is None else _types(eventtype)
        if wanted is not None and self._queued_types.isdisjoint(wanted):
            return []
        unwanted = [] if exclude is None else _types(exclude)
        taken, left = list[Any](), deque[Any]()
        for event in self._events:
            is_wanted = (wanted is None or event.type in wanted) and event.type not in unwanted
            (taken.append if is_wanted else left.append)(event)
        self._events, self._queued_types = left, {event.type for event in left}
        if wanted and not self._is_legacy:  # pygame returns them grouped by type
            taken.sort(key=lambda event: wanted.index(event.type))
        return taken

    def clear(self, eventtype: Any = None, pump: bool = True) -> None:
        self.get(eventtype, pump=False)

    def poll(self) -> Any:
        if not self._events:
            self._on_poll()
        return self._pop()

    def peek(self, eventtype: Any = None, pump: bool = True) -> Any:
        if pump and not self._events:
            self._on_poll()
        if eventtype is not None:
            return not {*_types(eventtype)}.isdisjoint(event.type for event in self._events)
        if not self._is_legacy and isinstance(_real_peek(None, False), bool):  # as in pygame-ce
            return bool(self._events)
        return self._events[0] if self._events else pygame.event.Event(pygame.NOEVENT)

    def wait(self, timeout: int = 0) -> Any:
        clock = self._clock
        deadline = clock.now + timeout * MS
        while not self._events and (timeout <= 0 or clock.now < deadline):
            ends = [clock.now + _WAIT_STEP]
            if not self._is_legacy:
                ends += [*clock.alarms(), *[deadline] * (timeout > 0)]
            clock.advance_to(min(ends))
            self._next_frame()
        return self._pop()

    def _pop(self) -> Any:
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
            self._listed.update(_types(types))
        else:
            self._listed.difference_update(_types(types))
