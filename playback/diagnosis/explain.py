"""`sim explain`: the line and the cause of a recording's divergence."""

from dataclasses import dataclass, replace
from pathlib import Path

from ...engine import UsageError
from ...engine.wording import count
from ..file.recording import read_header
from ..file.temporary import temporary_folder
from ..model.results import Result, StatusCallback, Verdict
from ..model.settings import Settings
from ..process.launch import finished
from ..run.preparation import prepare
from ..tools.diff import Compared, DiffScope, compare_recordings
from ..tools.golden import run_with_overlay
from . import provocation
from .causes import Cause
from .experiments.lab import opened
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
    sides = [
        replace(settings, playback=x, frames=found.frame or 1) for x in (settings.playback, other)
    ]
    headers = [read_header(path) for path in (settings.playback, other)]
    if len({(header.seed, header.level, header.arguments) for header in headers}) > 1:
        raise UsageError(
            f"{names} do not start alike: {'; '.join(compared.changes)}.\n"
            "Record both with the same seed, level and arguments."
        )
    if compared.kind == "input":
        return ExplainedPair(compared, bare_cause("different-input", ()))
    on_status("replaying both", 0, 0)
    with temporary_folder() as folder:
        runs = [finished(run_with_overlay(side, folder)) for side in sides]
    # An earlier divergence is one that both have, and so says nothing of why they differ.
    fails = [bool(run.divergence and run.divergence.frame == found.frame) for run in runs]
    if not any(fails) and (early := runs[0].divergence):
        raise UsageError(
            f"{names} diverge on frame {found.frame}, but a replay does on frame {early.frame}."
            f"\nUse the code that they were recorded with, or run sim explain on one of them."
        )
    try:
        explained = explain(sides[fails.index(True) if any(fails) else 0], on_status)
    except provocation.NothingFailsError:
        evidence = "each matches its own replay, under every condition", *compared.changes
        return ExplainedPair(compared, bare_cause("unknown", evidence))
    diverging = (
        *(side.recording for side, fail in zip(compared.sides, fails, strict=True) if fail),
    )
    crash = explained.replay.crash
    cause = explained.cause or bare_cause("unknown", (f"a replay dies: {crash and crash.title}",))
    return ExplainedPair(compared, cause, explained.replay, diverging)


def explain(settings: Settings, on_status: StatusCallback) -> Explained:
    settings = prepare(settings)
    with opened(settings, on_status) as lab:
        given = provocation.as_in_playback(lab)
        unchanged = provocation.replay_unchanged(lab, given)
        rows = provocation.provoke_until_failure(lab, given, unchanged)
        plain, row = unchanged.result, provocation.first_failure(rows)
        if row is None and plain.crash:
            return Explained(plain)
        if row is None or row.failed is None:
            raise provocation.nothing_fails(plain, rows, "explain")
        if is_crash_in_draw(row.failed, settings.game.abilities):
            return Explained(row.failed, row.condition)
        return Explained(row.failed, row.condition, diagnose(lab, row)[0])
