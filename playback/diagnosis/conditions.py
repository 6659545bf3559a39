"""The conditions that are changed, one at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...engine.seeds import MAX_HASH_SEED, derive
from .experiments.run_conditions import STILL, RunConditions
from .experiments.varied import addresses, clock, files, garbage, threads

# Each has an even chance to swap the members of a set of two. A long run gets half as many.
_HASH_SEEDS, _LONG = 8, 2000


@dataclass(frozen=True, slots=True)
class Earlier:
    """The run that a varied one may come after."""

    frames: int
    #: Overlays to start from.
    files: tuple[Path, ...] = ()


Ways = Callable[[RunConditions, Earlier], list[RunConditions]]


@dataclass(frozen=True, slots=True)
class Condition:
    name: str
    #: The cause that it shows.
    kind: str
    #: Several, since one change may by chance change nothing.
    ways: Ways
    #: Whether it can matter only to a game that was seen to ask for it.
    needs_use: bool = False
    #: Why a script has no such condition, if it has none.
    not_in_scripts: str | None = None
    is_slow: bool = False


def _settings(name: str, values: Iterable[Any]) -> Ways:
    return lambda given, _: [replace(given, **{name: value}) for value in values]


def _hash_seeds(given: RunConditions, earlier: Earlier) -> list[RunConditions]:
    count = _HASH_SEEDS // 2 if earlier.frames > _LONG else _HASH_SEEDS
    seeds = (1 + derive(given.hash_seed, f"way {n}") % MAX_HASH_SEED for n in range(count))
    return [replace(given, hash_seed=seed) for seed in seeds]


def _addresses(given: RunConditions, _: Earlier) -> list[RunConditions]:
    """Runs that are held still share one process's libraries, so the last way has its own."""
    ways = [replace(given, addresses=way) for way in (addresses.REVERSED, STILL, 2, 3, 4)]
    return [*ways[:-1], replace(ways[-1], is_fresh=given.addresses == STILL)]


_GAME_TIME = "a script's clocks are on game time"

#: In the order of a report.
CONDITIONS = (
    Condition("hash seed", "hash-order", _hash_seeds),
    Condition("object addresses", "address-order", _addresses),
    Condition(
        "drawing",
        "draw-changes-state",
        lambda given, _: [replace(given, drawn=not given.drawn)],
        not_in_scripts="a script always draws",
        is_slow=True,
    ),
    Condition(
        "second run",
        "leftover-state",
        lambda given, earlier: [replace(given, first_run=earlier.frames)],
        not_in_scripts="a script runs once in a process",
    ),
    Condition(
        "folder order", "file-order", _settings("listings", [files.REVERSED, STILL, 2, 3]), True
    ),
    Condition("garbage collection", "gc-timing", _settings("garbage", garbage.THRESHOLDS)),
    Condition(
        "thread switching",
        "threads",
        _settings("threads", [threads.LATE, threads.EARLY, *[threads.RACING] * 3]),
        needs_use=True,
    ),
    Condition("shifted clock", "wall-clock", _settings("clock", clock.SHIFTED), True, _GAME_TIME),
    Condition(
        "slowed clock", "wall-clock", _settings("clock", clock.OTHER_RATES), True, _GAME_TIME
    ),
    Condition("fresh generators", "unseeded-random", _settings("entropy", range(1, 9)), True),
    Condition(
        "files left behind",
        "outside-file",
        lambda given, earlier: [replace(given, files=left) for left in earlier.files],
        needs_use=True,
        not_in_scripts="a script reads its saves as the recording found them",
    ),
)
