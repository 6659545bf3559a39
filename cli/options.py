"""The flags that several commands share, and the settings that they make."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..engine.errors import UsageError, nearest
from ..engine.loading.spec import SAMPLE, GameSpec
from ..engine.monkey import Steering
from ..playback.model.paths import recording_path
from ..playback.model.settings import DEFAULT_TIMEOUT, Settings, Writes
from .config import Config, existing_folder, find_config
from .flags import Duration, Flag, NumberType, Switch, YesNo, duration, key_list, rectangle

if TYPE_CHECKING:
    from ..playtest.bots.settings import Limits

Decorator = Callable[[Any], Any]


def flag(name: str, metavar: str | None, text: str, **more: Any) -> Decorator:
    names = (
        f"--{name}",
        {"break": "break_at", "from": "first", "json": "as_json"}.get(name, name.replace("-", "_")),
    )
    if metavar is None:
        return click.option(*names, cls=Switch, type=YesNo(), default="no", help=text)
    return click.option(*names, cls=Flag, metavar=metavar, help=text, **more)


def _together(*flags: Decorator) -> Decorator:
    return lambda command: reduce(lambda so_far, each: each(so_far), reversed(flags), command)


json = flag("json", None, "Print one JSON object, and the game's prints to standard error.")
name = click.argument("name", required=False)
also_name = flag("playback", "NAME", "The same as NAME.")
game = _together(
    flag(
        "game",
        "main.py",
        "A script, FILE.py:Class, or a module. Default: [tool.sim], else the sample.",
    ),
    flag("cwd", "FOLDER", "Where to run the game. Default for a script: its own folder."),
    flag("ignore", "PATTERN", "Do not compare these fields. May be repeated.", multiple=True),
    flag(
        "timeout",
        "SECONDS",
        f"A longer frame is a hang. Default {DEFAULT_TIMEOUT:g}.",
        type=NumberType(float),
    ),
    flag("memory", "MB", "A game that takes more has crashed.", type=NumberType(int)),
)
writes = flag("writes", "scratch|real", "With scratch, the game changes no file on the disk.")
level_and_seed = _together(
    flag("level", "LEVEL", "Default: the game's first."),
    flag("seed", "N", "Default: a new one, which is printed.", type=NumberType(int)),
)
new_run = _together(
    level_and_seed,
    flag(
        "timestep",
        "SECONDS",
        "Default 1/60, or a script's own rate. With real, dt is measured.",
        type=NumberType(float, "real"),
    ),
    flag("keys", "A,B", "What the monkey presses. Default: what the game declares or mentions."),
    flag("never", "A,B", "What the monkey must not press."),
    flag("mouse-area", "X,Y,W,H", "Where the monkey keeps the mouse."),
    flag("pixels", None, "Compare each frame's picture too, in a script."),
)
workers = _together(
    flag("jobs", "N", "How many at a time. Default: one a core.", type=NumberType(int)),
    flag("scheduler", "ADDRESS", "Run the jobs on a Dask cluster."),
)
bot_budget = flag("budget", "TIME", "The most real time to plan for. Default 2m.", type=Duration())
bot_limits = _together(
    bot_budget,
    flag("max-seconds", "TIME", "The most game time to play for. Default 10m.", type=Duration()),
    flag("lookahead", "TIME", "The longest plan, in game time. Default 5m.", type=Duration()),
    flag(
        "grid", "SIZE", "The side of a cell. Default: half a walking move.", type=NumberType(float)
    ),
)


def limits(table: dict[str, Any], flags: dict[str, Any]) -> Limits:
    """Takes those flags out. `table` is [tool.sim.bot]."""
    from ..playtest.bots.settings import Limits

    found: dict[str, Any] = {}
    for name in ("budget", "max-seconds", "lookahead", "grid"):
        given = flags.pop(key := name.replace("-", "_"), None)
        if given is not None or name in table:
            read = float if name == "grid" else duration
            found[key] = read(table[name]) if given is None else given
    return Limits(**found)


def out_path(
    given: str | None, default: Path | str, wanted: str = "a folder's name, such as report"
) -> Path:
    if given is not None and (not given.strip() or "\0" in given):
        raise UsageError(f"-out needs {wanted}.")
    return Path(os.path.abspath(os.path.expanduser(given or default)))


def cause_kinds(names: Iterable[str]) -> set[str]:
    from ..playback.diagnosis.conditions import CONDITIONS

    known, kinds = [*dict.fromkeys(c.kind for c in CONDITIONS)], {n.strip() for n in names} - {""}
    for kind in sorted(kinds.difference(known)):
        like = nearest(kind, known) or f" There are: {', '.join(known)}."
        raise UsageError(f"sim check has no condition {kind!r} to skip.{like}")
    return kinds


def take_name(name: str | None, flags: dict[str, Any], command: str | None) -> None:
    """A recording may be named bare or, as in a plain run, with -playback."""
    if name is not None and flags["playback"] is not None:
        raise UsageError("The recording is named twice. Leave -playback out.")
    flags["playback"] = flags["playback"] if name is None else name
    if command and flags["playback"] is None:
        raise UsageError(f"sim {command} needs a recording, as in: sim {command} run")


def settings(
    *,
    game: str | None,
    record: str | None = None,
    playback: str | None,
    ignore: tuple[str, ...],
    timeout: float | None,
    keys: str | None = None,
    never: str | None = None,
    mouse_area: str | None = None,
    cwd: str | None,
    writes: Writes | None = None,
    **flags: Any,
) -> Settings:
    config = find_config()
    if playback is not None and record is not None and not flags.get("monkey"):
        raise UsageError(
            "-playback with -record needs -monkey, to play on. Add it, or leave one out."
        )
    return Settings(
        game=_configured_game(config) if game is None else GameSpec.parse(game),
        record=None if record is None else recording_path(record),
        playback=None if playback is None else recording_path(playback),
        ignore=config.ignore + ignore,
        timeout=config.timeout or DEFAULT_TIMEOUT if timeout is None else timeout,
        cwd=config.cwd if cwd is None else existing_folder(cwd, "-cwd"),
        writes=config.writes if writes is None else writes,
        steering=Steering(
            keys=config.keys if keys is None else key_list(keys),
            never=config.never + key_list(never or ""),
            area=None if mouse_area is None else rectangle(mouse_area),
        ),
        **flags,
    )


def project_settings(folder: Path, game: GameSpec | None = None) -> Settings:
    """With no flags, for what lies in this folder."""
    config = find_config(folder)
    if game is None and config.game is None:
        raise UsageError('No game is named. Add game = "FILE.py:Class" under [tool.sim].')
    return Settings(
        game=game or _configured_game(config),
        ignore=config.ignore,
        timeout=config.timeout or DEFAULT_TIMEOUT,
        cwd=config.cwd,
        writes=config.writes,
    )


def _configured_game(config: Config) -> GameSpec:
    return (
        GameSpec.parse(SAMPLE)
        if config.game is None
        else GameSpec.parse(config.game, config.folder)
    )


def game_flags(flags: dict[str, Any]) -> list[str]:
    """Those that were given, and that the next command on this recording needs too."""
    given = [f"-{name}={flags[name]}" for name in ("game", "cwd") if flags[name] is not None]
    return given + [f"-ignore={pattern}" for pattern in flags["ignore"]]
