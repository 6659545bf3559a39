"""One run under set conditions: what the game's process is asked to do, and what it observes."""

from __future__ import annotations

import contextlib
import os
import sys
from array import array
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from pathlib import Path
from time import perf_counter
from types import FrameType

from ....engine.abilities import Abilities
from ....engine.host import Options
from ....engine.input.inputs import Controls
from ....engine.loading.own_code import OwnCode
from ....engine.patches import Patches
from ....engine.run import Listener, Source, Step
from ....engine.shims import variables
from ....engine.shims.files.disk import Disk
from ....statediff import Difference, Snapshot
from ....statediff.graph import Text
from ...file.recording import Recording
from ...process.spawn import memory_of
from ...run.driver import Driver, RunContext, new_capture
from ...run.environment import Changes, changes
from ..call_sites import CallSiteRecorder, Use, Uses
from ..conditions import VARIED
from ..conditions.draw_changes_state import times_to_draw
from ..conditions.kind import CauseKind, ConditionShim
from ..run_conditions import RunConditions
from ..tracing.loose import LooseState, LooseWatcher
from ..tracing.places import Place, place_of
from ..tracing.trace import Trace, TraceRequest
from ..tracing.tracer import Tracer, capturing_only
from .earlier_games import other_levels, play_earlier

_Capture = Callable[[object], Snapshot]
Inputs = tuple[tuple[Controls, float], ...]

_SHIM_TEXTS = ("<stand-in ", "(datetime.", "<method ((), ")  # how our shims begin in a snapshot
_MEMORY_EVERY = 20  # frames


@dataclass(frozen=True, slots=True)
class Costs:
    #: Of each update from frame 1, without the time that comparing takes.
    seconds: array[float] = field(default_factory=lambda: array("d"))
    #: Of the process, in bytes.
    memory: array[int] = field(default_factory=lambda: array("Q"))


@dataclass(frozen=True, slots=True)
class Observations:
    #: Each with the frame on which it first happened. The most recent is last.
    uses: dict[Use, int] = field(default_factory=dict)
    #: The lines that copied or listed the environment variables, each with its first frame.
    listings: dict[Place, int] = field(default_factory=dict)
    trace: Trace | None = None
    #: The variables of classes and modules that changed, and are not compared.
    loose: tuple[str, ...] = ()
    #: The game's files that were read, and what has changed since the recording was made.
    files: frozenset[str] = frozenset()
    changes: Changes = field(default_factory=Changes)
    #: The paths of its source files.
    sources: frozenset[str] = frozenset()
    #: The kinds of cause whose shims could not hold them still to the end.
    unheld: tuple[str, ...] = ()
    #: The keys of the kinds whose shims excused a difference.
    excusing: frozenset[str] = frozenset()
    #: The libraries that the fork server should preload for later runs.
    libraries: tuple[str, ...] = ()
    other_levels: tuple[str, ...] = ()
    costs: Costs = field(default_factory=Costs)


@dataclass(frozen=True, slots=True)
class ExperimentPlan:
    conditions: RunConditions
    _: KW_ONLY
    #: The recording to play, if not the lab's own.
    playback: Path | None = None
    #: Input to play in place of the recording's.
    inputs: Inputs | None = None
    frames: int | None = None
    compare: bool = True
    records: bool = False
    #: Whether a later run will start from the files that this one leaves.
    leaves_files: bool = False
    trace: TraceRequest | None = None
    #: Whether only the first frame and a traced one are captured, since nobody compares the rest.
    skips_capture: bool = False
    lists_loose: bool = False
    is_metered: bool = False
    #: Whether it leaves a checkpoint at `varies_after`, where a fork is possible.
    leaves_checkpoint: bool = False
    #: Whether this is the monkey's first run, which may reach the network.
    is_first_run: bool = False


def overlay_in(folder: Path) -> Path:
    return folder / "overlay"


class Experiment(Driver[Observations]):
    """`folder` is this run's own. The tool's files are all in the folder above it."""

    def __init__(self, plan: ExperimentPlan, folder: Path, abilities: Abilities) -> None:
        self._plan, self._folder, self._abilities = plan, folder, abilities
        self._uses, self.has_fresh_input = Uses(), plan.is_first_run
        self._shims: dict[str, ConditionShim] = {}
        self._excusing = frozenset[str]()
        self._listings: dict[Place, int] = {}
        self._loose: LooseState | None = None
        self._meter: _Meter | None = None
        self._watcher: LooseWatcher | None = None
        self._tracer: Tracer | None = None

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        given, code = self._plan.conditions, list[OwnCode]()
        self._meter = _Meter() if self._plan.is_metered else None

        def call_sites(kind: CauseKind) -> CallSiteRecorder:
            is_varied = partial(self._is_varied, kind.key)
            return CallSiteRecorder(
                stack, lambda file: code[0].owns(file), kind.key, self._uses, is_varied
            )

        def on_code(own: OwnCode) -> None:
            code.append(own)
            self._install(call_sites)
            Patches(stack, own.owns).set(variables, on_listed=self._note_listing)
            wants_loose = self._plan.lists_loose or self._plan.trace or given.varies_after
            if wants_loose and not self._abilities.compares_modules:
                self._loose = LooseState(own, Patches(stack, own.owns))

        disk = Disk(overlay_in(self._folder), self._folder.parent)
        for kind in VARIED:
            if kind.hook_disk:
                disk = kind.hook_disk(disk, call_sites(kind), given.setting(kind.key))
            if kind.hook_options and (setting := given.setting(kind.key)) is not None:
                options = kind.hook_options(options, setting)
        return replace(
            options,
            disk=disk,
            draws=lambda frame: times_to_draw(self._plan.conditions, code[0], frame),
            on_code=on_code,
        )

    def _note_listing(self, frame: FrameType) -> None:
        self._listings.setdefault(place_of(frame), self._uses.frame)

    def _is_varied(self, key: str, place: Place) -> bool:
        given = self._plan.conditions
        is_due = not given.varies_after or self._uses.frame > given.varies_after
        return is_due and key not in given.dormant and given.only in (None, place)

    def _install(self, call_sites: Callable[[CauseKind], CallSiteRecorder]) -> None:
        for kind in sorted(VARIED, key=lambda kind: (kind.installs_last, kind.precedence)):
            setting = self._plan.conditions.setting(kind.key)
            if setting is None or not kind.install or kind.skip_reason(self._abilities):
                continue
            if shim := kind.install(call_sites(kind), setting):
                self._shims[kind.key] = shim
        if self._plan.trace:
            Tracer.reach_later_threads()

    def last_frame(self, recording: Recording) -> int:
        return recording.inputs if self._plan.inputs is None else len(self._plan.inputs)

    def is_caused_by_driver(self, difference: Difference) -> bool:
        """A game may keep `time.time` itself, and then holds our shim in its place."""
        if excusing := {key for key, shim in self._shims.items() if shim.excuses(difference)}:
            self._excusing |= excusing
            return True
        sides = difference.recorded, difference.replayed
        return any(type(side) is Text and side.startswith(_SHIM_TEXTS) for side in sides)

    def play(self, context: RunContext) -> bool:
        plan = self._plan
        for shim in self._shims.values():
            shim.start(context.host)
        if earlier := plan.conditions.earlier:
            play_earlier(context, earlier, plan.inputs, [*self._shims.values()])
        self._run = context.new_run(self._source(context))
        self._connect(context, context.listeners, context.capture)
        try:
            return context.play(self._run, partial(self._report, context))
        finally:
            self._report(context)

    def _source(self, context: RunContext) -> Source | None:
        return None if self._plan.inputs is None else iter(self._plan.inputs)

    def _connect(self, context: RunContext, plain: Sequence[Listener], capture: _Capture) -> None:
        """Gives the run these parts, and those that the plan asks for."""
        plan, listeners = self._plan, [self._uses, *plain, *self._shims.values()]
        if plan.trace:  # its hash must equal a new recording's, which heeds every `ignore`
            capture = new_capture(context.host, context.ignored)
        if plan.skips_capture or plan.conditions.varies_after:
            capture = capturing_only(self._is_frame_wanted, capture)
        if self._loose and plan.lists_loose:
            self._watcher = LooseWatcher(self._loose, context, capture)
            capture = self._watcher.capture
        if plan.trace:
            self._tracer = Tracer(plan.trace, context.host, context.ignored, self._loose, capture)
            capture, listeners = self._tracer.capture, [self._tracer, *listeners]
        for shim in self._shims.values():
            capture = shim.wrap_capture(capture)
        if self._meter:
            capture, listeners = self._meter.wrap_capture(capture), [*listeners, self._meter]
        self._run.connect(capture, listeners)
        if self._tracer:
            self._tracer.follow(self._run)

    def _is_frame_wanted(self) -> bool:
        plan, frame = self._plan, self._run.frame
        if plan.trace and frame == plan.trace.frame:
            return True
        return not plan.skips_capture and frame > plan.conditions.varies_after

    def _report(self, context: RunContext) -> None:
        context.answer(self._observations(context))

    def _observations(self, context: RunContext) -> Observations:
        code, recording = context.host.code, context.recording
        return Observations(
            trace=self._tracer.finish() if self._tracer else None,
            uses=self._uses.found.copy(),
            listings=self._listings.copy(),
            loose=self._watcher.finish(context.host) if self._watcher else (),
            files=frozenset(code.files),
            sources=frozenset(module.co_filename for module in code.compiled),
            changes=changes(recording, code, with_maths=self._plan.records)
            if recording
            else Changes(),
            unheld=tuple(kind for kind, shim in self._shims.items() if shim.has_lost_control()),
            excusing=self._excusing,
            libraries=tuple(name for name in ("pygame", "pymunk") if name in sys.modules),
            other_levels=other_levels(context),
            costs=self._meter.costs if self._meter else Costs(),
        )


class _Meter(Listener):
    """Measures each frame's time, and the process's memory. It must be the last listener."""

    def __init__(self) -> None:
        self.costs, self._began = Costs(), 0.0
        memory_of(os.getpid())  # does its imports now, before the game's folder can shadow them

    def before(self, step: Step) -> None:
        if step.frame % _MEMORY_EVERY == 2:
            self.costs.memory.append(memory_of(os.getpid()))
        self._began = perf_counter()

    def wrap_capture(self, capture: _Capture) -> _Capture:
        def stop_and_capture(state: object) -> Snapshot:
            if self._began:
                self.costs.seconds.append(perf_counter() - self._began)
            return capture(state)

        return stop_and_capture
