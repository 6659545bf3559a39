"""The flags that several commands share, and the settings that they make."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..engine.errors import UsageError, nearest
from ..engine.loading.spec import GameSpec
from ..engine.maths import Math
from ..engine.monkey import Steering
from ..engine.wording import shown_path
from ..playback.model.paths import recording_path
from ..playback.model.settings import DEFAULT_TIMEOUT, Settings, Writes
from .config import Config, existing_folder, find_config
from .flags import FLOAT, INT, TIME, NumberType, duration, flag, key_list, rectangle, together

if TYPE_CHECKING:
    from ..playtest.bots.settings import Limits
    from ..playtest.explore.in_game.expressions import Expression
    from ..playtest.jobs.values import Target

_JOB_TIMEOUT, _SHRINK_BUDGET, _MEMORY = 1800.0, 30.0, 2000
_GAME_FLAGS = ("game", "env", "cwd", "ignore", "into", "timeout", "keys", "never", "math")


json = flag("json", None, "Print one JSON object, and the game's prints to standard error.")
#: A command that has this calls `take_recording`.
recording = together(
    click.argument("name", required=False), flag("playback", "NAME", "The same as NAME.")
)
game = together(
    flag(
        "game",
        "main.py",
        "A script, FILE.py:Class, FILE.py:MAKE,STEP or a module. "
        "Default: [tool.sim], else the sample.",
    ),
    flag("env", "ID", "In place of -game, an environment: its ID, MODULE:ID or FILE.py:NAME."),
    flag("cwd", "FOLDER", "Where to run the game. Default for a script: its own folder."),
    flag("ignore", "PATTERN", "Do not compare these fields. May be repeated.", multiple=True),
    flag(
        "into",
        "PACKAGE",
        "Count an installed package as the game's own code. May be repeated.",
        multiple=True,
    ),
    flag(
        "timeout", "SECONDS", f"A longer frame is a hang. Default {DEFAULT_TIMEOUT:g}.", type=FLOAT
    ),
    flag("memory", "MB", "A game that takes more has crashed.", type=INT),
    flag("math", "portable|native", "With portable, a recording replays on other systems."),
    flag("live", None, "Let every run reach the network and start the game's programs."),
)
writes = flag("writes", "scratch|real", "With scratch, the game changes no file on the disk.")
level_and_seed = together(
    flag("level", "LEVEL", "Default: the game's first."),
    flag("seed", "N", "Default: a new one, which is printed.", type=INT),
)
steering = together(
    flag("keys", "A,B", "What the monkey presses. Default: what the game declares or mentions."),
    flag("never", "A,B", "What the monkey must not press."),
    flag("mouse-area", "X,Y,W,H", "Where the monkey keeps the mouse."),
)
new_run = together(
    level_and_seed,
    flag(
        "timestep",
        "SECONDS",
        "Default 1/60, or a script's own rate. With real, dt is measured.",
        type=NumberType(float, "real"),
    ),
    steering,
    flag("pixels", None, "Compare each frame's picture too, in a script."),
)
workers = together(
    flag("jobs", "N", "How many at a time. Default: one a core.", type=INT),
    flag("scheduler", "ADDRESS", "Run the jobs on a Dask cluster."),
)
bot_budget = flag("budget", "TIME", "The most real time to plan for. Default 2m.", type=TIME)
bot_limits = together(
    bot_budget,
    flag("max-seconds", "TIME", "The most game time to play for. Default 10m.", type=TIME),
    flag("lookahead", "TIME", "The longest plan, in game time. Default 5m.", type=TIME),
    flag("grid", "SIZE", "The side of a cell. Default: half a walking move.", type=FLOAT),
)


def limits(table: dict[str, Any], flags: dict[str, Any]) -> Limits:
    """Pops a bot's limits from `flags`. They override `table`, which is [tool.sim.bot]."""
    from ..playtest.bots.settings import Limits

    found: dict[str, Any] = {}
    for name in ("budget", "max-seconds", "lookahead", "grid"):
        given = flags.pop(key := name.replace("-", "_"), None)
        if given is not None or name in table:
            read = float if name == "grid" else duration
            found[key] = read(table[name]) if given is None else given
    return Limits(**found)


def expressions(
    config: Config, assertions: Iterable[str] = (), until: str | None = None
) -> tuple[Expression, ...]:
    """Adds the assertions of [tool.sim.explore] to these."""
    from ..playtest.explore.in_game.expressions import Expression

    texts = dict.fromkeys([*config.explore.get("assert", ()), *assertions])
    goal = [] if until is None else [Expression("until", until)]
    return (*(Expression("assert", text) for text in texts), *goal)


def out_path(
    given: str | None, default: Path | str, wanted: str = "a folder's name, such as report"
) -> Path:
    if given is not None and (not given.strip() or "\0" in given):
        raise UsageError(f"-out needs {wanted}.")
    return Path(os.path.abspath(os.path.expanduser(given or default)))


def cause_kinds(skip: str | Iterable[str]) -> set[str]:
    """Checks the value of -skip, or the list from pyproject.toml."""
    from ..playback.diagnosis.conditions import CONDITIONS

    names = skip.split(",") if isinstance(skip, str) else skip
    known, kinds = [*dict.fromkeys(c.kind for c in CONDITIONS)], {n.strip() for n in names} - {""}
    for kind in sorted(kinds.difference(known)):
        like = nearest(kind, known) or f" There are: {', '.join(known)}."
        raise UsageError(f"sim check has no condition {kind!r} to skip.{like}")
    return kinds


def take_recording(flags: dict[str, Any], is_required: bool = True) -> Any:
    """Moves NAME into `flags["playback"]`, and returns it. A command takes either form."""
    name, command = flags.pop("name"), click.get_current_context().info_name
    if name is not None and flags["playback"] is not None:
        raise UsageError("The recording is named twice. Leave -playback out.")
    flags["playback"] = flags["playback"] if name is None else name
    if is_required and flags["playback"] is None:
        raise UsageError(f"sim {command} needs a recording, as in: sim {command} run")
    return flags["playback"]


def script_arguments() -> tuple[str, ...] | None:
    """Returns the words after `--`, which are for the game's script."""
    arguments: tuple[str, ...] | None = click.get_current_context().obj
    return arguments


def settings(
    *,
    game: str | None,
    env: str | None = None,
    record: str | None = None,
    playback: str | None = None,
    ignore: tuple[str, ...],
    into: tuple[str, ...] | None = None,
    timeout: float | None,
    keys: str | None = None,
    never: str | None = None,
    mouse_area: str | None = None,
    cwd: str | None,
    writes: Writes | None = None,
    math: Math | None = None,
    **flags: Any,
) -> Settings:
    """Builds the settings from a command's flags, with [tool.sim] for those left out.

    The script's `arguments` are the words after `--`, unless the command passes its own.
    """
    config = find_config()
    flags.setdefault("arguments", script_arguments())
    if playback is not None and record is not None and not flags.get("monkey"):
        raise UsageError(
            "-playback with -record needs -monkey, to play on. Add it, or leave one out."
        )
    return Settings(
        game=_game_spec(game, env, config),
        record=None if record is None else recording_path(record),
        playback=None if playback is None else recording_path(playback),
        ignore=config.ignore + ignore,
        into=tuple(dict.fromkeys(config.into + (into or ()))),
        timeout=config.timeout or DEFAULT_TIMEOUT if timeout is None else timeout,
        cwd=config.cwd if cwd is None else existing_folder(cwd, "-cwd"),
        writes=config.writes if writes is None else writes,
        math=config.math if math is None else math,
        steering=Steering(
            keys=config.keys if keys is None else key_list(keys),
            never=config.never + key_list(never or ""),
            area=None if mouse_area is None else rectangle(mouse_area),
        ),
        **flags,
    )


def _game_spec(game: str | None, env: str | None, config: Config) -> GameSpec:
    if env is None:
        return config.game_spec() if game is None else GameSpec.parse(game)
    if game is not None:
        raise UsageError("-env is in place of -game. Leave one out.")
    return GameSpec.parse_environment(env)


def project_settings(folder: Path, game: GameSpec | None = None) -> Settings:
    """Returns the settings that the nearest pyproject.toml gives, with no flags."""
    config = find_config(folder)
    if game is None and config.game is None:
        raise UsageError('No game is named. Add game = "FILE.py:Class" under [tool.sim].')
    return Settings(
        game=game or config.game_spec(),
        ignore=config.ignore,
        into=config.into,
        timeout=config.timeout or DEFAULT_TIMEOUT,
        cwd=config.cwd,
        writes=config.writes,
        math=config.math,
    )


def game_flags(flags: dict[str, Any]) -> list[str]:
    """Returns the given flags that a suggested next command must repeat."""
    given = [f"-{name}={flags[name]}" for name in ("game", "env", "cwd") if flags.get(name)]
    return given + [f"-ignore={pattern}" for pattern in flags["ignore"]]


def seconds(value: object) -> float | None:
    """Takes a time from a flag, which is in seconds already, or from pyproject.toml."""
    return value if isinstance(value, float) else duration(value)


def job_target(
    config: Config,
    arguments: tuple[str, ...] | None,
    given: dict[str, Any],
    bot_flags: dict[str, Any],
) -> Target:
    """Builds the game and limits for the jobs of `sim nightly` and `sim levels`.

    `given` is the command's table with its flags on top. `bot_flags` override [tool.sim.bot].
    """
    from ..playtest.bots.settings import Goal
    from ..playtest.jobs.values import Target

    game_values: dict[str, Any] = {key: given.get(key) for key in _GAME_FLAGS}
    found = settings(arguments=arguments, **game_values)
    goal = config.bot.get("goal") if bot_flags.get("goal") is None else bot_flags["goal"]
    if goal is not None:
        Goal.parse(goal)
    return Target(
        game=found.game.name,
        is_environment=found.game.abilities.is_environment,
        cwd=shown_path(found.cwd) if found.cwd else None,
        ignore=found.ignore,
        into=found.into,
        keys=found.steering.keys,
        never=found.steering.never,
        skip=tuple(sorted(cause_kinds(given.get("skip", config.check.get("skip", ()))))),
        timeout=float(found.timeout),
        job_timeout=seconds(given.get("job_timeout")) or _JOB_TIMEOUT,
        shrink_budget=seconds(given.get("shrink_budget")) or _SHRINK_BUDGET,
        memory=given.get("memory", _MEMORY),
        live=bool(given.get("live")),
        # Its workers may be unlike each other, and unlike the machine that replays a failure.
        math=found.math or ("portable" if given.get("scheduler") else None),
        frame_budget=float(given["frame_budget"]) if "frame_budget" in given else None,
        goal=goal,
        limits=limits(config.bot, dict(bot_flags)),
    )
