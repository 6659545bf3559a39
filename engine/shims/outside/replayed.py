"""Answers calls from a recording, each at its place, in a run that may not reach outside."""

import sys
import time
from collections.abc import Callable

from ...input.exchanges import FREE_THREAD, Exchange, Sent
from ..threads.scheduler import Scheduler, Wait, Woken
from .calls import Call, Progress
from .live import Returned
from .outcomes import NOTHING, failure, is_result, outcome_of, result_of
from .recorded import Key, RecordedExchanges

_FREE_NAP, _FREE_PATIENCE = 0.001, 0.2  # real seconds


class ReplayedCalls:
    def __init__(
        self,
        recorded: RecordedExchanges,
        last_frame: int,
        progress: Progress,
        scheduler: Scheduler | None,
        warn: Callable[[str], None],
    ) -> None:
        self._recorded, self._last_frame, self._warn = recorded, last_frame, warn
        self.progress, self.scheduler = progress, scheduler
        self.has_left_recording = last_frame < 0

    @property
    def is_within_recording(self) -> bool:
        # A class game's last frame is drawn after its state is taken.
        is_within = self.progress.frame <= self._last_frame + 1
        return is_within and not (self.progress.is_over or self.has_left_recording)

    def call(self, call: Call, key: Key, may_block: bool) -> Returned:
        if not (recorded := self._await(call, key, may_block)):
            return Returned(self._unrecorded(call, key))
        turn = self.scheduler.turn if self.scheduler and recorded.turn else 0
        return Returned(self._take(call, key, recorded), turn, recorded.waited)

    def poll(self, call: Call, key: Key, count: int) -> str:
        recorded = self._recorded.next(key)
        if recorded and (recorded.frame, recorded.poll) <= (self.progress.frame, count):
            return self._take(call, key, recorded)
        return NOTHING if self.is_within_recording else self._unrecorded(call, key)

    def _await(self, call: Call, key: Key, may_block: bool) -> Exchange | None:
        """Waits until the recorded call's place in the run, and returns it."""
        recorded, scheduler = self._recorded.next(key), self.scheduler
        # A blocking call with no record was still waiting when the recording ended. Of those that
        # send, only another thread's attempt to connect is likely to have been.
        is_pending = may_block and not recorded and self.is_within_recording
        is_pending = is_pending and (call.sent is None or (key.thread != 0 and not call.sent))
        if key.thread == FREE_THREAD:
            return self._await_freely(recorded, is_pending)
        is_later = recorded and recorded.frame > self.progress.frame
        has_waited = recorded and recorded.turn
        if call.sent is not None and is_later and not has_waited:
            return None  # a send that the recording did not make
        if scheduler and (is_pending or has_waited or (is_later and may_block)):
            wait = Wait(arrival=RecordedArrival(self, recorded))
            while (woken := scheduler.wait(wait)) is Woken.READY:
                pass
            if woken is Woken.RELEASED and key.thread:
                return self._await_freely(recorded, is_pending)
        return recorded

    def _await_freely(self, recorded: Exchange | None, is_pending: bool) -> Exchange | None:
        """A free thread waits for the recorded frame, unless the main one seems to wait for it."""
        progress, frame, idle = self.progress, self.progress.frame, 0.0
        while self.is_within_recording and (is_pending or (recorded and recorded.frame > frame)):
            time.sleep(_FREE_NAP)
            frame, idle = progress.frame, idle + _FREE_NAP if frame == progress.frame else 0.0
            if recorded and idle > _FREE_PATIENCE:
                break
        return recorded

    def _take(self, call: Call, key: Key, recorded: Exchange) -> str:
        self._compare(call, recorded)
        outcome = self._recorded.take(recorded)
        is_valid = not is_result(outcome) or call.can_return(result_of(outcome))
        return outcome if is_valid else self._fallback(call, key)

    def _compare(self, call: Call, recorded: Exchange | None) -> None:
        is_withheld = call.channel.shim.name in self._recorded.withheld
        if call.sent is not None and self.is_within_recording and not is_withheld:
            self._recorded.compare(recorded, call.address, Sent.of(call.sent))

    def _unrecorded(self, call: Call, key: Key) -> str:
        self._compare(call, None)
        is_known = (key.shim, key.channel) in self._recorded.channels
        if call.extra_send and is_known and self.is_within_recording:
            return outcome_of(call.extra_send)
        return self._fallback(call, key)

    def _fallback(self, call: Call, key: Key) -> str:
        shim, fallback = call.channel.shim, call.fallback
        if shim.name in self._recorded.withheld:
            cause = "The recording leaves out what is private, so the run"
        elif self._last_frame < 0:
            cause = "Only a person's or the monkey's run reaches outside, so this one"
        else:
            cause = "The run asked for more than its recording holds, and"
        if self.progress.is_over and key.thread:
            sys.exit()  # which ends this thread in silence
        if not (self.progress.is_over or call.is_harmless):
            where = f" ({call.address})" * bool(call.address)
            self._warn(f"{cause} found {shim.when_closed}{where}. -live lets it reach outside.")
        if isinstance(fallback, Exception):
            return failure(fallback)
        return outcome_of(lambda: fallback)


class RecordedArrival:
    is_live = False

    def __init__(self, calls: ReplayedCalls, recorded: Exchange | None) -> None:
        self._calls, self._recorded = calls, recorded

    def has_come(self) -> bool:
        calls, recorded = self._calls, self._recorded
        if recorded is None or calls.scheduler is None:
            return not calls.is_within_recording
        return (recorded.frame, recorded.turn) <= (calls.progress.frame, calls.scheduler.turn)

    def is_lost(self) -> bool:
        return self._recorded is None or self._recorded.frame > self._calls.progress.frame
