"""The flight recorder: a shipped game records its own plays, and packs them for a bug report."""

import contextlib
import sys


def say(text: str) -> None:
    """Prints to standard error, unless the game has no console and so has none."""
    if sys.stderr:
        with contextlib.suppress(OSError, ValueError):
            print(f"simreplay: {text}", file=sys.stderr, flush=True)
