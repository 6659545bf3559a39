"""Reads `[tool.sim]` from the nearest pyproject.toml."""

import codecs
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..engine.errors import UsageError, nearest
from ..engine.paths import shown_path

_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    "game": ((str,), 'text, such as "game.py:Pong"'),
    "cwd": ((str,), "the path of a folder"),
    "ignore": ((list,), 'a list of patterns, such as ["sparks"]'),
    "keys": ((list,), 'a list of names, such as ["left", "space"]'),
    "never": ((list,), 'a list of names, such as ["q"]'),
    "timeout": ((int, float), "a number of seconds above 0"),
}


@dataclass(frozen=True, slots=True)
class Config:
    """Paths in the file are relative to `folder`."""

    folder: Path | None = None
    game: str | None = None
    cwd: Path | None = None
    ignore: tuple[str, ...] = ()
    timeout: float | None = None
    keys: tuple[str, ...] | None = None
    never: tuple[str, ...] = ()


def find_config() -> Config:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "pyproject.toml").is_file():
            return _read(folder / "pyproject.toml")
    return Config()


def _read(path: Path) -> Config:
    name = shown_path(path)
    try:
        data = path.read_bytes()
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        tools = tomllib.loads(data.decode("utf-16" if is_wide else "utf-8-sig")).get("tool", {})
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise UsageError(
            f"Cannot read {name}: {error}. Mend it: sim looks there for [tool.sim]."
        ) from None
    table = tools.get("sim", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise UsageError(f"In {name}, tool.sim must be a table. Write it as [tool.sim].")
    for key, value in table.items():
        _check(key, value, name)
    return Config(
        folder=path.parent,
        game=table.get("game"),
        cwd=existing_folder(path.parent / table["cwd"], f"In {name}, cwd")
        if "cwd" in table
        else None,
        ignore=tuple(table.get("ignore", ())),
        timeout=table.get("timeout"),
        keys=tuple(table["keys"]) if "keys" in table else None,
        never=tuple(table.get("never", ())),
    )


def existing_folder(path: Path | str, setting: str) -> Path:
    if not Path(path).is_dir():
        raise UsageError(f"{setting} names {shown_path(path)}, which is not a folder. Mend it.")
    return Path(path).resolve()


def _check(key: str, value: Any, name: str) -> None:
    if key not in _KEYS:
        if isinstance(value, dict):  # a command's own table
            return
        like = nearest(key, _KEYS) or f" It takes: {', '.join(_KEYS)}."
        raise UsageError(f"[tool.sim] in {name} has no key {key!r}.{like}")
    types, wanted = _KEYS[key]
    is_good = type(value) in types
    if is_good and type(value) is list:
        is_good = all(isinstance(pattern, str) and pattern.strip() for pattern in value)
    if not is_good or (key == "timeout" and not value > 0):
        raise UsageError(f"In [tool.sim] of {name}, {key} must be {wanted}, and is {value!r}.")
