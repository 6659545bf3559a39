"""Shims for `select` and `selectors`. What is ready outside is recorded, and the rest is real."""

import select
import selectors
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ...in_place import original
from ...patches import Patches
from ...tool_work import shims
from ..callers import is_from_process_module
from ..clocks import SECOND, UPTIME
from ..threads.scheduler import Wait, Woken
from .calls import Call
from .channels import Channel
from .game_calls import GameCalls
from .log import ExchangeLog

#: Descriptors, each with a mask of what it is ready for.
Ready = list[tuple[int, int]]
#: Makes the real call with this time-out.
Look = Callable[[float | None], Ready]

_SELECTORS = ("SelectSelector", "_PollLikeSelector", "EpollSelector", "KqueueSelector")
_FREE_NAP = 0.005  # seconds
_READABLE = 1  # as a mask of `poll` and of `epoll`


class Polls:
    def __init__(self, patches: Patches, log: ExchangeLog, game_calls: GameCalls) -> None:
        self._log, self._game_calls, self._channels = log, game_calls, log.channels
        patches.set(select, select=partial(self._select, original(select.select)))
        for kind in filter(None, (getattr(selectors, name, None) for name in _SELECTORS)):
            patches.set(kind, select=self._selector_shim(vars(kind)["select"]))
        if hasattr(select, "poll"):
            kind = type(select.poll())
            patches.set(kind, poll=self._poller_shim(vars(kind)["poll"], 1000))
        if hasattr(select, "epoll"):
            patches.set(select.epoll, poll=self._poller_shim(vars(select.epoll)["poll"], 1))

    def _is_wanted(self) -> bool:
        return self._game_calls.is_game() and not is_from_process_module(sys._getframe())

    def _select(
        self, real: Any, reads: Any, writes: Any, errors: Any, timeout: Any = None, /
    ) -> Any:
        if not self._is_wanted() or (timeout or 0) < 0:
            return real(reads, writes, errors, timeout)
        groups = [[*group] for group in (reads, writes, errors)]
        if not all(map(_is_descriptor, (x for group in groups for x in group))):
            return real(*groups, 0)  # which raises

        def look(seconds: float | None) -> Ready:
            return _with_masks(real(*groups, seconds))

        ready = {*self._wait(look, _with_masks(groups[:2]), timeout)}
        return tuple(
            [each for each in group if (_descriptor(each), 1 << at) in ready]
            for at, group in enumerate(groups)
        )

    def _selector_shim(self, real: Any) -> Callable[..., Any]:
        def select_(selector: Any, timeout: float | None = None) -> Any:
            if not self._is_wanted():
                return real(selector, timeout)
            keys = selector.get_map()
            watched = [(key.fd, key.events) for key in keys.values()]

            def look(seconds: float | None) -> Ready:
                return [(key.fd, events) for key, events in real(selector, seconds)]

            ready = self._wait(look, watched, None if timeout is None else max(timeout, 0))
            return [(keys[fd], events) for fd, events in ready if fd in keys]

        return select_

    def _poller_shim(self, real: Any, units_a_second: int) -> Callable[..., Any]:
        def poll(poller: Any, timeout: Any = None, *more: Any, **options: Any) -> Any:
            if not self._is_wanted():
                return real(poller, timeout, *more, **options)

            def look(seconds: float | None) -> Any:
                return real(poller, seconds and seconds * units_a_second, *more, **options)

            is_endless = timeout is None or timeout < 0
            return self._wait(look, None, None if is_endless else timeout / units_a_second)

        return poll

    def _wait(self, look: Look, watched: Ready | None, timeout: float | None) -> Ready:
        """`watched` is None for an object that does not tell what it watches."""
        log, scheduler = self._log, self._log.scheduler
        call = self._call(look, watched)
        if not (scheduler and scheduler.current()) or scheduler.is_deadlocked:
            return self._wait_freely(call, look, timeout)
        # Computed from the seconds that asyncio's loop sees, or rounding could wake it too early.
        start = (UPTIME + scheduler.clock.now) / SECOND
        due = None if timeout is None else int((start + timeout) * SECOND) + 1 - UPTIME
        wait = Wait(lambda: bool(self._inside(look)), due, is_on_descriptor=True)
        while True:
            found = self._inside(look) + (self._as_descriptors(log.poll(call)) if call else [])
            if found or timeout == 0 or (due is not None and scheduler.clock.now >= due):
                return found
            if call and (log.is_live or log.is_within_recording):
                woken = log.wait(call._replace(name="wait"), wait)
            else:
                woken = scheduler.wait(wait)
            if woken is Woken.RELEASED:
                return self._wait_freely(call, look, scheduler.seconds_until(due))

    def _call(self, look: Look, watched: Ready | None) -> Call | None:
        """Returns the call that asks which channels are ready, or None if none is watched."""
        if watched is None:
            channels = [each for each in self._channels.open() if each.number]
        else:
            channels = [channel for fd, _ in watched if (channel := self._channels.at(fd))]
        if not channels:
            return None
        if self._log.is_live:
            for channel in channels:
                self._log.live.note_use(channel)
        shim = max((each.shim for each in channels), key=lambda shim: (shim.is_private, shim.name))
        # Once the recording is left they are all ready, so that the game finds them closed.
        fallback = self._outside(watched) if watched else [(x.number, _READABLE) for x in channels]
        return Call(Channel(shim), "select", lambda: self._outside(look(0)), fallback, list)

    def _inside(self, look: Look) -> Ready:
        """Returns the ready descriptors that have no channel, and so are not recorded."""
        with shims(on=False):
            return sorted(each for each in look(0) if not self._channels.at(each[0]))

    def _outside(self, ready: Ready) -> Ready | None:
        """Returns those that have a channel, with its number in place of the descriptor."""
        return [
            (each.number, mask) for fd, mask in ready if (each := self._channels.at(fd))
        ] or None

    def _wait_freely(self, call: Call | None, look: Look, timeout: float | None) -> Ready:
        """Waits in real time, for a class game or a free thread."""
        if not call:
            with shims(on=False):
                return look(timeout)
        call = call._replace(real=lambda: self._outside(look(timeout)))
        while True:
            found = self._as_descriptors(self._log.poll(call)) + self._inside(look)
            if found or self._log.is_live:
                return found
            time.sleep(_FREE_NAP if timeout is None else timeout)
            if timeout is not None:
                return self._inside(look)

    def _as_descriptors(self, found: Any) -> Ready:
        """Undoes `_outside`, and drops what a damaged recording holds in place of a pair."""
        pairs = (x for x in found or () if type(x) is tuple and [*map(type, x)] == [int, int])
        ready = ((self._channels.descriptor_of(number), mask) for number, mask in pairs)
        return [each for each in ready if each[0] >= 0]


def _descriptor(thing: Any) -> int:
    return thing if isinstance(thing, int) else thing.fileno()


def _with_masks(groups: Iterable[Iterable[Any]]) -> Ready:
    """Gives the descriptors in `select`'s three lists the masks 1, 2 and 4."""
    return [(_descriptor(each), 1 << at) for at, group in enumerate(groups) for each in group]


def _is_descriptor(thing: Any) -> bool:
    return (isinstance(thing, int) or hasattr(thing, "fileno")) and _descriptor(thing) >= 0
