"""Replays with drawing on if the run was not drawn, off if it was, and as a fast display does."""

import sys
from dataclasses import replace

from ....engine.loading.own_code import OwnCode
from ..run_conditions import RunConditions
from .kind import CauseKind, FailedReplay, Ways

_LAST_FRAMES = 120
# An odd number, so that what one draw switches on is not switched off again.
_FAST_DRAWS, _FAST_EVERY = 3, 7
_WHOLE_EVERY = 32  # frames
#: Code that names one of these can tell what has been painted.
_READS_PIXELS = (
    *("get_at", "get_at_mapped", "get_buffer", "get_view", "get_bounding_rect", "get_clip"),
    *("surfarray", "pixelcopy", "PixelArray", "from_surface", "from_threshold", "threshold"),
    *("average_color", "tobytes", "tostring", "OpenGL", "moderngl"),
)


def times_to_draw(given: RunConditions, code: OwnCode, frame: int) -> int:
    """Also clips the surface, if it may. All of `draw` then runs, but it paints nothing."""
    if frame < given.draws_from:
        return 0
    if given.may_clip and (surface := sys.modules["pygame"].display.get_surface()):
        is_whole = frame % _WHOLE_EVERY == 1 or code.names_any(*_READS_PIXELS)
        surface.set_clip(None if is_whole else (0, 0, 0, 0))
    return _FAST_DRAWS if given.has_fast_display and frame % _FAST_EVERY == 0 else 1


def _draw_late_first(ways: Ways, failed: FailedReplay) -> Ways:
    """Drawing is slow, and it changed nothing before the failing frame, so first start near it."""
    ways = [way for way in ways if failed.under.has_fast_display or not way.has_fast_display]
    start = failed.frame - _LAST_FRAMES
    return [replace(ways[0], draws_from=start), *ways] if ways and start > 0 else ways


KIND = CauseKind(
    name="draw-changes-state",
    meaning="drawing changes the simulation",
    advice="Let draw() only read the state: give it a generator of its own, and put in `ignore` "
    "what serves drawing alone.",
    conditions={
        "drawing": lambda given, _: [replace(given, drawn=not given.drawn)],
        "fast display": lambda given, _: [replace(given, drawn=True, has_fast_display=True)],
    },
    precedence=90,
    skip_reason=lambda game: None if game.can_skip_drawing else "a script always draws",
    may_differ=lambda failed: (
        failed.under.drawn != failed.header.drawn or failed.under.has_fast_display
    ),
    order_ways=_draw_late_first,
)
