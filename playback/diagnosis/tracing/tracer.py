"""Traces one frame, with the `draw` before it. The frames before that run untraced."""

import contextlib
import sys
import threading
from _thread import allocate_lock, get_ident
from collections import Counter
from collections.abc import Callable, Sequence
from time import perf_counter
from types import FrameType
from typing import Any, ClassVar

from ....engine.host import Host
from ....engine.run import Frame, Listener, Run, Step
from ....engine.shims.outside.recorded import SENT_FIELD
from ....statediff import Snapshot
from ....statediff.insides import collector_off
from ....statediff.namespaces import Variables
from ...run.driver import new_capture
from . import places, sets
from .loose import LooseState
from .places import Place, package_of, place_of, traced_files, traced_packages
from .sharing import SharedObjects
from .syntax import assigns
from .trace import UPDATE, Moment, Spot, Touch, Trace, TraceRequest

#: A traced frame may take this many times the time-out.
TRACING_ALLOWANCE = 10
_MOST_LINES = 1_000_000
_MOST_SETS = 20_000
_RACING = 1e-4  # seconds between thread switches
_SET_VISITS = 20  # visits to each line on which sets are looked for, besides sampled steps
# After this much time, or this many bytes stored, a sampler takes half as many snapshots.
_SECONDS, _BYTES = 0.5, 8 << 20


def capturing_only(
    is_wanted: Callable[[], bool], capture: Callable[[object], Snapshot]
) -> Callable[[object], Snapshot]:
    """Captures the first frame and the wanted ones. Any other repeats the last snapshot."""
    last: Snapshot | None = None

    def capture_or_repeat(state: object) -> Snapshot:
        nonlocal last
        if last is None or is_wanted():
            last = capture(state)
        return last

    return capture_or_repeat


class Tracer(Listener):
    _active: ClassVar["Tracer | None"] = None
    _has_threads: ClassVar[bool] = False

    def __init__(
        self,
        request: TraceRequest,
        host: Host,
        ignored: Sequence[str],
        loose: LooseState | None,
        capture: Callable[[object], Snapshot],
    ) -> None:
        self._request, self._host, self._ignored = request, host, ignored
        self._loose, self._run_capture = loose, capture
        self._owns, self._main = traced_files(host, request.packages), get_ident()
        packages = traced_packages(host, request.packages)
        self._lock, self._step = allocate_lock(), 0
        self._spots: dict[int, Spot | None] = {}
        self._last_spot: Spot | None = None
        self._visits: Counter[Place] = Counter()
        self._timeline = Sampler(self._look, request.window)
        self._look_at_all = loose.capture((), host.outside, packages) if loose else None
        self._loose_timeline = Sampler(self._look_at_loose, None)
        self._trace = Trace(self._timeline.moments, self._loose_timeline.moments, packages=packages)
        self._shared = SharedObjects()
        self._thread_visits: Counter[tuple[threading.Thread, Place]] = Counter()

    @classmethod
    def reach_later_threads(cls) -> None:
        """Python cannot begin to trace a thread that is running, so each new one gets a hook."""
        threading.settrace(cls._on_thread_event)

    @classmethod
    def _on_thread_event(cls, frame: FrameType, event: str, value: Any) -> Any:
        cls._has_threads = True
        if cls._active:
            return cls._active._on_event(frame, event, value)
        return cls._on_thread_event

    def follow(self, run: Run) -> None:
        self._run = run
        more = {
            ".emit()": run.messages,
            f".{SENT_FIELD}": self._host.exchanges.recorded.wrong_sends,
        }
        self._capture = new_capture(self._host, self._ignored, more)
        if not self._request.frame:
            self.start()
            self._begin_update()

    def after(self, frame: Frame) -> None:
        if frame.number == self._request.frame - 1:
            self.start()

    def before(self, step: Step) -> None:
        if step.frame == self._request.frame:
            self._begin_update()

    def start(self) -> None:
        """`after` calls this. Call it yourself if the frame before the traced one has ended."""
        Tracer._active = self
        frame: FrameType | None = sys._getframe()
        while frame := frame and frame.f_back:
            if self._owns(frame.f_code.co_filename):  # a script is in the middle of its own loop
                frame.f_trace = self._on_event
        sys.settrace(self._on_event)

    def _begin_update(self) -> None:
        if self._loose:
            self._loose_timeline.look(self._step + 1, self._last_spot, sys._getframe())
        if self._request.frame:
            self._timeline.look(self._step + 1, self._last_spot, sys._getframe())
        self._step = UPDATE
        self._timeline.restart_at(UPDATE)

    def capture(self, state: object) -> Snapshot:
        if self._run.frame != self._request.frame:
            return self._run_capture(state)
        self._stop()
        snapshot = self._run_capture(state)  # before a script's variables are taken out of it
        with self._lock:
            self._trace.hash = snapshot.hash
            last = self._spots.get(self._main) or self._last_spot
            self._timeline.add(self._step + 1, last, self._capture(self._without_locals(state)))
        return snapshot

    def _stop(self) -> None:
        Tracer._active = None
        sys.settrace(None)

    def finish(self) -> Trace:
        self._stop()
        self._trace.namespaces = self._loose.namespaces if self._loose else ()
        self._trace.shared = self._shared.found()
        return self._trace

    def _without_locals(self, state: object) -> object:
        if type(state) is Variables:
            for label in [label for label in state if "()" in label]:
                if label[1:] not in self._request.functions:
                    del state[label]
        return state

    def _look(self, frame: FrameType) -> Snapshot:
        if get_ident() != self._main:
            frame = sys._current_frames()[self._main]
        with self._host.state_now(frame) as state:
            return self._capture(self._without_locals(state))

    def _look_at_loose(self, frame: FrameType) -> Snapshot:
        assert self._look_at_all
        return self._look_at_all(getattr(self._host, "game", None))

    def _on_event(self, frame: FrameType, event: str, value: Any) -> Any:
        caller, is_own = frame.f_back, self._owns(frame.f_code.co_filename)
        is_called = caller is not None and self._owns(caller.f_code.co_filename)
        is_step = places.is_step(frame.f_code)
        if Tracer._active is not self:
            return None
        if not is_own and self._spots.get(get_ident()) and (package := package_of(frame)):
            self._trace.libraries[frame.f_code.co_filename] = package
        if not (is_own or is_called or is_step):
            return None
        # A finalizer that ran inside the trace function would itself go untraced.
        with self._lock, collector_off():
            if is_own or is_step:
                self._advance(frame, event)
            elif event == "call":
                self._note_touch(frame)
            elif not self._spots.get(get_ident()):  # a thread that was waiting when we began
                self._spots[get_ident()] = self._spot(frame)
            if event == "return" and caller and is_called and isinstance(value, sets.SETS):
                text = f"{frame.f_code.co_name}()".replace("<setcomp>()", "{...}")
                self._trace.sets.append(sets.seen(self._step, place_of(caller), text, value))
        frame.f_trace_lines = is_own
        return self._on_event

    def _advance(self, frame: FrameType, event: str) -> None:
        """Takes one step. Any change since this thread's last event is due to that line."""
        thread, timeline = get_ident(), self._timeline
        spot = self._spots.get(thread)
        self._step = step = self._step + bool(spot)
        is_due = timeline.is_due(step)
        for line in (timeline, *[self._loose_timeline] * bool(self._loose and step < UPDATE)):
            if line.is_due(step) and (spot or not line.moments):
                line.look(step, self._likeliest(spot), frame)
        now = self._spot(frame.f_back if event == "return" else frame)
        if event == "call" and now and not now.is_in_step:
            now = spot  # until the first line of the function
        self._spots[thread], self._last_spot = now, spot or self._last_spot
        if event == "line" and now and not now.is_in_step:
            self._note_line(now.stack[0], frame, is_due)
            stacks = self._trace.draw_stacks if step < UPDATE else self._trace.stacks
            stacks[now.stack[0]] = now.stack
            if Tracer._has_threads:
                self._note_sharing(now.stack[0], frame)

    def _likeliest(self, spot: Spot | None) -> Spot | None:
        """While threads race, a change may be the work of another one that is in mid-line."""
        if spot is None or len(self._spots) == 1 or assigns(spot.stack[0]):
            return spot
        others = (other for other in self._spots.values() if other and other.is_in_thread)
        is_racing = sys.getswitchinterval() < _RACING
        return next((other for other in others if is_racing and assigns(other.stack[0])), spot)

    def _spot(self, frame: FrameType | None) -> Spot | None:
        stack: list[Place] = []
        step_at, is_inner = None, False
        while frame:
            if self._owns(frame.f_code.co_filename):
                place = place_of(frame)
                if not (is_inner and place.function == stack[-1].function):
                    stack.append(place)
                is_inner = frame.f_code.co_name.startswith("<")
            elif step_at is None and places.is_step(frame.f_code):
                step_at = len(stack)
            frame = frame.f_back
        if not stack:
            return None
        return Spot(tuple(stack), step_at == 0, bool(step_at), get_ident() != self._main)

    def _note_line(self, place: Place, frame: FrameType, is_due: bool) -> None:
        if len(self._trace.lines) < _MOST_LINES:
            self._trace.lines[self._step] = place
        self._visits[place] += 1
        if (is_due or self._visits[place] <= _SET_VISITS) and len(self._trace.sets) < _MOST_SETS:
            # What a trace function raises is raised in the game, and another thread may be at work.
            with contextlib.suppress(Exception):
                self._trace.sets += sets.sets_used(self._step, place, frame)

    def _note_sharing(self, place: Place, frame: FrameType) -> None:
        thread = threading.current_thread()  # a later thread may get the same ident
        self._thread_visits[thread, place] += 1
        if self._thread_visits[thread, place] <= _SET_VISITS:
            with contextlib.suppress(Exception):
                self._shared.note(place, frame, thread, get_ident() == self._main)

    def _note_touch(self, frame: FrameType) -> None:
        spot = self._spots.get(get_ident())
        if spot and (act := places.pymunk_change(frame)):
            self._trace.touches[Touch(spot.stack[0], act, spot.is_in_callback)] = None


class Sampler:
    """Takes snapshots at the steps that are due, and stores each that differs from the last."""

    def __init__(self, look: Callable[[FrameType], Snapshot], window: range | None) -> None:
        self._look, self._window = look, window
        self._stride, self._spent, self._since = 1, 0.0, 0
        self.moments: list[Moment] = []

    def restart_at(self, step: int) -> None:
        self._stride, self._spent, self._since = 1, 0.0, step

    def is_due(self, step: int) -> bool:
        is_wanted = not step % self._stride if self._window is None else step in self._window
        return is_wanted or not self.moments

    def look(self, step: int, spot: Spot | None, frame: FrameType) -> None:
        start = perf_counter()
        try:
            snapshot = self._look(frame)
        except Exception:  # in mid-frame an object may be half made, or `state()` may fail
            return
        self.add(step, spot, snapshot)
        self._spent += (perf_counter() - start) / _SECONDS
        if self._spent > 1:
            self._stride, self._spent = 2 * self._stride, 0.0

    def add(self, step: int, spot: Spot | None, snapshot: Snapshot) -> None:
        if not self.moments or self.moments[-1].hash != snapshot.hash:
            # Most parts are shared with the last moment, and take no more memory.
            new = {*snapshot.parts}.difference(self.moments[-1].parts) if self.moments else set()
            self._spent += (sum(map(len, new)) + 8 * len(snapshot.parts)) / _BYTES
            self.moments.append(Moment(self._since, step, spot, snapshot.hash, snapshot.parts))
        self._since = step
