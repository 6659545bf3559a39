"""Builds the game and limits that `sim nightly` and `sim levels` give to their jobs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..engine.wording import shown_path
from . import options
from .config import Config
from .flags import duration

if TYPE_CHECKING:
    from ..playtest.jobs.values import Target

_JOB_TIMEOUT, _SHRINK_BUDGET, _MEMORY = 1800.0, 30.0, 2000
_GAME_FLAGS = ("game", "cwd", "ignore", "timeout", "keys", "never")


def seconds(value: object) -> float | None:
    return value if isinstance(value, float) else duration(value)


def target(
    config: Config,
    arguments: tuple[str, ...] | None,
    given: dict[str, Any],
    for_bots: dict[str, Any],
) -> Target:
    """`given` is the command's table with its flags on top. `for_bots` override [tool.sim.bot]."""
    from ..playtest.bots.settings import Goal
    from ..playtest.jobs.values import Target

    game_flags: dict[str, Any] = {key: given.get(key) for key in _GAME_FLAGS}
    settings = options.settings(playback=None, arguments=arguments, **game_flags)
    goal = config.bot.get("goal") if for_bots.get("goal") is None else for_bots["goal"]
    if goal is not None:
        Goal.parse(goal)
    return Target(
        game=settings.game.name,
        cwd=shown_path(settings.cwd) if settings.cwd else None,
        ignore=settings.ignore,
        keys=settings.steering.keys,
        never=settings.steering.never,
        skip=tuple(sorted(options.cause_kinds(given.get("skip", config.check_skip)))),
        timeout=float(settings.timeout),
        job_timeout=seconds(given.get("job_timeout")) or _JOB_TIMEOUT,
        shrink_budget=seconds(given.get("shrink_budget")) or _SHRINK_BUDGET,
        memory=given.get("memory", _MEMORY),
        frame_budget=float(given["frame_budget"]) if "frame_budget" in given else None,
        goal=goal,
        limits=options.limits(config.bot, dict(for_bots)),
    )
