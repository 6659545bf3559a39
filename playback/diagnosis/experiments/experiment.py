"""One run under set circumstances: what is asked of the game's process, and what it finds."""

import contextlib
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path

from ....engine.abilities import Abilities
from ....engine.crash import GameCrashedError
from ....engine.host import Options
from ....engine.input.inputs import Controls
from ....engine.loading.importer import OwnCode
from ....engine.patches import Patches
from ....engine.run import Listener, Step
from ....statediff import Difference, Snapshot
from ....statediff.graph import Text
from ...run.driver import Driver, RunContext, no_capture
from ...run.environment import Changes, changes
from ...run.heartbeat import Heartbeat
from ..tracing.loose import LooseState, LooseWatcher
from ..tracing.trace import Trace, TraceRequest
from ..tracing.tracer import Tracer
from .call_sites import CallSiteRecorder, Use, Uses
from .costs import Costs, Meter
from .run_conditions import RunConditions
from .varied import entropy
from .varied.addresses import Addresses
from .varied.clock import SkewedClock
from .varied.files import FileWatcher
from .varied.garbage import EagerCollector
from .varied.threads import Threads

Inputs = tuple[tuple[Controls, float], ...]

_STOOD_IN_FOR = ("<stand-in ", "(datetime.")


@dataclass(frozen=True, slots=True)
class Observations:
    #: Each with the frame of its first time, and the latest last.
    uses: dict[Use, int] = field(default_factory=dict)
    trace: Trace | None = None
    #: The variables of classes and modules that changed, and are not compared.
    loose: tuple[str, ...] = ()
    #: The game's files that were read, and how all differs from when the recording was made.
    files: frozenset[str] = frozenset()
    changes: Changes = field(default_factory=Changes)
    #: Whether threads that were to take turns had to be set free.
    has_free_threads: bool = False
    #: Those that a later run may as well find loaded.
    libraries: tuple[str, ...] = ()
    costs: Costs = field(default_factory=Costs)


@dataclass(frozen=True, slots=True, kw_only=True)
class ExperimentPlan:
    conditions: RunConditions
    #: In place of the recording's.
    inputs: Inputs | None = None
    trace: TraceRequest | None = None
    #: Whether the state is left uncaptured, for a run whose frames nobody compares.
    is_blind: bool = False
    lists_loose: bool = False
    is_metered: bool = False


def overlay_in(folder: Path) -> Path:
    return folder / "overlay"


class Experiment(Driver[Observations], Listener):
    """`folder` is this run's own. The tool's files are all in the folder above it."""

    def __init__(self, plan: ExperimentPlan, folder: Path, abilities: Abilities) -> None:
        self._plan, self._folder, self._abilities = plan, folder, abilities
        self._uses = Uses()
        self._listeners: list[Listener] = []
        self._threads: Threads | None = None
        self._collector: EagerCollector | None = None
        self._loose: LooseState | None = None
        self._meter: Meter | None = None

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        given, code = self._plan.conditions, list[OwnCode]()
        self._meter = Meter() if self._plan.is_metered else None

        def call_sites(kind: str) -> CallSiteRecorder:
            return CallSiteRecorder(
                stack, lambda file: code[0].owns(file), kind, self._uses, given.only
            )

        def on_code(own: OwnCode) -> None:
            code.append(own)
            self._install(call_sites)
            if not self._abilities.compares_modules and (
                self._plan.lists_loose or self._plan.trace
            ):
                self._loose = LooseState(own, Patches(stack, own.owns))

        files = FileWatcher(call_sites("file-order"), call_sites("outside-file"), given.listings)
        disk = files.disk(overlay_in(self._folder), self._folder.parent)
        return replace(options, disk=disk, draws=given.draws_from.__le__, on_code=on_code)

    def _install(self, call_sites: Callable[[str], CallSiteRecorder]) -> None:
        given = self._plan.conditions
        if given.entropy is not None:
            entropy.install(call_sites("unseeded-random"), given.entropy)
        if given.clock is not None and not self._abilities.has_game_time:
            self._listeners.append(SkewedClock(call_sites("wall-clock"), given.clock))
        if given.threads is not None:
            self._threads = Threads(call_sites("threads"), given.threads)
            self._listeners.append(self._threads)
        if given.addresses is not None:
            self._listeners.append(Addresses(call_sites("address-order"), given.addresses))
        if given.garbage:
            self._collector = EagerCollector(given.garbage)
            self._listeners.append(self._collector)
        if self._plan.trace:
            Tracer.reach_later_threads()

    def causes(self, difference: Difference) -> bool:
        """A game may keep `time.time` itself, and is then given our stand-in for it."""
        sides = difference.recorded, difference.replayed
        return any(type(side) is Text and side.startswith(_STOOD_IN_FOR) for side in sides)

    def before(self, step: Step) -> None:
        self._uses.frame = step.frame

    def play(self, context: RunContext) -> bool:
        plan, listeners = self._plan, [self, *context.listeners, *self._listeners]
        if plan.conditions.first_run:
            self._play_first_run(context)
        capture = _blinded(context.capture) if plan.is_blind else context.capture
        watcher = tracer = None
        if self._loose and plan.lists_loose:
            watcher = LooseWatcher(self._loose, context.ignored, capture)
            capture = watcher.capture
        if plan.trace:
            tracer = Tracer(plan.trace, context.host, context.ignored, self._loose, capture)
            capture, listeners = tracer.capture, [tracer, *listeners]
        if self._collector:
            capture = self._collector.pausing(capture)
        if self._meter:
            capture, listeners = self._meter.stopping(capture), [*listeners, self._meter]
        inputs = None if plan.inputs is None else iter(plan.inputs)
        run = context.new_run(inputs, listeners, capture)
        report = partial(self._report, context, tracer, watcher)
        try:
            if tracer:
                tracer.follow(run)
            return context.play(run, report)
        finally:
            report()

    def _play_first_run(self, context: RunContext) -> None:
        recorded = (frame.input for frame in context.recording or () if frame.input)
        inputs = self._plan.inputs or recorded
        source = islice(inputs, self._plan.conditions.first_run)
        listeners = [_Heartbeat(context.heartbeat), context.host.collector, *self._listeners]
        with contextlib.suppress(GameCrashedError):
            context.play(context.new_run(source, listeners, no_capture))

    def _report(
        self, context: RunContext, tracer: Tracer | None, watcher: LooseWatcher | None
    ) -> None:
        findings = Observations(
            trace=tracer.finish() if tracer else None,
            uses=self._uses.found.copy(),
            loose=watcher.finish(context.host) if watcher else (),
            files=frozenset(context.host.code.files),
            changes=changes(context.recording, context.host.code)
            if context.recording
            else Changes(),
            has_free_threads=bool(self._threads and self._threads.turns.has_given_up),
            libraries=tuple(name for name in ("pygame", "pymunk") if name in sys.modules),
            costs=self._meter.costs if self._meter else Costs(),
        )
        context.answer(findings)


class _Heartbeat(Listener):
    def __init__(self, heartbeat: Heartbeat) -> None:
        self._heartbeat = heartbeat

    def before(self, step: Step) -> None:
        self._heartbeat.beat(busy=True)


def _blinded(capture: Callable[[object], Snapshot]) -> Callable[[object], Snapshot]:
    """Gives the first frame's snapshot for every frame."""
    first: list[Snapshot] = []

    def blind(state: object) -> Snapshot:
        if not first:
            first.append(capture(state))
        return first[0]

    return blind
