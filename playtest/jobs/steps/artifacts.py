"""Makes a failure's shrunk recording, pack and screenshot. One that fails becomes a note."""

from dataclasses import replace
from pathlib import Path

from ....engine import UsageError
from ....playback.diagnosis.shrinking.shrink import shrink
from ....playback.tools.pack import pack
from ....playback.viewer.video import still
from ..values import Outcome, Reply, Task, no_progress, playback_settings

_SHRINKABLE = ("desync", "crash", "hang")
_WIDTH = 720
_MAX_TIMEOUT = 5.0  # seconds; shrinking a hang waits this long for every attempt


def artifacts_step(task: Task, folder: Path) -> Reply:
    failure, settings = task.failure, playback_settings(task, folder)
    assert failure and settings.playback
    files, notes, frame, frames = {}, [], failure.frame or 0, 0
    shown = settings.playback
    if failure.kind == "hang":
        settings = replace(settings, timeout=min(settings.timeout, _MAX_TIMEOUT))
    if failure.kind in _SHRINKABLE and not failure.needs_job:
        # Stop at the desync, or shrinking would preserve a crash that comes after it.
        until = failure.frame if failure.kind == "desync" and not failure.condition else None
        try:
            small = folder / "shrunk.simrec"
            limited = replace(settings, frames=until or task.job.frames)
            found = shrink(limited, small, task.target.shrink_budget, no_progress)
            ending = found.run.divergence if failure.kind == "desync" else found.run.crash
            before, after = zip(found.frames, found.presses, strict=True)
            if ending and before != after:
                shown, frame, frames = small, ending.frame, found.frames[1]
                files["shrunk.simrec"] = small.read_bytes()
                notes.append(
                    f"Shrunk: frames {found.frames[0]:,} to {found.frames[1]:,}, "
                    f"presses {found.presses[0]:,} to {found.presses[1]:,}."
                )
            else:
                notes.append("No shorter input was found.")
        except UsageError as error:
            said = str(error).splitlines()[0].replace(str(settings.playback), "It")
            notes.append(f"Not shrunk. {said}")
    try:
        pack(shown, folder / "bug.zip")
        files["bug.zip"] = (folder / "bug.zip").read_bytes()
        is_finished = failure.kind in ("desync", "slow")
        if failure.frame is not None:
            at = max(0, frame - (not is_finished))
            files["frame.png"] = still(replace(settings, playback=shown), at, _WIDTH)
    except UsageError as error:
        notes.append(str(error).splitlines()[0])
    return Reply(Outcome(frames=frames, notes=tuple(notes)), files)
