"""What `sim` returns to the shell."""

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
