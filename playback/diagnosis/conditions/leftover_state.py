"""Replays after other games have been played in the same process."""

from dataclasses import replace

from ....engine.seeds import MAX_SEED, derive
from ..run_conditions import EarlierGame, RunConditions
from .kind import CauseKind, EarlierRun, FailedReplay, Ways

_MOST_LEVELS, _LEAST_FRAMES = 24, 60


def _other_seed(seed: int, number: int) -> int:
    return derive(seed, f"earlier game {number}") % MAX_SEED


def other_games(seed: int, frames: int, levels: tuple[str, ...]) -> tuple[EarlierGame, ...]:
    """Each of the levels with another seed or, if there is none, the run's own level.

    The first is played in full, since it is the one to fill a cache. `seed` picks it.
    """
    start = seed % len(levels) if levels else 0
    chosen = (levels[start:] + levels[:start])[:_MOST_LEVELS] or (None,)
    brief = min(frames, max(_LEAST_FRAMES, frames // 4 // len(chosen)))
    return tuple(
        EarlierGame(brief if number else frames, _other_seed(seed, number), level)
        for number, level in enumerate(chosen)
    )


def _second_run(given: RunConditions, earlier: EarlierRun) -> Ways:
    return [replace(given, earlier=(EarlierGame(earlier.frames),))]


def _other_seeds(given: RunConditions, earlier: EarlierRun) -> Ways:
    """Another seed may leave the same value by chance. Other levels bring more seeds."""
    seeds = range(given.hash_seed, given.hash_seed + (1 if earlier.other_levels else 3))
    return [replace(given, earlier=other_games(seed, earlier.frames, ())) for seed in seeds]


def _other_levels(given: RunConditions, earlier: EarlierRun) -> Ways:
    games = other_games(given.hash_seed, earlier.frames, earlier.other_levels)
    return [replace(given, earlier=games)] if earlier.other_levels else []


def _as_failed(ways: Ways, failed: FailedReplay) -> Ways:
    return [way for way in ways if failed.under.earlier in ((), way.earlier)]


KIND = CauseKind(
    name="leftover-state",
    meaning="a game starts with what an earlier game in the same process left behind",
    advice="Move the value from its class, module or default argument into __init__.",
    conditions={
        "second run": _second_run,
        "other seeds first": _other_seeds,
        "other levels first": _other_levels,
    },
    precedence=100,
    skip_reason=lambda game: None if game.can_restart else "a script runs once in a process",
    lacks_ways="the game declares no other level",
    # A recording with no hash seed was made in its caller's process, maybe after other games.
    may_differ=lambda failed: bool(failed.under.earlier) or failed.header.hash_seed is None,
    order_ways=_as_failed,
)
