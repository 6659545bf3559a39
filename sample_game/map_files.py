"""Finds the map that a level's name stands for, and reads its file if it has one."""

import os
from pathlib import Path, PureWindowsPath

from simreplay.engine import LevelError, UsageError, read_text

from .map_generator import generate_map, is_generated
from .map_text import Map, parse_map

FOLDER = Path(__file__).parent / "levels"
CLONE_FOLDER = Path(__file__).parent / "clone_levels"
DEFAULT_LEVEL = "meadow"
MAX_BYTES = 256 * 1024


def level_names() -> list[str]:
    """The levels that come with the game, the default first."""
    names = [path.stem for path in FOLDER.glob("*.txt") if not path.name.startswith(".")]
    return sorted(names, key=lambda name: (name != DEFAULT_LEVEL, name))


def load_map(level: str) -> Map:
    if is_generated(level):
        return generate_map(level)
    if level.startswith("map:"):
        path = _own_map(level.removeprefix("map:"))
    elif level.startswith("clones:"):
        path = _clone_map(level)
    elif level in level_names():
        path = FOLDER / f"{level}.txt"
    else:
        raise LevelError(
            f"There is no level {level!r}. "
            f"Use one of {', '.join(level_names())}, puzzle:SEED, runner:SEED, clones:NAME, "
            "or map:NAME for your own NAME.txt."
        )
    return parse_map(_read(path), str(path))


def _clone_map(level: str) -> Path:
    paths = {f"clones:{path.stem}": path for path in sorted(CLONE_FOLDER.glob("[!.]*.txt"))}
    if level not in paths:
        raise LevelError(f"There is no level {level!r}. Use one of {', '.join(paths)}.")
    return paths[level]


def _own_map(name: str) -> Path:
    # The name can come from a stranger's recording, so it must not lead out of this folder.
    # Windows' rules know both kinds of slash, and drives, and so serve on every platform.
    path = PureWindowsPath(name)
    if not path.parts or path.anchor or ".." in path.parts or not name.isprintable():
        raise LevelError(
            f"The level {'map:' + name!r} does not name a file within the current folder. "
            "Use map:NAME for NAME.txt, with no absolute path and no '..'."
        )
    file = Path(path.as_posix())
    if file.suffix.lower() != ".txt":
        file = file.with_name(f"{file.name}.txt")
    if os.path.isfile(file):
        return file
    # Windows and macOS ignore the suffix's case, and a map made there must open on Linux too.
    others = map(file.with_suffix, (".txt", ".TXT", ".Txt"))
    return next(filter(os.path.isfile, others), file)


def _read(path: Path) -> str:
    if not os.path.isfile(path):
        raise LevelError(
            f"There is no map file {path} in {Path.cwd()}. "
            "Check the name, or run from the folder that holds it."
        )
    if path.stat().st_size > MAX_BYTES:
        raise LevelError(f"{path} is too large for a map. Keep it under {MAX_BYTES // 1024} KB.")
    try:
        return read_text(path)
    except UsageError as error:
        raise LevelError(str(error)) from None
