"""Generates random input like a player's: taps, long holds, stick moves and mouse travel."""

import heapq
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .input import keys
from .input.inputs import Controls
from .seeds import derive

DEFAULT_CONTROLS = (
    *("left", "right", "up", "down", "space", "return", "w", "a", "s", "d", "z", "x", "c"),
    *("mouse1", "mouse3", "joy0.button0", "joy0.axis0", "joy0.axis1"),
)
# Ranges in frames. They are sampled on a log scale, so that short ones are common.
_HOLD = (1, 120)
_REST = (2, 160)
_MOUSE_TRIP = (4, 45)
_MOUSE_REST = (10, 400)

_NEAR = 50  # pixels


@dataclass(frozen=True, slots=True)
class Steering:
    #: The controls to press, instead of those that the game declares or mentions.
    keys: tuple[str, ...] | None = None
    never: tuple[str, ...] = ()
    #: The x, y, width and height of the area that the mouse stays in.
    area: tuple[int, int, int, int] | None = None
    #: The monkey never holds a mouse button near these points.
    no_clicks: tuple[tuple[int, int], ...] = ()
    #: Overrides the run's seed, for a monkey that continues a recording.
    seed: int | None = None


_UNSTEERED = Steering()


class StableRandom:
    """Uses only `random()`, the one method whose sequence Python promises never to change."""

    def __init__(self, seed: int, use: str) -> None:
        self.random = random.Random(derive(seed, f"monkey {use}")).random

    def frames(self, span: tuple[int, int]) -> int:
        return round(span[0] * math.pow(span[1] / span[0], self.random()))


def _button(rng: StableRandom) -> Iterator[tuple[int, float]]:
    """Yields how many frames to wait, and the button's value after that."""
    while True:
        yield rng.frames(_REST), 1.0
        yield rng.frames(_HOLD), 0.0


def _stick(rng: StableRandom) -> Iterator[tuple[int, float]]:
    while True:
        choices = (-1.0, 1.0, 0.0, round(2 * rng.random() - 1, 3), round(2 * rng.random() - 1, 3))
        yield rng.frames(_REST), choices[int(rng.random() * len(choices))]


def _mouse(rng: StableRandom, area: tuple[int, int, int, int]) -> Iterator[tuple[int, int]]:
    left, top, width, height = area
    x, y = left + width // 2, top + height // 2
    while True:
        yield from [(x, y)] * rng.frames(_MOUSE_REST)
        to_x, to_y = left + int(rng.random() * width), top + int(rng.random() * height)
        trip = rng.frames(_MOUSE_TRIP)
        for done in range(1, trip + 1):
            yield x + (to_x - x) * done // trip, y + (to_y - y) * done // trip
        x, y = to_x, to_y


def monkey(
    controls: Sequence[str], size: tuple[int, int], seed: int, steering: Steering = _UNSTEERED
) -> Iterator[Controls]:
    allowed = [name for name in controls if name not in steering.never]
    frames = _play(allowed, steering.area or (0, 0, *size), steering.seed or seed)
    if steering.no_clicks:
        return (_avoid_clicks(now, steering.no_clicks) for now in frames)
    return frames


def _avoid_clicks(now: Controls, places: tuple[tuple[int, int], ...]) -> Controls:
    if all(math.dist(now.mouse, place) > _NEAR for place in places):
        return now
    return now._replace(held=frozenset(name for name in now.held if not name.startswith("mouse")))


def _play(
    controls: Sequence[str], area: tuple[int, int, int, int], seed: int
) -> Iterator[Controls]:
    """Each control has its own generator, so adding one does not change the others' input."""
    players = {
        name: (_stick if keys.is_axis(name) else _button)(StableRandom(seed, name))
        for name in controls
    }
    due = sorted((*next(player), name) for name, player in players.items())
    values: dict[str, float] = {}
    now = Controls()
    for frame, mouse in enumerate(_mouse(StableRandom(seed, "mouse"), area), start=1):
        if due and due[0][0] <= frame:
            while due[0][0] <= frame:
                _, value, name = due[0]
                values[name] = value
                wait, next_value = next(players[name])
                heapq.heapreplace(due, (frame + wait, next_value, name))
            active = sorted(item for item in values.items() if item[1])
            held = frozenset(name for name, _ in active if not keys.is_axis(name))
            now = Controls(held, tuple(item for item in active if item[0] not in held), mouse)
        elif mouse != now.mouse:
            now = Controls(now.held, now.axes, mouse)
        yield now
