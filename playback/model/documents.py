"""The records that are JSON. They may be hostile, so every value is checked against its type."""

import dataclasses
import json
import math
import types
import typing
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, TypeVar

from ...engine.input.machine import Machine
from ...engine.loading.spec import OWN_LOOP
from ...engine.maths import Math
from ...engine.rules import LEGACY
from ...engine.seeds import MAX_HASH_SEED, MAX_SEED
from ...statediff.difference import Uncompared

T = TypeVar("T")

#: Why a run ended. `done` means that the game ended itself.
Ending = Literal["frames", "done", "interrupted", "closed", "crashed", "error"]
MAX_TIMESTEP = 3600.0


@dataclass(frozen=True, slots=True)
class Header:
    game: str
    #: What makes a game the same one: its class, and either its file's name or its fingerprint.
    game_class: str
    game_stem: str
    game_fingerprint: str | None
    level: str | None
    seed: int
    #: None if each frame's dt was measured.
    timestep: float | None
    #: None if the recording process was given a random one.
    hash_seed: int | None
    drawn: bool
    ignore: tuple[str, ...]
    #: The fingerprint of each of the game's own files.
    code: dict[str, str]
    #: The game's git commit, or a label for its build.
    build: str | None
    versions: dict[str, str]
    platform: str
    created: str
    arguments: tuple[str, ...] = ()
    pixels: bool = False
    #: For each source file, a fingerprint that leaves out comments and layout.
    logic: dict[str, str] = field(default_factory=dict)
    #: Whether its states are sketches.
    slim: bool = False
    #: The number of the rules that its run followed.
    rules: int = LEGACY
    #: The version of its file, which says how its snapshots are written.
    format: int = 1
    #: The installed packages that count as the game's own code.
    into: tuple[str, ...] = ()
    #: Whether the timestep was asked for, and so is the least that a script's frame takes.
    forces_timestep: bool = False
    #: Whose maths functions the run had, and a fingerprint of each one's results.
    math: Math = "native"
    math_fingerprints: dict[str, str] = field(default_factory=dict)
    #: The language and the system that its run found.
    machine: Machine | None = None
    #: What its run could ask of the computer, and a replay does not supply.
    computer: dict[str, str] = field(default_factory=dict)

    @property
    def is_own_loop(self) -> bool:
        return self.game_class == OWN_LOOP

    def __post_init__(self) -> None:
        if self.timestep is not None and not 0 < self.timestep <= MAX_TIMESTEP:
            raise ValueError("timestep")
        if not (0 <= self.seed <= MAX_SEED and 0 <= (self.hash_seed or 0) <= MAX_HASH_SEED):
            raise ValueError("seed")


@dataclass(frozen=True, slots=True)
class Note:
    warnings: tuple[str, ...] = ()
    uncompared: tuple[Uncompared, ...] = ()
    code: dict[str, str] = field(default_factory=dict)
    logic: dict[str, str] = field(default_factory=dict)
    #: The versions of further libraries, noted when the game imports them.
    versions: dict[str, str] = field(default_factory=dict)
    #: Those of a library's functions, noted likewise.
    math_fingerprints: dict[str, str] = field(default_factory=dict)
    #: The fingerprints of environment variables, noted when the game first reads them.
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class End:
    reason: Ending


_ENCODER = json.JSONEncoder(separators=(",", ":"), default=dataclasses.asdict)


def dump(value: Any) -> bytes:
    return _ENCODER.encode(value).encode()


def parse(payload: bytes) -> Any:
    """Raises ValueError."""
    try:
        return json.loads(payload)
    except RecursionError:
        raise ValueError("it nests too deeply") from None


def load(kind: type[T], payload: bytes) -> T:
    """Raises ValueError. Keys that `kind` lacks come from a later release, and are ignored."""
    loaded: T = _build(kind, parse(payload))
    return loaded


_hints = cache(typing.get_type_hints)


def _build(kind: Any, value: Any) -> Any:
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _build(inner[0], value)
    if origin is Literal and type(value) is str and value in inner:
        return value
    if origin is tuple and type(value) is list:
        return tuple(_build(inner[0], item) for item in value)
    if origin is dict and type(value) is dict:
        return {key: _build(inner[1], item) for key, item in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and type(value) is dict:
        hints = _hints(kind)
        try:
            return kind(**{key: _build(hints[key], value[key]) for key in hints if key in value})
        except TypeError:
            raise ValueError("a key is missing") from None
    if type(value) is kind and (kind is not float or math.isfinite(value)):
        return value
    raise ValueError("a value has the wrong type")
