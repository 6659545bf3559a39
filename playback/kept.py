"""Replays a recording that is kept as a test."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from ..engine import UsageError
from .paths import SUFFIX
from .preparation import prepare
from .processes import QUIET, new_child
from .recording import read_header
from .results import Result
from .rig import Rig, Sheltered
from .scratch import temporary_folder
from .settings import Settings
from .supervisor import run_child

GOLDEN = Path("recordings", "golden")

Status = Literal["passed", "failed", "not comparable"]


@dataclass(frozen=True, slots=True)
class Kept:
    status: Status
    #: The run that decided it.
    run: Result
    note: str | None = None
    #: If it was a new recording of the same input that failed, that recording.
    fresh: bytes | None = None


def is_kept(path: Path) -> bool:
    name = path.name.lower()
    return name.endswith(SUFFIX) and not name.endswith(f".previous{SUFFIX}") and name[0] != "."


def kept_in(folder: Path) -> list[Path]:
    return sorted(filter(is_kept, folder.rglob("*")))


def run_sheltered(settings: Settings, folder: Path, rig: Rig | None = None) -> Result:
    """In a child that nobody hears. If it records, that must be within `folder`."""
    settings, hash_seed = prepare(replace(settings, rig=rig or Sheltered()))
    start = partial(new_child, hash_seed=hash_seed, **QUIET)
    return run_child(settings, start, lambda *_: None, folder)


def as_recorded(settings: Settings) -> Settings:
    assert settings.playback
    return replace(settings, render="offscreen" if read_header(settings.playback).drawn else "no")


def record_again(settings: Settings, path: Path, slim: bool = False) -> Result:
    """From the input that `settings` play. Gives that run if it crashes, and else its replay."""
    again = replace(settings, compare=False, record=path, slim=slim, rig=Sheltered())
    run = run_sheltered(again, path.parent)
    return run if run.crash else run_sheltered(replace(settings, playback=path), path.parent)


def replay_kept(settings: Settings) -> Kept:
    settings = as_recorded(settings)
    with temporary_folder() as folder:
        run = run_sheltered(settings, folder)
        if run.crash:
            return Kept("failed", replace(run, divergence=None) if run.foreign else run)
        if (crash := run.recorded_crash) and run.crash_outcome == "survived":
            return Kept(
                "passed", run, f"it survives what was a {crash.type} on frame {crash.frame}"
            )
        if run.result == "match" and not crash:
            return Kept("passed", run)
        if not run.divergence:
            raise UsageError(f"The playback of {run.recording} was stopped before its end.")
        return judge_foreign(settings, run, folder) if run.foreign else Kept("failed", run)


def judge_foreign(settings: Settings, diverged: Result, folder: Path) -> Kept:
    """No match is promised with another platform. It must survive, and agree with itself."""
    fresh = folder / "fresh.simrec"
    run = record_again(settings, fresh)
    if run.result != "match":
        return Kept("failed", run, fresh=fresh.read_bytes() if fresh.exists() else None)
    assert diverged.divergence
    return Kept(
        "not comparable",
        run,
        f"it diverges on frame {diverged.divergence.frame}, and was made elsewhere "
        f"({'; '.join(diverged.foreign)}). Here its input survives, and replays exactly",
    )
