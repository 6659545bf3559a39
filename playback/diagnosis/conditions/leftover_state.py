"""Replays after another instance of the game has played the same input in the same process."""

from dataclasses import replace

from .kind import CauseKind

KIND = CauseKind(
    name="leftover-state",
    meaning="a game starts with what an earlier game in the same process left behind",
    advice="Move the value from its class, module or default argument into __init__.",
    conditions={"second run": lambda given, earlier: [replace(given, first_run=earlier.frames)]},
    precedence=100,
    skip_reason=lambda game: None if game.can_restart else "a script runs once in a process",
    # A recording with no hash seed was made in its caller's process, maybe after other games.
    may_differ=lambda failed: bool(failed.under.first_run) or failed.header.hash_seed is None,
)
