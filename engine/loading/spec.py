"""How a game is named: `file.py` or `package.module`, and for a class game `:Class` after it.

An environment is named by its ID, or as a class game is, with a class, a function or an ID last.
A program's own loop is named by two functions, as in `file.py:make,step`.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import CodeType

from ..abilities import CLASS_GAME, ENVIRONMENT, OWN_LOOP_GAME, SCRIPT, Abilities
from ..errors import UsageError, nearest
from ..wording import shown_path

SAMPLE = "simreplay.sample_game.game:Platformer"
#: Begins an environment's `class_name`, which is how its recordings are told from a game's.
_ENVIRONMENT = "<env>"
#: The `class_name` of an own loop. No class can have this name.
OWN_LOOP = "<loop>"
_ENVIRONMENT_NAME = re.compile(r"[\w.-]+(/[\w.-]+)?")


def is_environment(class_name: str) -> bool:
    return class_name.startswith(_ENVIRONMENT)


def game_flag(name: str, class_name: str) -> str:
    """The flag that names a game, from the two names that a recording has too."""
    return f"-{'env' if is_environment(class_name) else 'game'}={name}"


@dataclass(frozen=True, slots=True)
class Bundle:
    main: CodeType
    #: Maps each module's path in the build to its source file and that file's two fingerprints.
    sources: Mapping[str, Sequence[str]]


@dataclass(frozen=True, slots=True)
class GameSpec:
    #: The game's name as the user would type it from the current folder.
    name: str
    #: Empty for a script.
    class_name: str
    #: The module's dotted name and, if it was named by its file, that file.
    module: str
    path: Path | None
    #: The folder that goes on `sys.path`.
    base: Path
    #: The class itself, when the Python API was given one.
    loaded: type | None = None
    #: Set for a script in a packaged build, which has no source.
    bundle: Bundle | None = None
    #: The installed packages that count as its own code.
    into: tuple[str, ...] = ()
    #: For an own loop: what makes the state and what steps it, and the program that recorded it.
    loop: tuple[str, str] | None = None
    program: str | None = None

    @classmethod
    def parse(cls, text: str, base: Path | None = None) -> GameSpec:
        """`base` is the folder that the text is relative to: by default, the current one."""
        where, _, class_name = text.strip().rpartition(":")
        if not where or class_name.endswith((".py", ".pyw")) or {"/", "\\"} & {*class_name}:
            where, class_name = text.strip(), ""
        elif not all(map(str.isidentifier, class_name.replace(",", ".", 1).split("."))):
            where = ""
        if not where:
            raise UsageError(
                f"-game={text} names no game. Pass -game=main.py or -game=FILE.py:Class."
            )
        found = cls._located(where, class_name, base, "-game")
        make, _, step = class_name.partition(",")
        return replace(found, class_name=OWN_LOOP, loop=(make, step)) if step else found

    @classmethod
    def parse_environment(cls, text: str, base: Path | None = None) -> GameSpec:
        where, colon, name = text.strip().rpartition(":")
        if not _ENVIRONMENT_NAME.fullmatch(name) or name.endswith(".py") or (colon and not where):
            raise UsageError(
                f"-env={text} names no environment. Pass -env=ID, -env=MODULE:ID, or "
                "-env=FILE.py:NAME for a class or a function that makes one."
            )
        if not where:
            return cls(name, _ENVIRONMENT + name, "", None, (base or Path.cwd()).resolve())
        return replace(cls._located(where, name, base, "-env"), class_name=_ENVIRONMENT + name)

    @classmethod
    def _located(cls, where: str, class_name: str, base: Path | None, flag: str) -> GameSpec:
        base = (base or Path.cwd()).resolve()
        if not where.endswith((".py", ".pyw")) and all(map(str.isidentifier, where.split("."))):
            return cls(f"{where}:{class_name}".removesuffix(":"), class_name, where, None, base)
        try:
            path = (base / Path(where).expanduser()).resolve()
            is_there = path.is_file()
        except (OSError, RuntimeError, ValueError) as error:
            raise UsageError(f"The game {where:.200} is no path of a file: {error}") from None
        if not is_there:
            siblings = (file.name for file in path.parent.glob("*.py"))
            like = nearest(path.name, siblings) or f" Check the path in {flag}."
            raise UsageError(f"There is no game file {shown_path(path)}.{like}")
        name = f"{shown_path(path)}:{class_name}".removesuffix(":")
        return cls(name, class_name, path.stem, path, path.parent)

    @classmethod
    def of(cls, game: type) -> GameSpec:
        file = getattr(sys.modules.get(game.__module__), "__file__", None)
        path = Path(file).resolve() if file else None
        name = f"{shown_path(path) if path else game.__module__}:{game.__qualname__}"
        module = path.stem if path else game.__module__
        return cls(name, game.__qualname__, module, path, path.parent if path else Path.cwd(), game)

    @property
    def location(self) -> str:
        """The file or the module, as `name` has it before the colon."""
        return self.name.rpartition(":")[0]

    @property
    def is_script(self) -> bool:
        return not self.class_name

    @property
    def environment(self) -> str:
        """An environment's ID, class or function. Empty for a game."""
        return self.class_name.partition(_ENVIRONMENT)[2]

    @property
    def abilities(self) -> Abilities:
        if self.loop:
            return OWN_LOOP_GAME
        return SCRIPT if self.is_script else ENVIRONMENT if self.environment else CLASS_GAME

    @property
    def working_folder(self) -> Path | None:
        return self.base if self.is_script else None

    @property
    def stem(self) -> str:
        """The name of the game's file, which stays the same when the file is edited or moved."""
        return self.module.rpartition(".")[2] if self.program is None else self.program
