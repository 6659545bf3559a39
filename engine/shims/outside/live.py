"""Makes calls for real, in a run that may reach outside."""

import contextlib
import threading
import time
from _thread import get_ident, start_new_thread
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from ...tool_work import shims, this_thread
from ..clocks import SECOND
from ..threads.scheduler import Scheduler, Wait, Woken
from .calls import Call, IsReady
from .channels import STANDARD_INPUT, Channel, Channels
from .outcomes import NOTHING, outcome_of

#: An answer may be on its way for this much game time after a call on a channel that is still open.
_AWAITED_FOR = 10 * SECOND

#: Returns a context manager inside which time does not count toward a hang.
Waiting = Callable[[], contextlib.AbstractContextManager[None]]


class Returned(NamedTuple):
    outcome: str
    #: These two mean what they do in `Exchange`.
    turn: int = 0
    waited: int = 0


class LiveCalls:
    def __init__(self, scheduler: Scheduler | None, channels: Channels, waiting: Waiting) -> None:
        self._scheduler, self._channels, self._waiting = scheduler, channels, waiting
        self._main, self._prompts = get_ident(), 0
        self._last_used: int | None = None
        #: The game times of the last two attempts to connect. A game that retries awaits a server.
        self._connected_at = deque[Any](maxlen=2)
        self.is_person = False
        #: Whether the run has done something outside that a second run must not repeat.
        self.has_reached_out = False

    def make(self, call: Call, is_ready: IsReady | None) -> Returned:
        is_prompt = call.channel.shim is STANDARD_INPUT
        self.has_reached_out |= call.sent is not None or (is_prompt and call.brings_data)
        self._prompts += is_prompt
        try:
            returned = self._make(call, is_ready)
        finally:
            self._prompts -= is_prompt
            if not is_prompt:
                self.note_use(call.channel)
        if call.name.startswith("connect") and self._last_used not in self._connected_at:
            self._connected_at.append(self._last_used)
        return returned

    def _make(self, call: Call, is_ready: IsReady | None) -> Returned:
        with shims(on=False):
            if is_ready is None or is_ready():
                return Returned(outcome_of(call.real))
        if (scheduler := self._scheduler) and scheduler.is_needed():
            background = _BackgroundCall(call.real)
            while (woken := scheduler.wait(Wait(arrival=background))) is Woken.READY:
                pass
            place = (scheduler.turn, scheduler.waited) if woken is Woken.ARRIVED else ()
            return Returned(background.outcome(), *place)
        began, is_main = time.perf_counter(), get_ident() == self._main
        with shims(on=False), self.waiting() if is_main else contextlib.nullcontext():
            outcome = outcome_of(call.real)
        return Returned(outcome, waited=round((time.perf_counter() - began) * SECOND))

    def note_use(self, channel: Channel) -> None:
        if self._scheduler:
            self._last_used = channel.used_at = self._scheduler.clock.now

    def is_awaited(self) -> bool:
        """Whether game time must keep pace with real time, since an answer may be on its way."""
        if self._last_used is None or not self._scheduler:
            return False
        since = self._scheduler.clock.now - _AWAITED_FOR
        is_retrying = sum(moment > since for moment in self._connected_at) == 2
        return self._last_used > since and (
            is_retrying or any(x.used_at > since for x in self._channels.open())
        )

    def waiting(self, is_excused: bool = False) -> contextlib.AbstractContextManager[None]:
        """A wait in this block is no hang if it is excused, a person plays or a prompt is open."""
        is_excused = is_excused or self.is_person or bool(self._prompts)
        return self._waiting() if is_excused else contextlib.nullcontext()


class _LiveArrival:
    is_live = True

    def is_lost(self) -> bool:
        return False


class PolledArrival(_LiveArrival):
    def __init__(self, look: Callable[[], object]) -> None:
        self._look = look

    def has_come(self) -> bool:
        return outcome_of(self._look) != NOTHING


class _BackgroundCall(_LiveArrival):
    """Blocks a thread of ours, while the game's threads take their turns."""

    def __init__(self, real: Callable[[], object]) -> None:
        self._done = threading.Lock()
        self._outcome: str | BaseException = ""
        with shims(on=False):
            self._done.acquire()
            start_new_thread(self._run, (real,))

    def _run(self, real: Callable[[], object]) -> None:
        this_thread.are_shims_off = True
        try:
            self._outcome = outcome_of(real)
        except BaseException as error:
            self._outcome = error
        self._done.release()

    def has_come(self) -> bool:
        return not self._done.locked()

    def outcome(self) -> str:
        with shims(on=False), self._done:
            if isinstance(self._outcome, BaseException):
                raise self._outcome
            return self._outcome
