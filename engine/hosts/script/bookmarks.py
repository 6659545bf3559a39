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
_THREAD = "_thread"  # an attribute of the clock that differs between processes


@dataclass(frozen=True, slots=True)
class Bookmark:
    """The shims' data at one frame. It can be pickled if each queued event's fields can."""

    shims: tuple[_Attributes, ...]
    clocks: tuple[_Attributes, ...]


@dataclass(frozen=True, slots=True)
class _Event:
    """A copy of a pygame event, which cannot itself be pickled."""

    type: int
    fields: _Attributes


class _NotDataError(Exception):
    pass


class Bookmarks:
    """Saves and restores the shims' data. Use it between frames."""

    def __init__(self, clock: GameClock, devices: Input, timers: Timers) -> None:
        watchers = (getattr(watcher, "__self__", clock) for watcher in clock.watchers)
        self._shims = [*dict.fromkeys((clock, devices, timers, *devices.parts, *watchers))]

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
    """Copies the attributes that are plain data, and not those that link it to other parts."""
    found = {}
    for name, value in vars(part).items():
        try:
            found[name] = _copied(value)
        except _NotDataError:
            continue
    found.pop(_THREAD, None)
    return found


def _copied(value: Any) -> Any:
    """Copies plain data deeply. A pygame event becomes an `_Event`, and the reverse."""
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
