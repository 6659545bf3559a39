"""Finds, reads and checks the TOML files of gameplay tests."""

import contextlib
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from ...engine import UsageError
from ...engine.errors import nearest
from ...engine.loading.spec import GameSpec
from ...engine.text_files import CURLY_QUOTES, is_text, parse_toml, read_text
from ...engine.wording import shown_path
from ...playback.model.paths import recording_path
from ..bots.settings import Goal
from ..errors import error_location

# Matched as text and not parsed, so that a test with a mistake fails and is not skipped.
_SIGNS = (
    r"""\w+\s*=\s*["'].*\.(?i:simrec)["']""",
    r"""recording\s*=\s*["'].*\.(?i:zip)["']""",
    r"objectives?\s*=\s*\[\s*\{\s*type\b",
    r"\[\[objectives?\]\]\s*type\b",
)
_SIGN = re.compile(rf"^\s*(?:{'|'.join(_SIGNS)})", re.MULTILINE)
_KEY = re.compile(r"^[ \t]*(\[|[\w-]+(?=[ \t]*=))", re.MULTILINE)

Mode = Literal["raw", "adaptive", "hybrid"]
MODES: tuple[Mode, ...] = get_args(Mode)
MAX_OBJECTIVES = 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class GameplayTest:
    """None means the default."""

    path: Path
    game: GameSpec | None = None
    level: str | None = None
    recording: Path | None = None
    mode: Mode = "hybrid"
    max_seconds: float | None = None
    attempts: int = 1
    ordered: bool = True
    #: How many deaths it allows beside the recording's.
    new_deaths: int = 0
    objectives: tuple[Goal, ...] | None = None

    @property
    def name(self) -> str:
        return shown_path(self.path)


def _is_seconds(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value <= sys.float_info.max


_Keys = dict[str, tuple[Callable[[Any], bool], str]]
KEYS: _Keys = {
    "game": (is_text, 'text, such as "game.py:Dungeon"'),
    "level": (is_text, 'text, such as "vault"'),
    "recording": (is_text, 'a path, such as "vault.simrec"'),
    "mode": (lambda value: value in MODES, '"raw", "adaptive" or "hybrid"'),
    "max_seconds": (_is_seconds, "a number above 0"),
    "attempts": (lambda value: type(value) is int and value > 0, "a whole number above 0"),
    "ordered": (lambda value: type(value) is bool, "true or false"),
    "new_deaths": (lambda value: type(value) is int and value >= 0, "a whole number, 0 or more"),
    "objectives": (
        lambda value: type(value) is list and all(type(each) is dict for each in value),
        'a list such as [{ type = "TOUCHED", entity = "Switch1" }, { type = "EXIT" }]',
    ),
}
_OBJECTIVE_KEYS: _Keys = dict.fromkeys(("type", "entity", "associated"), (is_text, "text"))


def read_test(path: Path) -> GameplayTest:
    return parse_test(read_text(path), path)


def parse_test(text: str, path: Path) -> GameplayTest:
    table = parse_toml(unicodedata.normalize("NFC", text), path)
    try:
        with error_location(f"In {shown_path(path)}"):
            return _test(table, path)
    except (RecursionError, ValueError):
        raise UsageError(
            f"{shown_path(path)} has a value too large to read. Is it a test?"
        ) from None
    except (OSError, RuntimeError) as error:  # a name too long, a loop of links, ~ of no user
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise UsageError(
            f"In {shown_path(path)}: a path cannot be followed ({cause}). Check game and recording."
        ) from None


def _test(table: dict[str, Any], path: Path) -> GameplayTest:
    _check(table, KEYS, "a test")
    objectives = table.get("objectives")
    for number, each in enumerate(objectives or (), 1):
        _check(each, _OBJECTIVE_KEYS, f"objective {number}")
        if "type" not in each:
            raise UsageError(f'objective {number} has no type. Add one, such as type = "EXIT".')
    if objectives == []:
        raise UsageError(
            "there are no objectives, so the test could never fail. "
            "List some, or leave the key out to take the recording's messages."
        )
    if "recording" not in table and objectives is None:
        raise UsageError(
            'there is neither a recording nor objectives. Add recording = "NAME.simrec".'
        )
    given = dict(table)
    for key in {"game", "recording"} & table.keys():
        given[key] = table[key].replace("\\", "/")
    if "game" in table:
        given["game"] = GameSpec.parse(given["game"], path.parent)
    if "recording" in table:
        given["recording"] = recording_path(given["recording"], path.parent)
    if objectives:
        given["objectives"] = tuple(Goal(**each) for each in objectives)
    return GameplayTest(path=path, **given)


def _check(table: dict[str, Any], keys: _Keys, what: str) -> None:
    for key, value in table.items():
        if key not in keys:
            like = nearest(key, keys) or f" It takes: {', '.join(keys)}."
            if keys is _OBJECTIVE_KEYS and key in KEYS:
                like = " Move it above the objectives."
            raise UsageError(f"{what} has no key {key!r}.{like}")
        is_valid, wanted = keys[key]
        if not is_valid(value):
            like = nearest(value, MODES) if key == "mode" and type(value) is str else ""
            where = f" of {what}" * (keys is _OBJECTIVE_KEYS)
            raise UsageError(f"{key}{where} must be {wanted}, and is {value!r:.80}.{like}")


def is_test(path: Path) -> bool:
    """Returns whether the file is a gameplay test, and not some other TOML file."""
    name = path.name.lower()
    if name.endswith(".toml") and name != "pyproject.toml" and name[0] != ".":
        with contextlib.suppress(UsageError):
            keys = {*_KEY.findall(text := _normalized(read_text(path)))}
            return bool(_SIGN.search(text)) or ("recording" in keys and keys <= {*KEYS})
    return False


def _normalized(text: str) -> str:
    """Returns the text with plain spaces and quotes, and without invisible characters."""

    def plain(found: re.Match[str]) -> str:
        is_invisible = unicodedata.category(found[0]) == "Cf"
        return '"' if found[0] in CURLY_QUOTES else "" if is_invisible else found[0]

    return re.sub(r"[^\0-\x7f]", plain, unicodedata.normalize("NFKC", text))


def tests_in(folders: Iterable[Path]) -> list[Path]:
    found = (path for folder in folders for path in sorted(folder.rglob("*")))
    return [*dict.fromkeys(filter(is_test, found))]


def project_tests(folder: Path) -> list[Path]:
    """Returns the tests in the folder itself, and below its `tests` and `recordings`."""
    own = filter(is_test, sorted(folder.glob("*")))
    return [*own, *tests_in([folder / "tests", folder / "recordings"])]
