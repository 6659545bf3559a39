"""How a game is named: `file.py` or `package.module`, and for a class game `:Class` after it."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import CodeType

from ..abilities import CLASS_GAME, SCRIPT, Abilities
from ..errors import UsageError, nearest
from ..wording import shown_path

SAMPLE = "simreplay.sample_game.game:Platformer"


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

    @classmethod
    def parse(cls, text: str, base: Path | None = None) -> GameSpec:
        """`base` is the folder that the text is relative to: by default, the current one."""
        where, _, class_name = text.strip().rpartition(":")
        if not where or class_name.endswith((".py", ".pyw")) or {"/", "\\"} & {*class_name}:
            where, class_name = text.strip(), ""
        elif not all(part.isidentifier() for part in class_name.split(".")):
            where = ""
        if not where:
            raise UsageError(
                f"-game={text} names no game. Pass -game=main.py or -game=FILE.py:Class."
            )
        base = (base or Path.cwd()).resolve()
        if not where.endswith((".py", ".pyw")) and all(map(str.isidentifier, where.split("."))):
            return cls(text.strip(), class_name, where, None, base)
        try:
            path = (base / Path(where).expanduser()).resolve()
            is_there = path.is_file()
        except (OSError, RuntimeError, ValueError) as error:
            raise UsageError(f"The game {where:.200} is no path of a file: {error}") from None
        if not is_there:
            siblings = (file.name for file in path.parent.glob("*.py"))
            like = nearest(path.name, siblings) or " Check the path in -game."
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
    def is_script(self) -> bool:
        return not self.class_name

    @property
    def abilities(self) -> Abilities:
        return SCRIPT if self.is_script else CLASS_GAME

    @property
    def working_folder(self) -> Path | None:
        return self.base if self.is_script else None

    @property
    def stem(self) -> str:
        """The name of the game's file, which stays the same when the file is edited or moved."""
        return self.module.rpartition(".")[2]
