"""Reads `[tool.sim]` from the nearest pyproject.toml."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from ..engine.errors import UsageError, nearest
from ..engine.loading.spec import SAMPLE, GameSpec
from ..engine.maths import Math
from ..engine.text_files import is_text, parse_toml, read_text
from ..engine.wording import shown_path
from .flags import A_DURATION, duration


def _is_names(value: Any) -> bool:
    return type(value) is list and all(isinstance(name, str) and name.strip() for name in value)


def _is_positive(value: Any) -> bool:
    return type(value) in (int, float) and value > 0


def _is_level_start(value: Any) -> bool:
    """A script gets to a level by its arguments, or by playing a recording."""
    return is_text(value) or (type(value) is list and all(type(word) is str for word in value))


_ABOVE_ZERO = lambda value: type(value) is int and value > 0, "a whole number above 0"
_WHOLE = lambda value: type(value) is int and value >= 0, "a whole number, 0 or more"
_CAUSES = _is_names, 'a list of causes, such as ["hash-order"]'
_DURATION = duration, A_DURATION
_FOLDER = is_text, "the path of a folder"

#: For each key, a test of its value, and how the error describes a valid one.
_Keys = dict[str, tuple[Callable[[Any], object], str]]
_KEYS: _Keys = {
    "game": (lambda value: type(value) is str, 'text, such as "game.py:Pong"'),
    "env": (lambda value: type(value) is str, 'text, such as "CartPole-v1" or "lake.py:Lake"'),
    "cwd": (lambda value: type(value) is str, "the path of a folder"),
    "ignore": (_is_names, 'a list of patterns, such as ["sparks"]'),
    "into": (_is_names, 'a list of packages, such as ["esper"]'),
    "keys": (_is_names, 'a list of names, such as ["left", "space"]'),
    "never": (_is_names, 'a list of names, such as ["q"]'),
    "timeout": (_is_positive, "a number of seconds above 0"),
    "math": (lambda value: value in get_args(Math), '"portable" or "native"'),
    "writes": (lambda value: value in ("scratch", "real"), '"scratch" or "real"'),
}
_COMMANDS: dict[str, _Keys] = {
    "check": {
        "frames": _ABOVE_ZERO,
        "skip": _CAUSES,
        "restore": (is_text, '"pickle", "copy", or two names such as "save,load"'),
        "rollback": _ABOVE_ZERO,
        "rates": (
            lambda value: type(value) is list and all(type(x) in (int, float) for x in value),
            "a list of frame rates, such as [30, 60, 144]",
        ),
        "tolerance": (_is_positive, "a share above 0, such as 0.1"),
    },
    "shrink": {"budget": _DURATION},
    "explore": {
        "out": _FOLDER,
        "budget": _DURATION,
        **dict.fromkeys(("jobs", "failures"), _ABOVE_ZERO),
        "until": (is_text, 'an expression, such as "level.number == 3"'),
        "assert": (_is_names, 'a list of expressions, such as ["player.health >= 0"]'),
    },
    "bot": {
        "goal": (is_text, 'a message, such as "EXIT" or "TOUCHED:Switch1"'),
        **dict.fromkeys(("budget", "max-seconds", "lookahead"), _DURATION),
        "grid": (_is_positive, "a distance above 0"),
        "attempts": _ABOVE_ZERO,
        "levels": (_is_names, "a list of the levels that have the goal"),
    },
    "nightly": {
        **dict.fromkeys(("frames", "restart-frames", "memory", "jobs"), _ABOVE_ZERO),
        **dict.fromkeys(("seeds", "restarts", "bots"), _WHOLE),
        **dict.fromkeys(("budget", "job-timeout", "shrink-budget", "explore"), _DURATION),
        **dict.fromkeys(("out", "golden"), _FOLDER),
        "frame-budget": (_is_positive, "milliseconds above 0"),
        "scheduler": (is_text, 'an address, such as "tcp://127.0.0.1:8786"'),
        "skip": _CAUSES,
        "tests": (_is_names, "a list of folders"),
        "levels": (
            lambda value: (
                _is_names(value)
                or (type(value) is dict and all(map(_is_level_start, value.values())))
            ),
            'a list of names, or a table such as { hard = ["--hard"], boss = "to-boss.simrec" }',
        ),
    },
}


@dataclass(frozen=True, slots=True)
class Config:
    """Paths in the file are relative to `folder`."""

    folder: Path | None = None
    #: The value of `game` or, with `is_environment`, of `env`.
    game: str | None = None
    is_environment: bool = False
    cwd: Path | None = None
    ignore: tuple[str, ...] = ()
    into: tuple[str, ...] = ()
    timeout: float | None = None
    keys: tuple[str, ...] | None = None
    never: tuple[str, ...] = ()
    #: "real" is read as None, so that a script's replay and a pack keep their overlay.
    writes: Literal["scratch"] | None = None
    math: Math | None = None
    check: dict[str, Any] = field(default_factory=dict)
    shrink: dict[str, Any] = field(default_factory=dict)
    explore: dict[str, Any] = field(default_factory=dict)
    nightly: dict[str, Any] = field(default_factory=dict)
    bot: dict[str, Any] = field(default_factory=dict)

    @property
    def base(self) -> Path:
        return self.folder or Path.cwd()

    def game_spec(self) -> GameSpec:
        if self.game is None:
            return GameSpec.parse(SAMPLE)
        parse = GameSpec.parse_environment if self.is_environment else GameSpec.parse
        return parse(self.game, self.folder)

    def golden_folder(self) -> Path:
        from ..playback.tools.golden import GOLDEN

        if "golden" in self.nightly:
            return self._nightly_folder("golden", self.nightly["golden"])
        return Path.cwd() / GOLDEN if GOLDEN.is_dir() else self.base / GOLDEN

    def gameplay_tests(self) -> list[Path]:
        from ..playtest.gameplay.test_file import project_tests, tests_in

        if "tests" in self.nightly:
            return tests_in(self._nightly_folder("tests", name) for name in self.nightly["tests"])
        folders = dict.fromkeys([self.base, Path.cwd()])
        return [*dict.fromkeys(path for folder in folders for path in project_tests(folder))]

    def _nightly_folder(self, key: str, name: str) -> Path:
        return existing_folder(self.base / name, f"In [tool.sim.nightly], {key}")


def find_config(start: Path | None = None) -> Config:
    start = start or Path.cwd()
    for folder in (start, *start.parents):
        if (folder / "pyproject.toml").is_file():
            return _read(folder / "pyproject.toml")
    return Config()


def _read(path: Path) -> Config:
    name = shown_path(path)
    tools = parse_toml(read_text(path), path).get("tool", {})
    table = tools.get("sim", {}) if isinstance(tools, dict) else {}
    _check(table, _KEYS, "tool.sim", name)
    if "game" in table and "env" in table:
        raise UsageError(f"[tool.sim] in {name} has both game and env. Remove one.")
    cwd = table.get("cwd")
    return Config(
        folder=path.parent,
        game=table.get("game", table.get("env")),
        is_environment="env" in table,
        cwd=None if cwd is None else existing_folder(path.parent / cwd, f"In {name}, cwd"),
        ignore=tuple(table.get("ignore", ())),
        into=tuple(table.get("into", ())),
        timeout=table.get("timeout"),
        keys=tuple(table["keys"]) if "keys" in table else None,
        never=tuple(table.get("never", ())),
        writes="scratch" if table.get("writes") == "scratch" else None,
        math=table.get("math"),
        **{command: table.get(command, {}) for command in _COMMANDS},
    )


def existing_folder(path: Path | str, setting: str) -> Path:
    if not Path(path).is_dir():
        raise UsageError(f"{setting} names {shown_path(path)}, which is not a folder. Fix it.")
    return Path(path).resolve()


def _check(table: Any, keys: _Keys, title: str, name: str) -> None:
    if not isinstance(table, dict):
        raise UsageError(f"In {name}, {title} must be a table. Write it as [{title}].")
    for key, value in table.items():
        # An unknown table may belong to a command of a newer version.
        is_later_command = keys is _KEYS and isinstance(value, dict)
        if keys is _KEYS and key in _COMMANDS:
            _check(value, _COMMANDS[key], f"{title}.{key}", name)
        elif key in keys and not keys[key][0](value):
            raise UsageError(
                f"In [{title}] of {name}, {key} must be {keys[key][1]}, and is {value!r}."
            )
        elif key not in keys and not is_later_command:
            like = nearest(key, keys) or f" It takes: {', '.join(keys)}."
            raise UsageError(f"[{title}] in {name} has no key {key!r}.{like}")
