"""Every call that reaches outside goes through here: it is made and recorded, or it is replayed."""

import contextlib
import os
import sys
import threading
import time
from _thread import get_ident, start_new_thread
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from ....statediff import Difference
from ...input.exchanges import FREE_THREAD, WITHHELD, Exchange, Sent
from ...tool_work import ToolWork, shims, this_thread
from ..clocks import SECOND
from ..threads.scheduler import Scheduler, Wait, Woken
from .channels import NETWORK, STANDARD_INPUT, THREADS, Channel, Channels
from .outcomes import failure, outcome_of, result_of, size_of
from .replay import Key, Position, Replay

#: For so much game time after a call on a channel that is still open, an answer may be on its way.
_AWAITED_FOR = 10 * SECOND
_FREE_NAP, _FREE_PATIENCE = 0.001, 0.2  # real seconds
_NOTHING = "[null]"


@dataclass(frozen=True, slots=True, kw_only=True)
class OutsideOptions:
    #: Whether the game reaches the network, standard input and its programs.
    is_live: bool = True
    recorded: Sequence[Exchange] = ()
    #: The last frame of the recording that is replayed, or -1.
    last_frame: int = -1
    stores_private: bool = True
    on_exchange: Callable[[Exchange], None] = lambda _: None
    #: A block in which time does not count toward a hang.
    waiting: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext


class Call(NamedTuple):
    channel: Channel
    name: str
    #: Makes the real call, and returns plain data.
    real: Callable[[], object]
    #: The result, or the error to raise, for a run that has left its recording.
    closed: object = None
    #: The type of a result. A recording that has another is treated as having none.
    returns: Any = object
    sent: bytes | None = None
    #: Holds the result for a send that the recording does not have, on a channel that it does.
    if_extra: list[Any] | None = None
    #: If it is not the channel's.
    address: str | None = None
    #: Finds the address in its result, if that has one.
    address_in: Callable[[Any], str] | None = None
    #: Whether `closed` will do as well as a real result, and so needs no warning.
    is_harmless: bool = False
    #: Whether its result counts as bytes received.
    brings_data: bool = False


class ExchangeLog:
    def __init__(
        self, options: OutsideOptions, warn: Callable[[str], None], scheduler: Scheduler | None
    ) -> None:
        self._options, self._warn, self.scheduler = options, warn, scheduler
        self.is_live, self.channels = options.is_live, Channels()
        self._replay = Replay(options.recorded)
        self.wrong_sends = self._replay.wrong_sends
        if scheduler:
            scheduler.punctual = {x.thread for x in options.recorded if x.shim != THREADS.name}
        self._process, self._main = os.getpid(), get_ident()
        #: The frame whose state will be taken next.
        self.frame = 0
        #: Whether a person plays; and whether the run has ended, so that only its exit code runs.
        self.is_person = self.is_over = False
        self._has_left_recording = options.last_frame < 0
        #: Whether a live run has used something that a second run would not find as it was.
        self.has_reached_out = False
        #: Whether the game has bound a socket, as a server does.
        self.has_listened = False
        self.on_step: Callable[[], None] = lambda: None
        self._polls: Counter[Key] = Counter()
        self._known = {(each.shim, each.channel) for each in options.recorded}
        self._withheld: set[str] = set()
        self._reading_input = 0
        self._last_used: int | None = None
        self._at_start: tuple[Position, int] | None = None

    # ---- For hosts.

    def start_game(self) -> None:
        """A game that is built again in the same process takes the same exchanges again."""
        self._at_start = self._at_start or (self._replay.position.copy(), self.channels.count)
        self._replay.position, self.channels.count = self._at_start[0].copy(), self._at_start[1]
        self.frame = 0

    def end_frame(self) -> None:
        self.frame += 1
        if self._polls:
            self._polls.clear()

    def differences(self) -> list[Difference]:
        """Where this frame's sends are not the recording's. Call it as the frame ends."""
        return [] if self.is_live else self._replay.differences(self.frame)

    @property
    def is_replaying(self) -> bool:
        # A class game's last frame is drawn after its state is taken.
        is_within = self.frame <= self._options.last_frame + 1
        return is_within and not (self.is_over or self._has_left_recording)

    def is_awaited(self) -> bool:
        """Whether game time must keep pace with real time, since an answer may be on its way."""
        if self._last_used is None or not self.scheduler:
            return False
        since = self.scheduler.clock.now - _AWAITED_FOR
        return self._last_used > since and any(c.used_at > since for c in self.channels.open())

    def waiting(self, is_excused: bool = False) -> contextlib.AbstractContextManager[None]:
        """A person may wait for as long as they like, and so may a prompt."""
        is_excused = is_excused or self.is_person or bool(self._reading_input)
        return self._options.waiting() if is_excused else contextlib.nullcontext()

    def recorded_cut(self, frame: int, turn: int) -> tuple[int, int] | None:
        if (cut := self._replay.cuts.get((frame, turn))) and cut[0]:
            self.record_cut(frame, turn, *cut)  # for a recording that is made of this replay
        return cut

    def record_cut(self, frame: int, turn: int, steps: int, charge: int) -> None:
        thread = self._thread()
        self._store(Exchange(THREADS.name, False, thread, 0, "cut", frame, steps, turn, charge))

    # ---- For shims.

    def call(
        self,
        call: Call,
        is_ready: Callable[[], bool] | None = None,
        takes_time: bool = True,
    ) -> Any:
        """With `is_ready` the call may block, unless that returns True."""
        key, turn, waited = self._key(call), 0, 0
        if self.is_live:
            outcome, turn, waited = self._make(call, is_ready)
        elif recorded := self._find(call, key, may_block=is_ready is not None):
            outcome, waited = self._take(call, recorded), recorded.waited
            turn = self.scheduler.turn if self.scheduler and recorded.turn else 0
        else:
            outcome = self._unrecorded(call)
        self._record(call, key, outcome, turn=turn, waited=self._pass(waited * takes_time))
        return result_of(outcome)

    def poll(self, call: Call) -> Any:
        """For a call that does not wait. None means that nothing had come, and is not recorded."""
        key, outcome = self._key(call), _NOTHING
        self._polls[key] += key[1] != FREE_THREAD
        if self.is_live:
            outcome = self._make(call, None)[0]
        elif (recorded := self._next(key)) and (recorded.frame, recorded.poll) <= (
            self.frame,
            self._polls[key],
        ):
            outcome = self._take(call, recorded)
        elif not self.is_replaying:
            outcome = self._unrecorded(call)
        if outcome == _NOTHING:
            self.on_step()
            return None
        self._record(call, key, outcome, poll=self._polls[key])
        return result_of(outcome)

    def wait(self, call: Call, wait: Wait) -> Woken:
        """Waits in turn, as `wait` says or until the real call would give something."""
        assert self.scheduler
        key = self._key(call)
        recorded = None if self.is_live else self._next(key)
        wait.arrival = _Looked(call.real) if self.is_live else _Recorded(self, recorded)
        if (woken := self.scheduler.wait(wait)) is Woken.ARRIVED:
            if recorded:
                self._replay.take(recorded)
            elif not self.is_live:
                self._has_left_recording = True
            waited = self._pass(recorded.waited if recorded else self.scheduler.waited)
            self._record(call, key, _NOTHING, turn=self.scheduler.turn, waited=waited)
        return woken

    def recorded_result(self, call: Call) -> Any:
        """The next result of such a call, if the recording has one. Nothing else is asked."""
        recorded = self._next(key := self._key(call))
        if recorded is None or type(result := result_of(recorded.outcome)) is not call.returns:
            return None
        self._record(call, key, self._replay.take(recorded))
        return result

    def note_use(self, channel: Channel) -> None:
        if self.is_live:
            self._last_used = channel.used_at = self.now

    def pass_time(self, start: int, seconds: float) -> None:
        """For a wait that took no game time, and has timed out."""
        if self.scheduler:
            self._pass(start + round(seconds * SECOND) - self.scheduler.clock.now)

    @property
    def now(self) -> int:
        return self.scheduler.clock.now if self.scheduler else 0

    def warn(self, warning: str) -> None:
        with ToolWork():
            self._warn(warning)

    # ---- A live call.

    def _make(self, call: Call, is_ready: Callable[[], bool] | None) -> tuple[str, int, int]:
        """Returns its outcome, the turn on which it returned, and the microseconds that it took."""
        scheduler, is_input = self.scheduler, call.channel.shim is STANDARD_INPUT
        self.has_reached_out |= (is_input and call.brings_data) or (
            call.channel.shim is NETWORK and call.sent is not None
        )
        if not is_input:
            self.note_use(call.channel)
        must_share = scheduler and scheduler.is_needed()
        with shims(on=False):
            if is_ready is None or is_ready():
                return outcome_of(call.real), 0, 0
        self._reading_input += is_input
        try:
            if scheduler and must_share:
                return self._make_aside(call, scheduler)
            began = time.perf_counter()
            with (
                shims(on=False),
                self.waiting() if get_ident() == self._main else contextlib.nullcontext(),
            ):
                outcome = outcome_of(call.real)
            return outcome, 0, round((time.perf_counter() - began) * SECOND)
        finally:
            self._reading_input -= is_input
            if not is_input:
                self.note_use(call.channel)

    def _make_aside(self, call: Call, scheduler: Scheduler) -> tuple[str, int, int]:
        """The real call blocks a thread of ours, while the game's threads take their turns."""
        job = _Job(call.real)
        while (woken := scheduler.wait(Wait(arrival=job))) is Woken.READY:
            pass
        turn, waited = (scheduler.turn, scheduler.waited) if woken is Woken.ARRIVED else (0, 0)
        return job.outcome(), turn, waited

    # ---- A replayed call.

    def _next(self, key: Key) -> Exchange | None:
        return self._replay.next(key) if os.getpid() == self._process else None

    def _find(self, call: Call, key: Key, may_block: bool) -> Exchange | None:
        """Waits until the recorded call's place in the run, and returns it."""
        recorded, scheduler = self._next(key), self.scheduler
        is_later = recorded and recorded.frame > self.frame and key[1] != FREE_THREAD
        if call.sent is not None and is_later and not (recorded and recorded.turn):
            return None  # a send that the recording did not make
        # One that has no record may never have returned.
        is_pending = may_block and not recorded and self.is_replaying
        if key[1] == FREE_THREAD:
            return self._find_freely(recorded, is_pending and not call.sent)
        # Of sends, only another thread's attempt to connect is likely to have been left waiting.
        is_pending = is_pending and (call.sent is None or (key[1] > 0 and not call.sent))
        if scheduler and (is_pending or (recorded and recorded.turn) or (is_later and may_block)):
            wait = Wait(arrival=_Recorded(self, recorded))
            while (woken := scheduler.wait(wait)) is Woken.READY:
                pass
            if woken is Woken.RELEASED and key[1]:
                return self._find_freely(recorded, is_pending)
        return recorded

    def _find_freely(self, recorded: Exchange | None, is_pending: bool) -> Exchange | None:
        """A free thread waits for the recorded frame, unless the main one seems to wait for it."""
        frame, idle = self.frame, 0.0
        while self.is_replaying and (is_pending or (recorded and recorded.frame > self.frame)):
            frame, idle = self.frame, idle + _FREE_NAP if frame == self.frame else 0.0
            if recorded and idle > _FREE_PATIENCE:
                break
            time.sleep(_FREE_NAP)
        return recorded

    def _take(self, call: Call, recorded: Exchange) -> str:
        self._compare(call, recorded)
        outcome = self._replay.take(recorded)
        is_right = outcome[0] != "[" or isinstance(result_of(outcome), call.returns)
        return outcome if is_right else self._closed(call)

    def _compare(self, call: Call, recorded: Exchange | None) -> None:
        is_compared = self.is_replaying and call.channel.shim.name not in self._replay.withheld
        if call.sent is not None and is_compared:
            self._replay.compare(recorded, _address(call), Sent.of(call.sent))

    def _unrecorded(self, call: Call) -> str:
        self._compare(call, None)
        is_known = (call.channel.shim.name, call.channel.number) in self._known
        if call.if_extra and is_known and self.is_replaying:
            return outcome_of(call.if_extra.pop)
        return self._closed(call)

    def _closed(self, call: Call) -> str:
        shim, address = call.channel.shim, _address(call)
        if shim.name in self._replay.withheld:
            cause = "The recording leaves out what is private, so the run"
        elif self._options.last_frame < 0:
            cause = "Only a person's or the monkey's run reaches outside, so this one"
        else:
            cause = "The run asked for more than its recording holds, and"
        if self.is_over and self._thread():
            sys.exit()  # which ends this thread in silence
        if not (self.is_over or call.is_harmless):
            where = f" ({address})" * bool(address)
            self.warn(f"{cause} found {shim.when_closed}{where}. -live lets it reach outside.")
        closed = call.closed
        return failure(closed) if isinstance(closed, Exception) else outcome_of(lambda: closed)

    # ---- Both.

    def _thread(self) -> int:
        if task := self.scheduler and self.scheduler.tasks.get(get_ident()):
            return task.number
        return 0 if get_ident() == self._main else FREE_THREAD

    def _key(self, call: Call) -> Key:
        return call.channel.shim.name, self._thread(), call.channel.number, call.name

    def _pass(self, duration: int) -> int:
        if not (self.scheduler and self.scheduler.current()) or duration <= 0:
            return 0
        self.scheduler.clock.jump_to(self.scheduler.clock.now + duration)
        return duration

    def _record(self, call: Call, key: Key, outcome: str, **place: int) -> None:
        shim = call.channel.shim
        exchange = Exchange(shim.name, shim.is_private, *key[1:], self.frame)
        if not shim.is_private or self._options.stores_private:
            address = call.address_in and outcome[0] == "[" and call.address_in(result_of(outcome))
            self._store(
                exchange._replace(
                    address=address or _address(call),
                    received=size_of(outcome) if call.brings_data else 0,
                    outcome=outcome,
                    sent=None if call.sent is None else Sent.of(call.sent),
                    **place,  # type: ignore[arg-type]
                )
            )
        elif shim.name not in self._withheld:
            self._withheld.add(shim.name)
            self._store(Exchange(shim.name, False, 0, 0, WITHHELD, self.frame))

    def _store(self, exchange: Exchange) -> None:
        if os.getpid() == self._process and not self.is_over:
            with ToolWork():
                self._options.on_exchange(exchange)


def _address(call: Call) -> str:
    return call.channel.address if call.address is None else call.address


class _Live:
    is_live = True

    def is_lost(self) -> bool:
        return False


class _Job(_Live):
    def __init__(self, real: Callable[[], object]) -> None:
        self._done = threading.Lock()
        self._finish: Callable[[], str] = str
        with shims(on=False):
            self._done.acquire()
            start_new_thread(self._run, (real,))

    def _run(self, real: Callable[[], object]) -> None:
        this_thread.are_shims_off = True
        try:
            self._finish = partial(str, outcome_of(real))
        except BaseException as error:
            self._finish = partial(_raise, error)
        self._done.release()

    def has_come(self) -> bool:
        return not self._done.locked()

    def outcome(self) -> str:
        with shims(on=False), self._done:
            return self._finish()


def _raise(error: BaseException) -> str:
    raise error


class _Looked(_Live):
    def __init__(self, look: Callable[[], object]) -> None:
        self._look = look

    def has_come(self) -> bool:
        return outcome_of(self._look) != _NOTHING


class _Recorded:
    is_live = False

    def __init__(self, log: ExchangeLog, recorded: Exchange | None) -> None:
        self._log, self._recorded = log, recorded

    def has_come(self) -> bool:
        log, recorded = self._log, self._recorded
        if recorded is None or log.scheduler is None:
            return not log.is_replaying
        return (recorded.frame, recorded.turn) <= (log.frame, log.scheduler.turn)

    def is_lost(self) -> bool:
        return self._recorded is None or self._recorded.frame > self._log.frame
