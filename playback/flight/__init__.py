"""The flight recorder: a shipped game records its own plays, and packs them for a bug report."""

import contextlib
import sys


def say(text: str) -> None:
    """A game with no console has no standard error."""
    if sys.stderr:
        with contextlib.suppress(OSError, ValueError):
            print(f"simreplay: {text}", file=sys.stderr, flush=True)
