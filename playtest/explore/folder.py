"""The folder that a search writes to, and the inputs that it keeps there for the next one."""

import contextlib
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ...engine import UsageError
from ...engine.wording import shown_path
from ...playback.file import destination
from ...playback.file.input_changes import InputChanges
from ...playback.model.documents import dump, load
from ...playback.model.settings import Settings
from .paths import Moves

INPUTS, PAGE, COVERAGE = "inputs.json", "index.html", ".coverage"

#: Marks the folder as a search's, and is locked while one runs.
_LOCK = ".explored"
_LONGEST_MOVE = 1_000_000  # frames


class KeptInput(NamedTuple):
    moves: Moves
    #: Whether it led to a failure or the goal; and for a class game, whether that was drawn.
    is_finding: bool = False
    is_drawn: bool = False


@dataclass(frozen=True, slots=True)
class _StoredInput:
    #: Each is a number of frames, a space, and the changes of input as a recording has them.
    moves: tuple[str, ...]
    is_finding: bool
    is_drawn: bool


@dataclass(frozen=True, slots=True)
class Stored:
    game: str
    level: str | None
    arguments: tuple[str, ...]
    seed: int
    #: How many searches there have been, so that the next makes other choices.
    searches: int
    inputs: tuple[_StoredInput, ...]

    def is_of(self, settings: Settings) -> bool:
        ours = settings.game.name, settings.level, settings.arguments or ()
        return (self.game, self.level, self.arguments) == ours

    def kept(self) -> list[KeptInput]:
        """Raises ValueError."""
        return [KeptInput(_parse_moves(x.moves), x.is_finding, x.is_drawn) for x in self.inputs]


def _parse_moves(texts: Iterable[str]) -> Moves:
    changes, parts = InputChanges(1.0), (text.partition(" ") for text in texts)
    moves = tuple((changes.read(text.encode())[0], int(frames)) for frames, _, text in parts)
    if not all(0 < frames <= _LONGEST_MOVE for _, frames in moves):
        raise ValueError("a move has no length")
    return moves


def _format_moves(moves: Moves) -> tuple[str, ...]:
    changes = InputChanges(1.0)
    return tuple(f"{frames} {changes.write(x, 1.0).decode()}".strip() for x, frames in moves)


class OutFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def held(self) -> AbstractContextManager[object]:
        """Locks it against other searches. Refuses one with files of its names that none made."""
        return destination.claimed_folder(self.path / _LOCK, (INPUTS, PAGE, COVERAGE), "search")

    def stored(self, settings: Settings) -> Stored | None:
        path = self.path / INPUTS
        try:
            stored = load(Stored, path.read_bytes())
            stored.kept()
            replace(settings, seed=stored.seed)  # which checks it
        except FileNotFoundError:
            return None
        except (OSError, ValueError, UsageError) as error:
            raise UsageError(
                f"The kept inputs in {shown_path(path)} cannot be read: {error}\n"
                "Delete that file to start afresh, or give -out another folder."
            ) from None
        if not stored.is_of(settings):
            what = " ".join(filter(None, (stored.game, stored.level, *stored.arguments)))
            raise UsageError(
                f"{shown_path(self.path)} holds the search of another game or level, {what:.100}.\n"
                "Give -out another folder."
            )
        return stored

    def store(self, settings: Settings, searches: int, inputs: Iterable[KeptInput]) -> None:
        game, arguments, seed = settings.game.name, settings.arguments or (), settings.seed or 0
        written = tuple(
            _StoredInput(_format_moves(x.moves), x.is_finding, x.is_drawn) for x in inputs
        )
        self.write(INPUTS, dump(Stored(game, settings.level, arguments, seed, searches, written)))

    def write(self, name: str, contents: bytes) -> None:
        destination.export(contents, self.path / name)

    def set_aside(self, name: str) -> None:
        """Renames an earlier search's recording, which would pass for this one's."""
        with contextlib.suppress(FileNotFoundError):
            (self.path / f"{name}.simrec").replace(self.path / f"{name}.previous.simrec")

    def keep_recording(self, source: Path, name: str) -> Path:
        """Copies it into the folder. An earlier one of that name is kept as the previous."""
        with destination.claimed(path := self.path / f"{name}.simrec"):
            destination.copy(source, path)
        return path
