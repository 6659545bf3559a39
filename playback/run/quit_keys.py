"""Finds out by trial which keys and clicks make a script quit, and keeps the monkey off them."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from ...engine.run import Listener, Step
from ..model.results import Result
from ..model.settings import Settings

_MOST_TRIALS = 12
_RECENT = 3  # frames: a script may finish the frame that it is on, and draw another, before it ends
# A game that is over, and quits on any key, only ends a little later with one key less.
_MUCH_LATER = 60  # frames


class LastPresses(Listener):
    """The buttons that went down or came up on the last few frames, and where the mouse was."""

    def __init__(self) -> None:
        self._steps: deque[Step] = deque(maxlen=_RECENT + 1)

    def before(self, step: Step) -> None:
        self._steps.append(step)

    def suspects(self) -> tuple[tuple[str, tuple[int, int]], ...]:
        """Presses before releases, and the latest first."""
        frames = [step.inputs.controls for step in reversed(self._steps)]
        pairs = [*pairwise(frames)]
        found = [(name, now.mouse) for now, was in pairs for name in sorted(now.held - was.held)]
        found += [(name, now.mouse) for now, was in pairs for name in sorted(was.held - now.held)]
        return tuple(found)


def avoiding_quit_keys(settings: Settings, run: Callable[[Settings], Result]) -> Result:
    """Runs again without each key that made the script quit. Other keys' presses do not change."""
    best = result = run(settings)
    is_headless = settings.render != "yes" and (settings.render or settings.playback)
    if not (settings.monkey and is_headless) or settings.game.abilities.declares_controls:
        return result
    if result.has_reached_out and not settings.live:
        return _with_advice(result)
    found: list[str] = []
    settings, suspects = replace(settings, keeps_previous=False), [*result.suspects]
    for _ in range(_MOST_TRIALS):
        if best.result != "ok" or best.ending != "done" or not suspects:
            break
        name, place = suspects.pop(0)
        steering, is_click = settings.steering, name.startswith("mouse")
        if is_click:
            steering = replace(steering, no_clicks=(*steering.no_clicks, place))
        else:
            steering = replace(steering, never=(*steering.never, name))
        result = run(replace(settings, steering=steering))
        is_quit = name in dict(result.suspects) or result.frames < best.frames + _MUCH_LATER
        if result.ending != "done" or not is_quit or (is_click and result.frames > best.frames):
            best, suspects = result, [*result.suspects]
            settings = replace(settings, steering=steering)
            found.append(f"clicks near {place}" if is_click else name)
    if result is not best:
        best = run(settings)  # the recording on disk is that of a trial that found nothing
    return replace(best, avoided=tuple(found))


def _with_advice(result: Result) -> Result:
    if result.result != "ok" or result.ending != "done" or not result.suspects:
        return result
    warning = (
        f"The game ended by itself, and is not run again since it reached outside. If the "
        f"monkey's {result.suspects[0][0]} ended it, pass -never, or -live to allow such trials."
    )
    return replace(result, warnings=(*result.warnings, warning))
