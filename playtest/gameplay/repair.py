"""Writes a gameplay test's own files: a new recording for -update, and a new test for -init."""

from pathlib import Path

from ...engine import UsageError
from ...engine.wording import shown_path, some
from ...playback.file import destination
from ...playback.file.temporary import temporary_folder
from ..bots.attempts import proved
from .play import Play, read_play
from .running import Prepared, Tested
from .test_file import GameplayTest


def check_repairable(test: GameplayTest) -> Path:
    if test.recording is None or test.recording.suffix.lower() == ".zip":
        has = "has no recording to update" if test.recording is None else "plays a pack"
        raise UsageError(f'{test.name} {has}. For -update, give it recording = "NAME.simrec".')
    return test.recording


def _lost(old: Play, new: bytes) -> list[str]:
    with temporary_folder() as folder:
        (path := folder / "new.simrec").write_bytes(new)
        kept = {event.message for event in read_play(path).events}
    return [str(message) for message in dict.fromkeys(old.milestones()) if message not in kept]


def repair(prepared: Prepared, tested: Tested, is_forced: bool) -> Path:
    """Replaces the test's recording with a run that passed, and keeps the old one beside it."""
    path, made = check_repairable(prepared.test), tested.attempt
    assert made.recording
    # Another test may take its objectives from this recording, and would silently get weaker.
    if not is_forced and (lost := _lost(prepared.recorded, made.recording)):
        raise UsageError(
            f"{prepared.test.name} passes, and its run lacks {some(tuple(lost))}, so "
            f"{shown_path(path)} is left as it was.\nAdd that to the objectives, or pass -force."
        )
    if (made.replay or proved(made.recording, prepared.settings)).result != "match":
        raise UsageError(
            f"The run of {prepared.test.name} does not replay, so {shown_path(path)} is left as "
            "it was. See sim check."
        )
    with destination.claimed(path):
        destination.put(made.recording, path)
    return path
