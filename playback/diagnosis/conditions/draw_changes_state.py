"""Replays with drawing on if the run was not drawn, and off if it was."""

from dataclasses import replace

from .kind import CauseKind, FailedReplay, Ways

_LAST_FRAMES = 120


def _draw_late_first(ways: Ways, failed: FailedReplay) -> Ways:
    """Drawing is slow, and it changed nothing before the failing frame, so first start near it."""
    start = failed.frame - _LAST_FRAMES
    return [replace(ways[0], draws_from=start), *ways] if start > 0 else ways


KIND = CauseKind(
    name="draw-changes-state",
    meaning="drawing changes the simulation",
    advice="Let draw() only read the state: give it a generator of its own, and put in `ignore` "
    "what serves drawing alone.",
    conditions={"drawing": lambda given, _: [replace(given, drawn=not given.drawn)]},
    precedence=90,
    skip_reason=lambda game: None if game.can_skip_drawing else "a script always draws",
    is_slow=True,
    may_differ=lambda failed: failed.under.drawn != failed.header.drawn,
    order_ways=_draw_late_first,
)
