"""The interface of a host, which runs one kind of game, and the options that it takes."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Literal, Protocol

from ..statediff.layout import FORMAT
from .garbage import Collector
from .input.events import InputEvent
from .input.inputs import Controls
from .input.machine import Machine
from .loading.own_code import OwnCode
from .monkey import Steering
from .rules import CURRENT
from .run import Run, Source
from .shims.files.disk import Disk
from .shims.outside.log import ExchangeLog, OutsideOptions

if TYPE_CHECKING:
    import pygame

    from .outside_state import OutsideState

DEFAULT_TIMESTEP = 1 / 60

Render = Literal["yes", "no", "offscreen"]
#: Called with a function that returns whether the game ended itself, or raises its crash.
OnStuck = Callable[[Callable[[], bool]], None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Shipped:
    """Options for a script on a player's machine, where the tool must never end the game."""

    #: Other folders that count as the game's folder.
    folders: tuple[Path, ...]
    #: Takes a file's name and path, and returns True to count it as a save file too.
    is_save: Callable[[str, str], bool]
    #: Called with the error if a capture fails. No more captures are made after that.
    on_fault: Callable[[Exception], None]
    #: Called with what the script raised, if anything, before its modules are cleared.
    on_end: Callable[[BaseException | None], None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    seed: int
    level: str | None
    render: Render
    vsync: bool = False
    #: None if dt is to be measured.
    timestep: float | None
    #: Whether a script's frame takes at least the timestep, whatever rate the script sets.
    forces_timestep: bool = False
    is_replay: bool = False
    rules: int = CURRENT
    #: Under format 1, less of a script counts as its state.
    format: int = FORMAT
    arguments: tuple[str, ...] = ()
    #: Whether the picture is part of the state.
    pixels: bool = False
    #: Whether `Host.picture` will be called.
    needs_picture: bool = False
    #: Where temporary folders may be made. None means the system's place for them.
    scratch: Path | None = None
    #: The machine that the game is to find: a replay's is its recording's. None under rules 1.
    machine: Machine | None = None
    is_other_machine: bool = False
    #: The save files stored in the recording. None means that the file did not exist.
    saves: Mapping[str, bytes | None] = field(default_factory=dict)
    #: The save files that are left out of `saves`, and read from the disk.
    unstored: tuple[str, ...] = ()
    on_save: Callable[[str, bytes | None], None] = lambda *_: None
    #: Called to record input that a script reads in the middle of a frame.
    on_late_input: Callable[[InputEvent], None] = lambda _: None
    warn: Callable[[str], None] = lambda _: None
    #: Sleeps in real time, without triggering the hang detector.
    sleep: Callable[[float], None] = time.sleep
    disk: Disk = field(default_factory=Disk)
    outside: OutsideOptions = field(default_factory=OutsideOptions)
    #: Takes a frame number, and returns how many times a rendered class game draws that frame.
    draws: Callable[[int], int] = lambda _: 1
    shipped: Shipped | None = None
    #: Called before any of the game's code runs.
    on_code: Callable[[OwnCode], None] = lambda _: None

    @property
    def other_machine(self) -> Machine | None:
        """The machine to imitate. None if the game is to see this one."""
        return self.machine if self.is_other_machine else None

    @property
    def is_in_child(self) -> bool:
        return self.scratch is not None


class Host(Protocol):
    code: OwnCode
    #: A listener that every run of this host needs.
    collector: Collector
    outside: "OutsideState"
    exchanges: ExchangeLog
    #: The folder of the game's main file.
    folder: Path
    #: The classes that give a class game its `update` and `draw`.
    bases: tuple[type, ...]
    level: str | None
    #: The levels that the game declares.
    levels: tuple[str, ...]
    ignore: tuple[str, ...]
    is_drawn: bool
    #: False for a class game with no `draw`.
    has_picture: bool

    @property
    def size(self) -> tuple[int, int]:
        """The screen's size in pixels."""

    @property
    def is_closed(self) -> bool: ...

    def monkey(self, steering: Steering) -> Source: ...

    def person(self) -> Source: ...

    def steered(self, controls: Iterator[Controls]) -> Source:
        """Pairs these controls with the dt that a headless run would use."""

    def controls(self) -> Sequence[str]:
        """The buttons and sticks that the game declares, or that its code so far mentions."""

    def as_played(self, controls: Iterator[Controls]) -> Source:
        """As `steered`, and adds the events that come with a run's start and with typing."""

    def replayed(self, source: Source) -> Source: ...

    def to_screen(self, x: float, y: float) -> tuple[float, float]:
        """Converts a world position to pixels."""

    def picture(self) -> "pygame.Surface | None":
        """Returns what the game last drew."""

    def state_now(self, frame: FrameType) -> contextlib.AbstractContextManager[object]:
        """Yields the state in mid-frame. `frame` is the game thread's innermost stack frame."""

    def deciding_fields(self, was_drawn: bool) -> Sequence[str]:
        """A frame diverges only if one of these fields differs. Empty means any field."""

    def starting_with(
        self, seed: int, level: str | None
    ) -> contextlib.AbstractContextManager[None]:
        """Within this, `play` starts the game with another seed and level. Needs `can_restart`."""

    def play(self, run: Run, on_stuck: OnStuck) -> bool:
        """Plays until the source or the game ends. Returns True if the game ended itself.

        `on_stuck` is called if the game catches every attempt to stop it, or must not be unwound.
        """
