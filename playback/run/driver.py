"""A driver chooses a run's source and listeners. The base class uses the session's own."""

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ...engine.crash import Crash
from ...engine.host import Host, OnStuck, Options
from ...engine.loading.own_files import places
from ...engine.run import Listener, Run, Source
from ...statediff import Difference, Snapshot
from ..file.recording import Recording
from ..model.documents import Ending
from .heartbeat import Heartbeat
from .output_hashes import hash_field

if TYPE_CHECKING:
    from ...statediff.capture import Capture

Answer = TypeVar("Answer")

_NOTHING = Snapshot.of(b"")


def no_capture(state: object) -> Snapshot:
    """For a run whose frames nobody compares."""
    return _NOTHING


def new_capture(
    host: Host,
    ignored: Iterable[str],
    more: Mapping[str, object] | None = None,
    folders: tuple[Path, ...] = (),
) -> "Capture":
    """Captures a hosted game's state. Paths in `folders` count as paths in the game's folder."""
    from ...statediff.capture import capture_for  # which `sim -help` must not wait for

    folders += tuple(package.path.parent for package in host.code.packages)
    outside = host.outside
    make = partial(
        capture_for,
        outside.format,
        ignore=ignored,
        places=places(host.folder, folders),
        paths=host.code.paths,
        owns=host.code.owns,
    )
    if more:
        return make(extras=lambda: outside.variables() | dict(more))
    if outputs := outside.outputs:
        capture = make()
        return make(extras=lambda: outside.variables() | hash_field(capture(outputs())))
    return make(extras=outside.variables)


@dataclass(frozen=True, slots=True)
class RunContext:
    """What the session has prepared for a driver: a loaded game, and the parts of a plain run."""

    host: Host
    source: Source
    capture: Callable[[object], Snapshot]
    listeners: Sequence[Listener]
    on_stuck: OnStuck
    heartbeat: Heartbeat
    recording: Recording | None
    ignored: tuple[str, ...]
    #: Sends the driver's answer to the caller of `launch`. The last one survives a crash.
    answer: Callable[[Any], None]

    def new_run(
        self,
        source: Source | None = None,
        listeners: Sequence[Listener] | None = None,
        capture: Callable[[object], Snapshot] | None = None,
    ) -> Run:
        """A run with these parts in place of the plain ones."""
        return Run(
            self.source if source is None else self.heartbeat.guard(source),
            capture or self.capture,
            self.listeners if listeners is None else listeners,
        )

    def play(self, run: Run, on_abandon: Callable[[], None] = lambda: None) -> bool:
        """Returns True if the game ended itself.

        `on_abandon` is called before the process exits on a game that cannot be stopped.
        """

        def on_stuck(is_done: Callable[[], bool]) -> None:
            on_abandon()
            self.on_stuck(is_done)

        return self.host.play(run, on_stuck)


class Driver(Generic[Answer]):
    """A driver and its answer must be picklable, since they pass between processes."""

    #: Whether a recording appears at frame 0, and not once the game has finished starting.
    records_from_frame_0 = False
    #: Whether a recording that is played only supplies input, so that the result is not a replay's.
    borrows_input = False
    #: Whether the recording that it makes is a temporary file, which the result should not name.
    has_temporary_recording = False
    #: Whether its input, if it plays no recording, is a person's or the monkey's first run.
    has_fresh_input = True

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        """Called before the game is imported. `stack` is closed when the run ends."""
        return options

    def last_frame(self, recording: Recording) -> int:
        """After this frame the run finds the recording's connections closed."""
        return recording.inputs

    def is_caused_by_driver(self, difference: Difference) -> bool:
        """Whether this difference comes from the driver's own shims, and so is no divergence."""
        return False

    def ended(self, ending: Ending, crash: Crash | None) -> tuple[Ending, Crash | None]:
        """Returns the ending and the crash to write to the recording."""
        return ending, crash

    def play(self, context: RunContext) -> bool:
        """True if the game ended itself."""
        return context.play(context.new_run())


class OverlayDriver(Driver[Answer]):
    """A run whose writes go to an overlay. It must be launched `within` a folder of its own."""

    has_fresh_input = False

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        assert options.scratch
        folder, spared = options.scratch / "overlay", options.scratch.parent
        return replace(options, disk=replace(options.disk, folder=folder, spared=spared))
