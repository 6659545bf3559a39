"""A run's result, at its start and at its end. A process that died has the second done for it."""

from dataclasses import replace

from ..engine import UsageError
from ..engine.crash import Crash
from . import surroundings
from .destination import last_clean
from .documents import Ending
from .pulse import Pulse
from .recording import Recording
from .results import Result, Verdict
from .settings import Settings


def first_result(settings: Settings, recording: Recording | None, pulse: Pulse) -> Result:
    result = Result(
        "ok", settings.game.name, seed=settings.seed, hash_seed=surroundings.hash_seed()
    )
    result = replace(result, warnings=surroundings.install_warnings())
    pulse.expect(settings.frames or 0)
    if recording is None:
        return result
    warnings = [*result.warnings, *filter(None, [recording.damage])]
    if not settings.monkey:
        if settings.break_at and settings.break_at > recording.inputs:
            raise UsageError(
                f"-break={settings.break_at} is past the last frame, {recording.inputs}. Lower it."
            )
        if (settings.frames or 0) > recording.inputs:
            warnings.append(f"-frames={settings.frames} is more than the recording has.")
        pulse.expect(min(recording.inputs, settings.frames or recording.inputs))
        # What the recording's own run was warned of, a match must not hide.
        warnings += recording.warnings
    return replace(
        result,
        recording=recording.file.name,
        truncated=None if recording.damage else recording.ending is None,
        last_clean=last_clean(recording.file.path),
        recorded_frames=recording.frames,
        saves=tuple(recording.saves),
        recorded_drawn=recording.header.drawn,
        recorded_crash=recording.crash,
        warnings=tuple(warnings),
    )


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
    is_clean = not (result.truncated or recorded or (crash and result.recorded_frames is None))
    result = replace(result, last_clean=None) if is_clean else result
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
