"""What an experiment may change about a run. A plain run has the rig that changes nothing."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..engine.crash import Crash
from ..engine.host import Host, OnStuck, Options
from ..engine.run import Listener, Run, Source
from ..statediff import Difference, Snapshot
from .documents import Ending
from .pulse import Pulse
from .recording import Recording


@dataclass(frozen=True, slots=True)
class Stage:
    """A run that is put together, and not yet begun."""

    host: Host
    source: Source
    capture: Callable[[object], Snapshot]
    listeners: Sequence[Listener]
    on_stuck: OnStuck
    pulse: Pulse
    recording: Recording | None
    ignored: tuple[str, ...]


def with_overlay(options: Options) -> Options:
    """The run must have been started `within` a folder of its own, where the tool may write."""
    assert options.scratch
    disk = replace(options.disk, folder=options.scratch / "overlay", spared=options.scratch.parent)
    return replace(options, disk=disk)


class Rig:
    #: Whether a recording appears at frame 0, and not once the game has finished starting.
    records_set_up = False

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        """The game is not yet imported."""
        return options

    def is_own_doing(self, difference: Difference) -> bool:
        return False

    def ended(self, ending: Ending, crash: Crash | None) -> tuple[Ending, Crash | None]:
        """What the recording is to say of its end."""
        return ending, crash

    def play(self, stage: Stage) -> bool:
        return stage.host.play(Run(stage.source, stage.capture, stage.listeners), stage.on_stuck)


class Sheltered(Rig):
    """A plain run that changes none of the game's files."""

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        return with_overlay(options)
