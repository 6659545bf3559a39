"""What `sim` returns to the shell."""

from ..playback import Result

OK = 0
DIVERGED = 1
USAGE = 2
CRASHED = 3
INTERRUPTED = 130
INTERRUPTED_MESSAGE = "Interrupted, before there was a result."

BY_RESULT = {
    **dict.fromkeys(("ok", "match", "passed"), OK),
    **dict.fromkeys(("diverged", "failed"), DIVERGED),
    **dict.fromkeys(("crashed", "hung"), CRASHED),
    "error": USAGE,
    "interrupted": INTERRUPTED,
}


def of(result: Result) -> int:
    # Ctrl-C is how a recording ends. But a script must not take a playback that it cut for a match.
    if (
        result.result == "ok"
        and result.recorded_frames is not None
        and result.ending == "interrupted"
    ):
        return INTERRUPTED
    return BY_RESULT[result.result]
