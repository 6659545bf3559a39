"""What a host of any kind of game is given, and what it offers to the rest of the tool."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Literal, Protocol

from .garbage import Collector
from .input.events import InputEvent
from .input.inputs import Controls
from .loading.importer import OwnCode
from .monkey import Steering
from .rules import CURRENT
from .run import Run, Source
from .shims.files.disk import Disk

if TYPE_CHECKING:
    import pygame

DEFAULT_TIMESTEP = 1 / 60

Render = Literal["yes", "no", "offscreen"]
#: Is given a function that says whether the game ended itself, or raises what it died of.
OnStuck = Callable[[Callable[[], bool]], None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Shipped:
    """For a script in a player's hands, which nothing of ours may end."""

    #: Those that play the part of the game's folder.
    folders: tuple[Path, ...]
    #: Whether the file of this name and path is a save file, besides those that always are.
    is_save: Callable[[str, str], bool]
    #: Is told that the state could not be taken. It is then not taken again.
    on_fault: Callable[[Exception], None]
    #: Is told what the script raised, if anything, while its modules are still whole.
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
    arguments: tuple[str, ...] = ()
    #: Whether the picture is part of the state.
    pixels: bool = False
    #: Whether `Host.picture` will be called.
    needs_picture: bool = False
    #: Where temporary folders may be made. None means the system's place for them.
    scratch: Path | None = None
    #: Save files as a recording found them. None stands for one that was not there.
    saves: Mapping[str, bytes | None] = field(default_factory=dict)
    on_save: Callable[[str, bytes | None], None] = lambda *_: None
    #: Is given the input that a script takes in the middle of a frame, to record it.
    on_late_input: Callable[[InputEvent], None] = lambda _: None
    warn: Callable[[str], None] = lambda _: None
    #: Waits in real time, without that being taken for a hang.
    sleep: Callable[[float], None] = time.sleep
    disk: Disk = field(default_factory=Disk)
    #: Whether a class game that is drawn draws this frame.
    draws: Callable[[int], bool] = lambda _: True
    shipped: Shipped | None = None
    #: Is called before any of the game's code runs.
    on_code: Callable[[OwnCode], None] = lambda _: None

    @property
    def is_in_child(self) -> bool:
        return self.scratch is not None


class Host(Protocol):
    code: OwnCode
    #: A listener that every run of this host needs.
    collector: Collector
    #: The folder of the game's main file.
    folder: Path
    #: The classes that give a class game its `update` and `draw`.
    bases: tuple[type, ...]
    level: str | None
    #: Those that the game declares.
    levels: tuple[str, ...]
    ignore: tuple[str, ...]
    is_drawn: bool
    #: False for a class game with no `draw`.
    has_picture: bool

    @property
    def is_closed(self) -> bool: ...

    def monkey(self, steering: Steering) -> Source: ...

    def person(self) -> Source: ...

    def steered(self, controls: Iterator[Controls]) -> Source:
        """Gives these controls the dt that the game would have with no person."""

    def replayed(self, source: Source) -> Source: ...

    def to_screen(self, x: float, y: float) -> tuple[float, float]:
        """Where a point of the game's world is in its picture."""

    def picture(self) -> "pygame.Surface | None":
        """What the game has last drawn."""

    def state_now(self, frame: FrameType) -> contextlib.AbstractContextManager[object]:
        """The state in the middle of a frame. `frame` is the innermost of the game's thread."""

    def play(self, run: Run, on_stuck: OnStuck) -> bool:
        """Plays until the source ends, or the game does. True in the second case.

        `on_stuck` is called if the game will not let itself be stopped.
        """
