"""One run under set circumstances: what is asked of the game's process, and what it finds."""

import contextlib
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from ...engine.crash import GameCrashedError
from ...engine.host import Options
from ...engine.inputs import Controls
from ...engine.loading import OwnCode
from ...engine.run import Listener, Run, Step
from ...engine.stand_ins.patches import Patches
from ...statediff import Difference, Snapshot
from ...statediff.graph import Text
from ..pulse import Pulse
from ..rig import Rig, Stage
from ..surroundings import Changes, changes
from ..tracing.loose import LooseState, LooseWatcher
from ..tracing.trace import Request, Trace
from ..tracing.tracer import Tracer
from .circumstances import Circumstances
from .costs import Costs, Meter
from .varied import entropy
from .varied.addresses import Addresses
from .varied.clock import Clock
from .varied.files import FileWatcher
from .varied.garbage import EagerCollector
from .varied.threads import Threads
from .witness import Use, Uses, Witness

Inputs = tuple[tuple[Controls, float], ...]

_STOOD_IN_FOR = ("<stand-in ", "(datetime.")


@dataclass(frozen=True, slots=True)
class Findings:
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
class Plan:
    circumstances: Circumstances
    #: In place of the recording's.
    inputs: Inputs | None = None
    trace: Request | None = None
    #: Whether the state is left uncaptured, for a run whose frames nobody compares.
    is_blind: bool = False
    lists_loose: bool = False
    is_metered: bool = False


def overlay_in(folder: Path) -> Path:
    return folder / "overlay"


def findings_in(folder: Path) -> Findings:
    """A process that was killed leaves none."""
    try:
        found: Findings = pickle.loads((folder / "findings").read_bytes())
    except (OSError, EOFError, pickle.UnpicklingError):
        return Findings()
    return found


class Experiment(Rig, Listener):
    """`folder` is this run's own. The tool's files are all in the folder above it."""

    def __init__(self, plan: Plan, folder: Path, is_script: bool) -> None:
        self._plan, self._folder, self._is_script = plan, folder, is_script
        self._uses = Uses()
        self._listeners: list[Listener] = []
        self._threads: Threads | None = None
        self._collector: EagerCollector | None = None
        self._loose: LooseState | None = None
        self._meter: Meter | None = None

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        given, code = self._plan.circumstances, list[OwnCode]()
        self._meter = Meter() if self._plan.is_metered else None

        def witness(kind: str) -> Witness:
            return Witness(stack, lambda file: code[0].owns(file), kind, self._uses, given.only)

        def on_code(own: OwnCode) -> None:
            code.append(own)
            self._install(witness)
            if not self._is_script and (self._plan.lists_loose or self._plan.trace):
                self._loose = LooseState(own, Patches(stack, own.owns))

        files = FileWatcher(witness("file-order"), witness("outside-file"), given.listings)
        disk = files.disk(overlay_in(self._folder), self._folder.parent)
        return replace(options, disk=disk, draws=given.draws_from.__le__, on_code=on_code)

    def _install(self, witness: Callable[[str], Witness]) -> None:
        given = self._plan.circumstances
        if given.entropy is not None:
            entropy.install(witness("unseeded-random"), given.entropy)
        if given.clock is not None and not self._is_script:
            self._listeners.append(Clock(witness("wall-clock"), given.clock))
        if given.threads is not None:
            self._threads = Threads(witness("threads"), given.threads)
            self._listeners.append(self._threads)
        if given.addresses is not None:
            self._listeners.append(Addresses(witness("address-order"), given.addresses))
        if given.garbage:
            self._collector = EagerCollector(given.garbage)
            self._listeners.append(self._collector)
        if self._plan.trace:
            Tracer.reach_later_threads()

    def is_own_doing(self, difference: Difference) -> bool:
        """A game may keep `time.time` itself, and is then given our stand-in for it."""
        sides = difference.recorded, difference.replayed
        return any(type(side) is Text and side.startswith(_STOOD_IN_FOR) for side in sides)

    def before(self, step: Step) -> None:
        self._uses.frame = step.frame

    def play(self, stage: Stage) -> bool:
        plan, listeners = self._plan, [self, *stage.listeners, *self._listeners]
        if plan.circumstances.first_run:
            self._play_first_run(stage)
        capture = _blinded(stage.capture) if plan.is_blind else stage.capture
        source = stage.source if plan.inputs is None else stage.pulse.guard(iter(plan.inputs))
        watcher = tracer = None
        if self._loose and plan.lists_loose:
            watcher = LooseWatcher(self._loose, stage.ignored, capture)
            capture = watcher.capture
        if plan.trace:
            tracer = Tracer(plan.trace, stage.host, stage.ignored, self._loose, capture)
            capture, listeners = tracer.capture, [tracer, *listeners]
        if self._collector:
            capture = self._collector.pausing(capture)
        if self._meter:
            capture, listeners = self._meter.stopping(capture), [*listeners, self._meter]
        run = Run(source, capture, listeners)

        def report() -> None:
            self._report(stage, tracer, watcher)

        def on_stuck(is_done: Callable[[], bool]) -> None:
            report()
            stage.on_stuck(is_done)

        try:
            if tracer:
                tracer.follow(run)
            return stage.host.play(run, on_stuck)
        finally:
            report()

    def _play_first_run(self, stage: Stage) -> None:
        recorded = (frame.input for frame in stage.recording or () if frame.input)
        inputs = self._plan.inputs or recorded
        source = stage.pulse.guard(islice(inputs, self._plan.circumstances.first_run))
        listeners = [_Heartbeat(stage.pulse), stage.host.collector, *self._listeners]
        nothing = Snapshot.of([])
        with contextlib.suppress(GameCrashedError):
            stage.host.play(Run(source, lambda _: nothing, listeners), stage.on_stuck)

    def _report(self, stage: Stage, tracer: Tracer | None, watcher: LooseWatcher | None) -> None:
        findings = Findings(
            trace=tracer.finish() if tracer else None,
            uses=self._uses.found.copy(),
            loose=watcher.finish(stage.host) if watcher else (),
            files=frozenset(stage.host.code.files),
            changes=changes(stage.recording, stage.host.code) if stage.recording else Changes(),
            has_free_threads=bool(self._threads and self._threads.turns.has_given_up),
            libraries=tuple(name for name in ("pygame", "pymunk") if name in sys.modules),
            costs=self._meter.costs if self._meter else Costs(),
        )
        (self._folder / "findings").write_bytes(pickle.dumps(findings))


class _Heartbeat(Listener):
    def __init__(self, pulse: Pulse) -> None:
        self._pulse = pulse

    def before(self, step: Step) -> None:
        self._pulse.beat(busy=True)


def _blinded(capture: Callable[[object], Snapshot]) -> Callable[[object], Snapshot]:
    """Gives the first frame's snapshot for every frame."""
    first: list[Snapshot] = []

    def blind(state: object) -> Snapshot:
        if not first:
            first.append(capture(state))
        return first[0]

    return blind
