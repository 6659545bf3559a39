"""Takes a script's clocks, timers and input devices back to an earlier frame, or on to a later."""

import gc
from collections import deque
from dataclasses import dataclass
from typing import Any

import pygame

from ...shims.devices.input import Input
from ...shims.game_clock import GameClock
from ...shims.timing import Timers

_Attributes = dict[str, Any]
_THREAD = "_thread"  # the clock's, which is another in each process


@dataclass(frozen=True, slots=True)
class Bookmark:
    """It can be pickled, unless an event that is waiting holds something that cannot."""

    shims: tuple[_Attributes, ...]
    clocks: tuple[_Attributes, ...]


@dataclass(frozen=True, slots=True)
class _Event:
    """pygame's own cannot be pickled."""

    type: int
    fields: _Attributes


class _NotDataError(Exception):
    pass


class Bookmarks:
    """Use it between frames."""

    def __init__(self, clock: GameClock, devices: Input, timers: Timers) -> None:
        own = vars(devices)
        parts = (own[name] for name in ("_keyboard", "_mouse", "_joysticks", "_queue", "_answers"))
        watchers = (getattr(watcher, "__self__", clock) for watcher in clock.watchers)
        self._shims = [*dict.fromkeys((clock, devices, timers, *parts, *watchers))]

    def take(self) -> Bookmark:
        return Bookmark(tuple(map(_data_of, self._shims)), tuple(map(_data_of, _clocks())))

    def go_to(self, bookmark: Bookmark) -> None:
        for parts, marked in (self._shims, bookmark.shims), (_clocks(), bookmark.clocks):
            for part, attributes in zip(parts, marked, strict=False):
                vars(part).update(_copied(attributes))


def _clocks() -> list[Any]:
    """The script's `Clock` objects, the last to tick first."""
    kind = pygame.time.Clock
    found: list[Any] = [each for each in gc.get_referrers(kind) if type(each) is kind]
    return sorted(found, key=lambda clock: -clock._ticks[-1])


def _data_of(part: object) -> _Attributes:
    """Leaves out the attributes that connect it to other parts."""
    found = {}
    for name, value in vars(part).items():
        try:
            found[name] = _copied(value)
        except _NotDataError:
            continue
    found.pop(_THREAD, None)
    return found


def _copied(value: Any) -> Any:
    """Also turns each of pygame's events into one of ours, and each of ours into pygame's."""
    kind = type(value)
    if kind is _Event:
        return pygame.event.Event(value.type, {**value.fields})
    if isinstance(value, pygame.event.EventType):
        return _Event(value.type, {**value.dict})
    if kind in (list, tuple, set):
        return kind(map(_copied, value))
    if kind is deque:
        return deque(map(_copied, value), value.maxlen)
    if kind is dict:
        return {key: _copied(item) for key, item in value.items()}
    if value is None or isinstance(value, int | float | str | tuple | frozenset):
        return value
    raise _NotDataError
