"""Makes a failure's shrunk recording, pack and screenshot. One that fails becomes a note."""

from dataclasses import replace
from pathlib import Path

from ....engine import UsageError
from ....playback.diagnosis.shrinking.shrink import shrink
from ....playback.model.settings import Settings
from ....playback.tools.pack import pack
from ....playback.viewer.video import still
from ..values import Failure, Outcome, Reply, Task, no_progress, playback_settings

_SHRINKABLE = ("desync", "crash", "hang")
_WIDTH = 720
_MAX_TIMEOUT = 5.0  # seconds; shrinking a hang waits this long for every attempt


def artifacts_step(task: Task, folder: Path) -> Reply:
    failure, settings = task.failure, playback_settings(task, folder)
    assert failure and settings.playback
    files, notes, shown, frame = {}, [], settings.playback, failure.frame or 0
    if failure.kind == "hang":
        settings = replace(settings, timeout=min(settings.timeout, _MAX_TIMEOUT))
    if failure.kind in _SHRINKABLE and not failure.needs_job:
        small = folder / "shrunk.simrec"
        shrunk_frame, note = _shrink(task, failure, settings, small)
        notes.append(note)
        if shrunk_frame is not None:
            shown, frame, files[small.name] = small, shrunk_frame, small.read_bytes()
    try:
        pack(shown, folder / "bug.zip")
        files["bug.zip"] = (folder / "bug.zip").read_bytes()
        is_finished = failure.kind in ("desync", "slow")
        if failure.frame is not None:
            at = max(0, frame - (not is_finished))
            files["frame.png"] = still(replace(settings, playback=shown), at, _WIDTH)
    except UsageError as error:
        notes.append(str(error).splitlines()[0])
    return Reply(Outcome(notes=tuple(notes)), files)


def _shrink(task: Task, failure: Failure, settings: Settings, out: Path) -> tuple[int | None, str]:
    """Returns the frame on which `out` fails, or None if it is no shorter, and a note."""
    # Stop at the desync, or shrinking would preserve a crash that comes after it.
    until = failure.frame if failure.kind == "desync" and not failure.condition else None
    try:
        limited = replace(settings, frames=until or task.job.frames)
        found = shrink(limited, out, task.target.shrink_budget, no_progress)
    except UsageError as error:
        said = str(error).splitlines()[0].replace(str(settings.playback), "It")
        return None, f"Not shrunk. {said}"
    ending = found.run.divergence if failure.kind == "desync" else found.run.crash
    before, after = zip(found.frames, found.presses, strict=True)
    if not ending or before == after:
        return None, "No shorter input was found."
    return ending.frame, (
        f"Shrunk: frames {found.frames[0]:,} to {found.frames[1]:,}, "
        f"presses {found.presses[0]:,} to {found.presses[1]:,}."
    )
