"""Every call that reaches outside goes through here: it is made or replayed, and then recorded."""

import contextlib
import os
from _thread import get_ident
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from ....statediff import Difference
from ...errors import UsageError
from ...input.exchanges import FREE_THREAD, LONGEST_WAIT, WITHHELD, Exchange, Sent
from ...tool_work import ToolWork
from ..clocks import SECOND
from ..threads.scheduler import Scheduler, Wait, Woken
from .calls import Call, IsReady, Progress
from .channels import THREADS, Channels
from .live import LiveCalls, PolledArrival, Returned, Waiting
from .outcomes import NOTHING, is_result, result_of, size_of
from .recorded import Key, Position, RecordedExchanges
from .replayed import RecordedArrival, ReplayedCalls


@dataclass(frozen=True, slots=True, kw_only=True)
class OutsideOptions:
    #: Whether the game reaches the network, standard input and its programs.
    is_live: bool = True
    recorded: Sequence[Exchange] = ()
    #: The last frame of the recording that is replayed, or -1.
    last_frame: int = -1
    stores_private: bool = True
    on_exchange: Callable[[Exchange], None] = lambda _: None
    waiting: Waiting = contextlib.nullcontext


class ExchangeLog:
    def __init__(
        self, options: OutsideOptions, warn: Callable[[str], None], scheduler: Scheduler | None
    ) -> None:
        self._options, self._warn, self.scheduler = options, warn, scheduler
        self.is_live, self.channels, self.progress = options.is_live, Channels(), Progress()
        self.recorded = RecordedExchanges(options.recorded)
        self.live = LiveCalls(scheduler, self.channels, options.waiting)
        self._replayed = ReplayedCalls(
            self.recorded, options.last_frame, self.progress, scheduler, self.note_refusal
        )
        if scheduler:
            scheduler.never_late = {x.thread for x in options.recorded if x.shim != THREADS.name}
        #: Called for a poll that finds nothing, which counts as a step of its thread.
        self.on_step: Callable[[], None] = lambda: None
        #: Ends the run, in a way that the game cannot catch, if an exchange cannot be stored.
        self.end_run: Callable[[UsageError], NoReturn] | None = None
        #: Whether the game was kept from the network or a program.
        self.has_refused = False
        self._process, self._main = os.getpid(), get_ident()
        self._polls: Counter[Key] = Counter()
        self._withheld: set[str] = set()
        self._at_start: tuple[Position, int] | None = None

    # ---- For hosts.

    def start_game(self) -> None:
        """A game that is built again in the same process takes the same exchanges again."""
        self._at_start = self._at_start or (self.recorded.position.copy(), self.channels.count)
        self.recorded.position, self.channels.count = self._at_start[0].copy(), self._at_start[1]
        self.progress.frame = 0

    def end_frame(self) -> None:
        self.progress.frame += 1
        if self._polls:
            self._polls.clear()

    def differences(self) -> list[Difference]:
        """Compares this frame's sends with the recording's. Call it as the frame ends."""
        return [] if self.is_live else self.recorded.differences(self.progress.frame)

    @property
    def is_within_recording(self) -> bool:
        return self._replayed.is_within_recording

    def record_cut(self, frame: int, turn: int, steps: int, charge: int) -> None:
        thread = self._thread()
        self._store(Exchange(THREADS.name, False, thread, 0, "cut", frame, steps, turn, charge))

    # ---- For shims.

    def call(self, call: Call, is_ready: IsReady | None = None, takes_time: bool = True) -> Any:
        """Pass `is_ready` if the call can block. With `takes_time` its wait moves game time."""
        key = self._key(call)
        if self.is_live:
            returned = self.live.make(call, is_ready)
        else:
            returned = self._replayed.call(call, key, may_block=is_ready is not None)
        self._record(call, key, returned if takes_time else returned._replace(waited=0))
        return result_of(returned.outcome)

    def poll(self, call: Call, if_nothing: Exception | None = None) -> Any:
        """Makes a call that does not wait. None means that nothing has come, and is not stored."""
        key = self._key(call)
        self._polls[key] += key.thread != FREE_THREAD
        if self.is_live:
            outcome = self.live.make(call, None).outcome
        else:
            outcome = self._replayed.poll(call, key, self._polls[key])
        if outcome != NOTHING:
            self._record(call, key, Returned(outcome), self._polls[key])
            return result_of(outcome)
        self.on_step()
        if if_nothing:
            raise if_nothing
        return None

    def wait(self, call: Call, wait: Wait) -> Woken:
        """Lets other threads run until `wait` is over, or the real call would return something."""
        assert self.scheduler
        key, replayed = self._key(call), self._replayed
        recorded = None if self.is_live else self.recorded.next(key)
        wait.arrival = (
            PolledArrival(call.real) if self.is_live else RecordedArrival(replayed, recorded)
        )
        if (woken := self.scheduler.wait(wait)) is Woken.ARRIVED:
            if recorded:
                self.recorded.take(recorded)
            elif not self.is_live:
                replayed.has_left_recording = True
            waited = recorded.waited if recorded else self.scheduler.waited
            self._record(call, key, Returned(NOTHING, self.scheduler.turn, waited))
        return woken

    def recorded_result(self, call: Call) -> Any:
        """The next result of such a call, if the recording has one. The real call is not made."""
        recorded = self.recorded.next(key := self._key(call))
        if not (recorded and is_result(recorded.outcome)):
            return None
        self._record(call, key, Returned(self.recorded.take(recorded)))
        return result if call.can_return(result := result_of(recorded.outcome)) else None

    @property
    def now(self) -> int:
        return self.scheduler.clock.now if self.scheduler else 0

    def time_out(self, start: int, seconds: float) -> None:
        """Moves game time on for a call that takes none unless it times out."""
        self._advance_clock(start + round(seconds * SECOND) - self.now)

    def note_refusal(self, warning: str) -> None:
        self.has_refused = True
        with ToolWork():
            self._warn(warning)

    def _thread(self) -> int:
        if task := self.scheduler and self.scheduler.tasks.get(get_ident()):
            return task.number
        return 0 if get_ident() == self._main else FREE_THREAD

    def _key(self, call: Call) -> Key:
        return Key(call.channel.shim.name, self._thread(), call.channel.number, call.name)

    def _advance_clock(self, duration: int) -> int:
        if not (self.scheduler and self.scheduler.current()) or duration <= 0:
            return 0
        self.scheduler.clock.jump_to(self.now + (duration := min(duration, LONGEST_WAIT)))
        return duration

    def _record(self, call: Call, key: Key, returned: Returned, poll: int = 0) -> None:
        (outcome, turn, waited), frame = returned, self.progress.frame
        shim, waited = call.channel.shim, self._advance_clock(waited)
        if shim.is_private and not self._options.stores_private:
            if shim.name not in self._withheld:
                self._withheld.add(shim.name)
                self._store(Exchange(shim.name, False, 0, 0, WITHHELD, frame))
            return
        sent = None if call.sent is None else Sent.of(call.sent)
        if sent and not self._options.stores_private:  # a command line may hold a password
            sent = sent._replace(data=None)
        address = call.address_in and is_result(outcome) and call.address_in(result_of(outcome))
        head = shim.name, shim.is_private, key.thread, key.channel, key.call, frame
        received = size_of(outcome) if call.brings_data else 0
        self._store(
            Exchange(*head, poll, turn, waited, address or call.address, received, outcome, sent)
        )

    def _store(self, exchange: Exchange) -> None:
        if os.getpid() != self._process or self.progress.is_over:
            return
        try:
            with ToolWork():
                self._options.on_exchange(exchange)
        except UsageError as error:
            if not self.end_run:
                raise
            self.end_run(error)
