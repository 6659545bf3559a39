"""Turns how a run ended into its result. A process that died has this done for it."""

from dataclasses import replace

from ..engine.crash import Crash
from .documents import Ending
from .pulse import Pulse
from .results import Result, Verdict


def conclude(so_far: Result, pulse: Pulse, ending: Ending, crash: Crash | None) -> Result:
    result = replace(
        so_far,
        frames=pulse.finished or 0,
        hash=pulse.hash,
        seconds=pulse.seconds,
        ending=ending,
        crash=crash,
    )
    recorded = result.recorded_crash
    if recorded and crash:
        result = replace(result, crash_outcome="same" if crash.is_like(recorded) else "different")
    elif recorded and result.frames >= recorded.frame and _ran_what_crashed(result, recorded):
        result = replace(result, crash_outcome="survived")
    is_news = result.divergence or result.crash_outcome or crash
    return replace(result, result=_verdict(result), changes=result.changes if is_news else ())


def _ran_what_crashed(result: Result, recorded: Crash) -> bool:
    """A crash on a finished frame is a crash in `draw`, and only drawing can try that again."""
    was_drawing = result.recorded_drawn and recorded.frame == result.recorded_frames
    return result.drawn or not was_drawing


def _verdict(result: Result) -> Verdict:
    if result.crash:
        return "hung" if result.crash.is_hang else "crashed"
    if result.divergence:
        return "diverged"
    # A playback that was stopped has shown nothing of the frames that it did not reach.
    is_whole = result.ending in ("frames", "done")
    return "match" if result.compared is not None and is_whole else "ok"
