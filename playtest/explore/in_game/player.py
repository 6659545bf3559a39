"""Makes up input like a player's. Each rollout has one style, and a few keys of its own."""

import math
import random
import string
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Protocol

from ....engine.input import keys
from ....engine.input.inputs import NO_ACTION, Controls
from ....engine.monkey import Steering, monkey
from ..paths import Move, Moves, cut, length, moves_of
from .aiming import Box, Targets

Point = tuple[int, int]

#: After so many frames with no input, what still changes does so by itself.
SETTLING = 24

_BURST = (10, 80)
_NEAR = 24  # pixels
_ALPHABETS = (string.ascii_lowercase, string.ascii_lowercase + string.digits, string.digits)


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    seed: int
    frames: int
    #: A key of `_STYLES`.
    style: str
    #: How likely each button and stick is to be used.
    weights: Mapping[str, float]
    #: Those that move the player.
    directions: tuple[str, ...] = ()
    #: The keys that text may be typed with.
    letters: str = ""
    #: Texts that the game may be waiting for.
    words: tuple[str, ...] = ()
    #: The last moves before the rollout.
    recent: Moves = ()
    #: Places where a click reached new code, and where one ended the game.
    good_clicks: tuple[Point, ...] = ()
    bad_clicks: tuple[Point, ...] = ()
    area: Box | None = None
    #: How many of the frames it waits for. That shows what changes with no input, and lets a
    #: timer run out.
    rest: int = 0


class GameView(Protocol):
    """What the player can see of the game."""

    @property
    def size(self) -> Point: ...

    def look_for_targets(self) -> None:
        """Has `targets` brought up to date when this frame ends."""

    def targets(self) -> Targets: ...

    def actions(self, seed: int) -> Iterator[Controls]:
        """Random actions for an environment."""


def log_uniform(least: int, most: int, rng: random.Random) -> int:
    """Small numbers are common."""
    return round(least * math.pow(most / least, rng.random()))


class Player:
    def __init__(self, plan: Plan, view: GameView) -> None:
        self._plan, self._view, self._rng = plan, view, random.Random(plan.seed)
        self._last = plan.recent[-1][0] if plan.recent else Controls()
        self._mouse, self._aimed = self._last.mouse, list[Point]()
        self._dropped_at: Point | None = None
        self._buttons = {k: v for k, v in plan.weights.items() if k.startswith("mouse")}
        self._keys = {k: v for k, v in plan.weights.items() if k not in self._buttons}

    def moves(self) -> Iterator[Move]:
        plan, rng = self._plan, self._rng
        rest, before = plan.rest, plan.frames
        if rest:
            before = rng.choice((0, rng.randrange(plan.frames - rest + 1)))
        if plan.recent and not self._last.events and rng.random() < 0.4:
            yield self._last, self._between(1, 24)  # or a jump would always be cut short
        yield from cut(_STYLES[plan.style](self), 0, before)
        if rest:
            yield self._holding(()), rest
            yield from cut(_STYLES[plan.style](self), 0, plan.frames - before)

    def _between(self, least: int, most: int) -> int:
        return log_uniform(least, most, self._rng)

    def _some(self, weights: Mapping[str, float], number: int) -> list[str]:
        order = sorted(weights, key=lambda name: self._rng.expovariate(weights[name]))
        return order[:number]

    def _holding(self, names: Iterable[str], tilt: Mapping[str, float] | None = None) -> Controls:
        held = frozenset(name for name in names if not keys.is_axis(name))
        axes = tuple(sorted((x, tilt[x]) for x in names if x not in held)) if tilt else ()
        return Controls(held, axes, self._mouse, data=self._last.data and NO_ACTION)

    def _tilts(self, names: Iterable[str]) -> dict[str, float]:
        rng = self._rng
        return {x: rng.choice((-1.0, 1.0, round(rng.uniform(-1, 1), 2) or 1.0)) for x in names}

    def holds(self) -> Iterator[Move]:
        while True:
            yield from self._one_hold()

    def _one_hold(self) -> Iterator[Move]:
        """Keeps one key down for most of the time, and joins others to it."""
        rng = self._rng
        names = self._some(self._keys, rng.choice((1, 2, 2, 2, 3, 3, 4, 6)))
        ways = {name: self._keys[name] for name in self._plan.directions if name in self._keys}
        if ways and rng.random() < 0.75:  # its opposite would only undo it
            way = self._some(ways, rng.choice((1, 1, 2)) if len(ways) > 3 else 1)
            others = {name: x for name, x in self._keys.items() if name not in ways}
            names = way + self._some(others, rng.choice((0, 1, 1, 2, 2, 3)))
        shares = [rng.choice((0.8, 1, 1)), *(rng.choice((0.3, 0.5, 0.8)) for _ in names)]
        tempo, tilt = self._between(8, 60), self._tilts(names)
        for _ in range(self._between(4, 60)):
            held = [x for x, share in zip(names, shares, strict=False) if rng.random() < share]
            yield self._holding(held, tilt), self._between(2, tempo)

    def taps(self) -> Iterator[Move]:
        rng, names = self._rng, self._some(self._keys, self._between(2, 12))
        down, up = rng.choice((1, 1, 2, 3, 16)), rng.choice((1, 1, 2, 3, 6, 16, 50))
        repeats = rng.choice((1, 3, 6))
        while names:
            tilt = self._tilts(name := rng.choices(names, [self._keys[x] ** 0.7 for x in names]))
            for _ in range(self._between(1, repeats)):
                yield self._holding(name, tilt), self._between(1 + down // 2, down)
                yield self._holding(()), self._between(1 + up // 4, up)
        yield from self.waiting()

    def clicks(self) -> Iterator[Move]:
        rng = self._rng
        beat, pause = rng.choice(((1, 1), (1, 4), (2, 4), (2, 20)))
        dragging = rng.choice((0.03, 0.03, 0.03, 0.15, 0.9))
        while self._buttons:
            self._view.look_for_targets()
            yield self._holding(()), self._between(1, pause)
            if rng.random() < 0.9:
                self._mouse = self._aim()
                yield self._holding(()), beat  # a widget may have to be hovered over first
            button = self._some(self._buttons, 1)
            yield self._holding(button), beat
            if rng.random() < dragging:
                yield from self._drag(button)
            yield self._holding(()), beat
        yield from self.taps()

    def _drag(self, button: list[str]) -> Iterator[Move]:
        if not self._dropped_at or self._rng.random() < 0.5:  # things often go to one place
            self._dropped_at = self._aim()
        (x, y), (to_x, to_y), trip = self._mouse, self._dropped_at, self._between(1, 6)
        for done in range(1, trip + 1):
            self._mouse = x + (to_x - x) * done // trip, y + (to_y - y) * done // trip
            yield self._holding(button), 1
        yield self._holding(button), self._between(1, 12)

    def _aim(self) -> Point:
        left, top, width, height = area = self._plan.area or (0, 0, *self._view.size)
        for _ in range(20):
            x, y = point = self._point(area)
            is_bad = any(math.dist(point, bad) < _NEAR for bad in self._plan.bad_clicks)
            is_again = any(math.dist(point, x) < _NEAR for x in self._aimed[-8:])
            is_bad = is_bad or (is_again and self._rng.random() < 0.7)
            if left <= x < left + width and top <= y < top + height and not is_bad:
                self._aimed.append(point)
                return point
        return self._point_in(area)

    def _point(self, area: Box) -> Point:
        rng, targets = self._rng, self._view.targets()
        if (roll := rng.random()) < 0.08 and self._plan.good_clicks:
            return rng.choice(self._plan.good_clicks)
        is_aimed = roll < 0.88 and targets
        return self._point_in(rng.choices([*targets], [*targets.values()])[0] if is_aimed else area)

    def _point_in(self, box: Box) -> Point:
        x, y, width, height = box
        across, down = self._rng.uniform(0.1, 0.9), self._rng.uniform(0.1, 0.9)
        return x + int(across * width), y + int(down * height)

    def typing(self) -> Iterator[Move]:
        rng, allowed = self._rng, self._plan.letters
        clicking = 0.5 * min(1, self._buttons.get("mouse1", 0))
        while allowed:
            if rng.random() < clicking:
                yield from islice(self.clicks(), 4)
            if self._plan.words and rng.random() < 0.7:
                text = " ".join(rng.choices(self._plan.words, k=rng.choice((1, 1, 1, 1, 2))))
            else:
                letters = [x for x in rng.choice(_ALPHABETS) if x in allowed] or [*allowed]
                text = "".join(rng.choices(letters, k=self._between(2, 16)))
            chords = [["return"]] * (rng.random() < 0.15)  # which sends what was typed before
            chords += (
                [x.lower(), *["left shift"] * x.isupper()] if x != " " else ["space"] for x in text
            )
            chords += ([x] for x in ("space", "backspace", "tab") if rng.random() < 0.06)
            chords += [["return"]] * (rng.random() < 0.9)
            for chord in chords:
                if chord[0] in self._keys or chord[0] in allowed:
                    yield self._holding(chord), 1
                    yield self._holding(()), 1
        yield from self.taps()

    def repeats(self) -> Iterator[Move]:
        """Does again and again what led here."""
        total = length(self._plan.recent)
        part = [*cut(self._plan.recent, total - self._between(4, max(4, total)), total)]
        yield from cycle([move for move in part if not move[0].events])
        yield from self.waiting()

    def waiting(self) -> Iterator[Move]:
        while True:
            yield self._holding(()), _BURST[1]

    def mashing(self) -> Iterator[Move]:
        """The monkey's way: every control by itself, with the mouse on the move."""
        weights = self._plan.weights
        names = self._some(weights, self._rng.randint(len(weights) // 2, len(weights)))
        steering = Steering(area=self._plan.area)
        frames = monkey(names, self._view.size, self._rng.getrandbits(32), steering)
        while True:
            still = (x if self._buttons else x._replace(mouse=self._mouse) for x in frames)
            yield from moves_of(islice(still, _BURST[1]))

    def mixed(self) -> Iterator[Move]:
        styles = Player.holds, Player.taps, Player.clicks
        keys_weight = max(self._keys.values(), default=0.0) + 1e-9
        weights = keys_weight, keys_weight, 3 * max(self._buttons.values(), default=0.0)
        while True:
            yield from cut(self._rng.choices(styles, weights)[0](self), 0, self._between(*_BURST))

    def actions(self) -> Iterator[Move]:
        longest = self._between(1, 60)
        for controls in self._view.actions(self._rng.getrandbits(32) + 1):
            yield controls, self._between(1, longest)


_STYLES: dict[str, Callable[[Player], Iterator[Move]]] = {
    each.__name__: each
    for each in (
        *(Player.holds, Player.taps, Player.clicks, Player.typing, Player.repeats),
        *(Player.waiting, Player.mashing, Player.mixed, Player.actions),
    )
}
