"""`sim explain`: the line and the cause of a recording's divergence."""

import contextlib
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

from ...engine import UsageError
from ...engine.wording import count
from ..file.recording import read_header
from ..model.results import Result, StatusCallback, Verdict
from ..model.settings import Settings
from ..run.preparation import prepare
from ..tools.diff import Compared, DiffScope, compare_recordings
from . import provocation
from .causes import Cause
from .experiments.lab import Lab
from .failures import is_crash_in_draw
from .locating import bare_cause
from .verdict import diagnose


@dataclass(frozen=True, slots=True)
class Explained:
    #: The replay that failed.
    replay: Result
    #: The condition under which it failed, if a plain playback does not fail.
    condition: str | None = None
    #: None for a crash that comes on every replay.
    cause: Cause | None = None

    @property
    def result(self) -> Verdict:
        return "diverged" if self.cause else self.replay.result


@dataclass(frozen=True, slots=True)
class ExplainedPair:
    compared: Compared
    cause: Cause
    #: The replay that showed the cause, if one did.
    replay: Result | None = None
    #: The recordings from which a plain replay diverges on the same frame.
    diverging: tuple[str, ...] = ()


def explain_pair(settings: Settings, other: Path, on_status: StatusCallback) -> ExplainedPair:
    """Explains why two recordings of one input diverge, by the one that its replay fails."""
    assert settings.playback
    scope = DiffScope(ignore=settings.ignore, frames=settings.frames)
    compared = compare_recordings(settings.playback, other, scope, any_games=False)
    found, names = compared.divergence, " and ".join(side.recording for side in compared.sides)
    if found is None or compared.kind == "length":
        raise UsageError(
            f"There is nothing to explain: {names} match on {count(compared.frames, 'frame')}."
        )
    headers = [read_header(path) for path in (settings.playback, other)]
    if len({(header.seed, header.level, header.arguments) for header in headers}) > 1:
        raise UsageError(
            f"{names} do not start alike: {'; '.join(compared.changes)}.\n"
            "Record both with the same seed, level and arguments."
        )
    if compared.kind == "input":
        return ExplainedPair(compared, bare_cause("different-input"))
    settings = replace(settings, frames=found.frame or 1)
    with contextlib.ExitStack() as first_stack, contextlib.ExitStack() as second_stack:
        first = _Replayed(settings, first_stack, on_status)
        second = _Replayed(replace(settings, playback=other), second_stack, on_status)
        # An earlier divergence is one that both have, and so says nothing of why they differ.
        fails = [side.diverges_on == found.frame for side in (first, second)]
        if not any(fails) and first.diverges_on is not None:
            raise UsageError(
                f"{names} diverge on frame {found.frame}, but a replay does on frame "
                f"{first.diverges_on}.\n"
                "Use the code that they were recorded with, or run sim explain on one of them."
            )
        chosen = second if fails == [False, True] else first
        if chosen is first:
            second_stack.close()  # Ctrl-C goes to the last lab that is open
        try:
            explained = chosen.explain()
        except provocation.NothingFailsError:
            evidence = "each matches its own replay, under every condition", *compared.changes
            return ExplainedPair(compared, bare_cause("unknown", evidence))
    diverging = tuple(side.recording for side in compress(compared.sides, fails))
    crash = explained.replay.crash
    cause = explained.cause or bare_cause("unknown", (f"a replay dies: {crash and crash.title}",))
    return ExplainedPair(compared, cause, explained.replay, diverging)


def explain(settings: Settings, on_status: StatusCallback) -> Explained:
    with contextlib.ExitStack() as stack:
        return _Replayed(settings, stack, on_status).explain()


class _Replayed:
    """A recording that has been replayed unchanged, in a lab that `stack` closes."""

    def __init__(
        self, settings: Settings, stack: contextlib.ExitStack, on_status: StatusCallback
    ) -> None:
        self._lab = Lab(prepare(settings), stack, on_status)
        self._given = provocation.as_in_playback(self._lab)
        self._unchanged = provocation.replay_unchanged(self._lab, self._given)
        divergence = self._unchanged.result.divergence
        self.diverges_on = divergence.frame if divergence else None

    def explain(self) -> Explained:
        rows = provocation.provoke_until_failure(self._lab, self._given, self._unchanged)
        plain, row = self._unchanged.result, provocation.first_failure(rows)
        if row is None and plain.crash:
            return Explained(plain)
        if row is None or row.failed is None:
            raise provocation.nothing_fails(plain, rows, "explain")
        if is_crash_in_draw(row.failed, self._lab.settings.game.abilities):
            return Explained(row.failed, row.condition)
        return Explained(row.failed, row.condition, diagnose(self._lab, row)[0])
