"""What to run. A plain value, so that it can be handed to another process."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from ...engine import UsageError
from ...engine.host import Render
from ...engine.input import keys
from ...engine.loading import packages
from ...engine.loading.spec import GameSpec
from ...engine.maths import Math
from ...engine.monkey import Steering
from ...engine.rules import CURRENT
from ...engine.seeds import MAX_SEED
from ...statediff.layout import FORMAT
from .documents import MAX_TIMESTEP

DEFAULT_TIMEOUT = 30.0

Writes = Literal["scratch", "real"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """None means that it was not asked for, and takes its default or the recording's value."""

    game: GameSpec
    level: str | None = None
    seed: int | None = None
    frames: int | None = None
    timestep: float | Literal["real"] | None = None
    #: Whether the timestep was asked for. It is None until the settings are prepared.
    forces_timestep: bool | None = None
    monkey: bool = False
    record: Path | None = None
    playback: Path | None = None
    render: Render | None = None
    vsync: bool | None = None
    ignore: tuple[str, ...] = ()
    #: The installed packages that count as the game's own code. A replay takes them from its file.
    into: tuple[str, ...] = ()
    #: Those that were asked for, and that the recording does not have.
    unrecorded_into: tuple[str, ...] = ()
    timeout: float = DEFAULT_TIMEOUT
    #: In MB, the most that the game's process may hold.
    memory: int | None = None
    compare: bool = True
    break_at: int | None = None
    #: The folder to run the game in.
    cwd: Path | None = None
    steering: Steering = field(default_factory=Steering)
    coverage: bool = False
    #: For a script: its arguments, and whether each frame's picture is compared.
    arguments: tuple[str, ...] | None = None
    pixels: bool = False
    #: Whether to record a sketch of each frame's state, and not its values.
    slim: bool = False
    #: Whether each record is on the disk, and not only in a cache, before the run goes on.
    sync: bool = False
    #: A label for the game's build. By default, its git commit.
    build: str | None = None
    #: False when the file that is replaced is this same call's earlier try.
    keeps_previous: bool = True
    #: Whether a playback goes on past a divergence, to see what becomes of it.
    keep_going: bool = False
    #: Whether the game's writes go to the overlay. By default that depends on the kind of run.
    writes: Writes | None = None
    #: The files that a replay reads as they are now, although the recording stores them.
    unstored: tuple[str, ...] = ()
    #: Whether even a replay reaches the network, and starts the game's programs.
    live: bool = False
    #: Whose `sin`, `pow` and so on the game gets. A replay takes it from its recording.
    math: Math | None = None
    #: The one that was asked for, if the recording has the other.
    unrecorded_math: Math | None = None
    #: The number of the rules to follow. A replay takes it from its recording.
    rules: int = CURRENT
    #: The format of its snapshots. A replay takes it from its recording.
    format: int = FORMAT
    #: Whether a run that records a recording's input, and does not compare, has today's format.
    converts: bool = False
    #: The one that a child process runs under. It is None until the settings are prepared.
    hash_seed: int | None = None

    @property
    def is_prepared(self) -> bool:
        return self.hash_seed is not None

    @property
    def is_played_by_person(self) -> bool:
        return self.render in (None, "yes") and not (self.playback or self.monkey)

    @property
    def has_overlay(self) -> bool:
        return self.writes == "scratch" or (self.game.is_script and not self.is_played_by_person)

    @property
    def fixed_timestep(self) -> float | None:
        return float(self.timestep) if isinstance(self.timestep, int | float) else None

    def __post_init__(self) -> None:
        check_whole("frames", self.frames, 1)
        check_whole("break", self.break_at, 1)
        check_whole("memory", self.memory, 1)
        check_whole("seed", self.seed, 0)
        _check_seconds("timeout", self.timeout, math.inf)
        if self.timestep not in (None, "real"):
            check_timestep(self.timestep)
        if self.render not in (None, *get_args(Render)):
            raise UsageError(f"render must be yes, no or offscreen, and is {self.render!r}.")
        check_patterns("ignore", self.ignore)
        for package in self.into:
            packages.check_name(package)
        if self.writes not in (None, *get_args(Writes)):
            raise UsageError(f"-writes must be scratch or real, and is {self.writes!r}.")
        if self.math not in (None, *get_args(Math)):
            raise UsageError(f"-math must be portable or native, and is {self.math!r}.")
        if self.writes == "real" and self.has_overlay:
            raise UsageError(
                "-writes=real is refused: only a person's play in a window changes a script's "
                "files.\nLeave -writes out."
            )
        if self.playback and self.playback == self.record:
            raise UsageError(
                "-record would replace the recording that is played. Give it another name."
            )
        if self.game.loop and (self.monkey or not self.playback):
            raise UsageError(
                f"{self.game.name} is an own loop, whose input only a recording can give.\n"
                "Name one that its LoopRecorder made, and leave -monkey out."
            )
        if self.game.is_script and self.level is not None:
            raise UsageError("A script has no -level. Pass its own arguments after --.")
        if self.game.environment and (self.level is not None or self.arguments or self.pixels):
            raise UsageError(
                "An environment takes no -level, -pixels or arguments. Set it up in a function, "
                "and pass -env=FILE.py:NAME."
            )
        if not self.game.is_script and (self.arguments or self.pixels):
            what = "-pixels is" if self.pixels else "Arguments after -- are"
            raise UsageError(f"{what} for a script, and {self.game.name} is a class game.")
        for name in (*(self.steering.keys or ()), *self.steering.never):
            if not keys.is_axis(name):
                keys.check_button(name)
        if (self.slim or self.sync) and not self.record:
            way = "-slim" if self.slim else "-sync"
            raise UsageError(f"{way} is a way to record. Add -record=NAME, or leave it out.")
        if not self.playback and not self.compare:
            raise UsageError("-compare=no is for playback. Add -playback=NAME, or leave it out.")
        if self.keep_going and not (self.playback and self.compare and not self.monkey):
            raise UsageError(
                "-keep-going follows a divergence, so it needs -playback=NAME, "
                "with neither -compare=no nor -monkey."
            )
        if self.break_at and self.frames and self.break_at > self.frames:
            raise UsageError(f"-break={self.break_at} is past -frames={self.frames}. Lower it.")


def as_patterns(ignore: Iterable[str]) -> tuple[str, ...]:
    return (ignore,) if isinstance(ignore, str) else tuple(ignore)


def check_patterns(name: str, patterns: tuple[str, ...]) -> None:
    if not all(isinstance(pattern, str) and pattern.strip() for pattern in patterns):
        raise UsageError(f"-{name} needs a field's name or a pattern, such as '*.sprite_cache'.")


def check_frame(flag: str, frame: int, recording: str, last: int) -> None:
    if type(frame) is not int or not 0 <= frame <= last:
        raise UsageError(
            f"-{flag}={frame} is outside {recording}, which has frames 0 to {last}. "
            "Choose one of those."
        )


def frame_span(first: int | None, last: int | None, recording: str, end: int) -> tuple[int, int]:
    """Checks -from and -to, and fills them in."""
    first, last = 0 if first is None else first, end if last is None else last
    check_frame("from", first, recording, end)
    check_frame("to", last, recording, end)
    if first > last:
        raise UsageError(f"-from={first} is after -to={last}. Swap them.")
    return first, last


def check_timestep(value: object) -> None:
    _check_seconds("timestep", value, MAX_TIMESTEP)


def check_whole(name: str, value: object, least: int) -> None:
    if value is not None and (type(value) is not int or not least <= value <= MAX_SEED):
        raise UsageError(
            f"-{name} must be a whole number, {least} or more and below 2**63, and is {value!r}."
        )


def _check_seconds(name: str, value: object, most: float) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= most:
        limit = f" and at most {most:g}" if most < math.inf else ""
        raise UsageError(f"-{name} must be a number of seconds above 0{limit}, and is {value!r}.")
