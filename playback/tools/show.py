"""`sim show`: the values of chosen fields, frame by frame."""

import contextlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ...engine import UsageError
from ...engine.errors import nearest
from ...statediff import StateError
from ...statediff.compare.decode import checked
from ...statediff.compare.fields import FieldReader, Fields
from ...statediff.compare.survey import SnapshotSurvey
from ...statediff.compare.values import same
from ...statediff.errors import SnapshotError
from ...statediff.graph import ABSENT
from ...statediff.ignore import Patterns
from ..file.recording import Recording, damaged
from ..file.temporary import temporary_folder
from ..file.values import Values
from ..model.results import Progress
from ..model.settings import Settings, check_patterns, frame_span
from .golden import as_recorded, run_with_overlay

_PROGRESS_EVERY = 64  # frames


class Row(NamedTuple):
    frame: int
    #: By field. One that the frame lacks is left out. Frames with equal values may share the dict.
    values: Fields


class Change(NamedTuple):
    frame: int
    field: str
    before: object
    after: object


@dataclass(frozen=True, slots=True)
class Shown:
    recording: str
    game: str
    #: In the order of the patterns that cover them.
    fields: tuple[str, ...]
    rows: list[Row]


class RecordedValues:
    """An open recording. `settings` is called only for a slim one, whose values need a replay."""

    def __init__(
        self, path: Path, settings: Callable[[], Settings], progress: Progress = lambda *_: None
    ) -> None:
        self._progress = progress
        self._stack, self._settings = contextlib.ExitStack(), settings
        self.recording = self._stack.enter_context(contextlib.closing(Recording(path)))
        self._replayed: Recording | None = None

    def close(self) -> None:
        self._stack.close()

    def show(self, patterns: Sequence[str], first: int | None, last: int | None) -> Shown:
        recording = self.recording
        if not patterns:
            raise UsageError(
                f"Name a field, as in -field=player.health.\n{_where_listed(recording)}"
            )
        check_patterns("field", tuple(patterns))
        first, last = frame_span(first, last, recording.file.name, recording.frames)
        rows, names = [*self._rows(patterns, first, last)], dict[str, object]()
        for row, before in zip(rows, [None, *rows], strict=False):
            if before is None or row.values is not before.values:
                names |= row.values
        for pattern in patterns:
            if not _covered_by(pattern, names):
                raise self._covers_nothing(pattern, first, last)
        return Shown(recording.file.name, recording.header.game, in_order(patterns, names), rows)

    def check(self, patterns: Sequence[str]) -> None:
        """Refuses a pattern that covers nothing. It reads every frame only if it must."""
        try:
            self.show(patterns, middle := self.recording.frames // 2, middle)
        except UsageError:
            self.show(patterns, None, None)

    def _rows(self, patterns: Sequence[str], first: int, last: int) -> Iterator[Row]:
        read, states = FieldReader(patterns).read, Values(self._in_full(last)).stream(first, last)
        try:
            with checked():
                for frame, data in enumerate(states, first):
                    yield Row(frame, read(data))
                    if not frame % _PROGRESS_EVERY:
                        self._progress(frame, last)
        except SnapshotError as error:
            raise damaged(self.recording.file.name, error) from None
        except StateError as error:
            raise UsageError(str(error)) from None

    def _in_full(self, last: int) -> Recording:
        """Returns a recording with values, up to this frame at least."""
        if not self.recording.header.slim:
            return self.recording
        if self._replayed is None or self._replayed.frames < last:
            folder = self._stack.enter_context(temporary_folder())
            settings = replace(self._settings(), record=folder / "full.simrec", frames=last or 1)
            run = run_with_overlay(as_recorded(settings), folder)
            reached = run.divergence.frame - 1 if run.divergence else run.frames
            if reached < last:
                how = f"dies of {run.crash.type}" if run.crash else "ends"
                how = "diverges" if run.divergence else how
                raise UsageError(
                    f"{self.recording.file.name} is slim, so its values come from a replay, and "
                    f"that {how} on frame {reached + 1}.\n"
                    "Ask for earlier frames, or use the code that it was recorded with."
                )
            full = Recording(folder / "full.simrec")
            self._replayed = self._stack.enter_context(contextlib.closing(full))
        return self._replayed

    def _covers_nothing(self, pattern: str, first: int, last: int) -> UsageError:
        recording = self._in_full(last)
        if any(_covered_by(ignored, [pattern]) for ignored in recording.header.ignore):
            return UsageError(
                f"{pattern} was ignored when {self.recording.file.name} was recorded, so it has "
                "no values.\nRecord it again without that -ignore."
            )
        values, names = Values(recording), set[str]()
        # A script has nothing on frame 0, and has lost its functions' variables on its last.
        for frame in {first, (first + last) // 2, last}:
            with contextlib.suppress(SnapshotError):
                names |= SnapshotSurvey(values[frame].data).field_names().keys()
        names |= {name[: step.start()] for name in names for step in re.finditer(r"[.\[]", name)}
        names = {name for name in names if name.endswith(f".{pattern}")} or names
        is_all = (first, last) == (0, self.recording.frames)
        return UsageError(
            f"-field={pattern} covers no field{f' in frames {first} to {last}' * (not is_all)}."
            f"{nearest(pattern, sorted(names))}\n{_where_listed(self.recording)}"
        )


def changes(rows: Iterable[Row]) -> Iterator[Change]:
    """Each value that differs from the one in the row before."""
    before: Fields | None = None
    for frame, values in rows:
        if before is not None and values is not before:
            for field in before | values:
                old, new = before.get(field, ABSENT), values.get(field, ABSENT)
                if not same(old, new):
                    yield Change(frame, field, old, new)
        before = values


def in_order(patterns: Sequence[str], names: Collection[str]) -> tuple[str, ...]:
    """Those of the first pattern come first, and `[2]` comes before `[10]`."""
    groups = (sorted(_covered_by(each, names), key=_with_numbers_in_order) for each in patterns)
    return (*dict.fromkeys(name for group in groups for name in group),)


def _where_listed(recording: Recording) -> str:
    if recording.header.slim:
        return "sim info -fields lists those of a recording that is not slim."
    return f"sim info {recording.file.name} -fields lists them."


def _covered_by(pattern: str, names: Iterable[str]) -> list[str]:
    root = Patterns([pattern]).root
    labels = ((name, name.removeprefix("state()")) for name in names)
    return [
        name for name, rest in labels if root.step(rest if rest != name else f".{name}").ignored
    ]


def _with_numbers_in_order(name: str) -> list[tuple[int, str]]:
    return [(len(x) * x.isdecimal(), x) for x in re.split(r"(\d+)", name)]
