"""Replays a golden recording, which is one that is kept as a test."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from ...engine import UsageError
from ...engine.shims.outside.recorded import SENT_FIELD
from ...engine.wording import some
from ..file.recording import read_header
from ..file.temporary import temporary_folder
from ..model.paths import SUFFIX
from ..model.results import Result
from ..model.settings import Settings
from ..process.launch import finished, launch
from ..process.supervisor import ChildProcess
from ..run.driver import OverlayDriver

GOLDEN = Path("recordings", "golden")

Status = Literal["passed", "failed", "not comparable"]


@dataclass(frozen=True, slots=True)
class GoldenResult:
    status: Status
    #: The run that decided it.
    run: Result
    note: str | None = None
    #: The new recording of the same input, if it was that one that failed.
    fresh: bytes | None = None
    #: The files that were read as they are now.
    unstored: tuple[str, ...] = ()


def is_golden(path: Path) -> bool:
    name = path.name.lower()
    return name.endswith(SUFFIX) and not name.endswith(f".previous{SUFFIX}") and name[0] != "."


def golden_in(folder: Path) -> list[Path]:
    return sorted(filter(is_golden, folder.rglob("*")))


def run_with_overlay(settings: Settings, folder: Path) -> Result:
    """In a child whose output is hidden. If it records, that must be within `folder`.

    Ctrl-C raises, since a run that was cut short would pass for one that matched.
    """
    return finished(launch(settings, OverlayDriver(), ChildProcess(within=folder)).result)


def on_current_assets(
    settings: Settings, play: Callable[[Settings], Result]
) -> tuple[Settings, Result]:
    """Plays a recording as a test must: with no old copy of a file that the game does not write.

    Only a run shows which those are, so it may play again. Returns the last run and its settings.
    """
    run = play(settings)
    new = [name for name in run.stale_assets if name not in settings.unstored]
    if not new:
        return settings, run
    return on_current_assets(replace(settings, unstored=(*settings.unstored, *new)), play)


def diverged_in_sends(run: Result) -> bool:
    """Whether it diverged in what it sent, which no recording of its state would show."""
    differences = run.divergence.differences if run.divergence else ()
    return any(each.field.startswith(SENT_FIELD) for each in differences)


def as_recorded(settings: Settings) -> Settings:
    assert settings.playback
    return replace(settings, render="offscreen" if read_header(settings.playback).drawn else "no")


def record_again(settings: Settings, path: Path, slim: bool = False) -> Result:
    """Records the played input anew. Returns that run if it crashes, and else its replay."""
    again = replace(settings, compare=False, converts=True, record=path, slim=slim)
    run = run_with_overlay(again, path.parent)
    return run if run.crash else run_with_overlay(replace(settings, playback=path), path.parent)


def replay_golden(settings: Settings) -> GoldenResult:
    with temporary_folder() as folder:
        play = partial(run_with_overlay, folder=folder)
        settings, run = on_current_assets(as_recorded(settings), play)
        if run.crash:
            return GoldenResult("failed", replace(run, divergence=None) if run.foreign else run)
        if (crash := run.recorded_crash) and run.crash_outcome == "survived":
            if run.divergence and run.foreign:  # it may have missed the crash by luck
                return judge_foreign(settings, run, folder)
            return GoldenResult(
                "passed", run, f"it survives what was a {crash.type} on frame {crash.frame}"
            )
        if run.result == "match" and not crash:
            stale = f"it read its own copies of {some(run.stale_saves)}, which now differ"
            return GoldenResult("passed", run, stale if run.stale_saves else None)
        if not run.divergence:
            raise UsageError(f"The playback of {run.recording} was stopped before its end.")
        if run.foreign:
            return judge_foreign(settings, run, folder)
        return GoldenResult("failed", run, unstored=settings.unstored)


def judge_foreign(settings: Settings, diverged: Result, folder: Path) -> GoldenResult:
    """No match is promised across platforms, so the input need only run and replay here."""
    fresh = folder / "fresh.simrec"
    run = record_again(settings, fresh)
    if run.result != "match":
        return GoldenResult("failed", run, fresh=fresh.read_bytes() if fresh.exists() else None)
    assert diverged.divergence
    return GoldenResult(
        "not comparable",
        run,
        f"it diverges on frame {diverged.divergence.frame}, and was made elsewhere "
        f"({'; '.join(diverged.foreign)}). Here its input survives, and replays exactly",
    )
