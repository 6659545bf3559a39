"""Learns which input is worth making: the styles and buttons that find things, and what quits."""

import random
import string
from collections import Counter, deque
from collections.abc import Sequence
from itertools import pairwise

from ...engine.abilities import Abilities
from ...engine.input.inputs import Controls
from ...engine.monkey import Steering
from .fields import coarse
from .in_game.player import Plan, Point
from .in_game.watching import Look
from .paths import Moves, Spot, frames_of

#: A script may read these through a library, and never name them.
_USUAL = ("return", "escape", "space", "up", "down", "left", "right", "mouse1", "mouse3")
_WHEEL = ("mouse4", "mouse5")
_TEXT_KEYS = ("backspace", "tab")
#: How often each is used, before what it yields is counted.
_STYLES = {
    **{"holds": 3.0, "taps": 3.0, "clicks": 3.0, "mixed": 2.0},
    **{"typing": 0.7, "repeats": 0.7, "mashing": 0.7, "waiting": 0.3},
}
_ENVIRONMENT_STYLES = {"actions": 4.0, "repeats": 1.0, "waiting": 0.2}
_RARE = {"mouse3": 0.2, **dict.fromkeys((*_WHEEL, *_TEXT_KEYS), 0.05), "escape": 0.3}
_UNNAMED = 0.3  # the weight of a usual key that the game's code does not name
_RECENT = 120  # frames
_BLAMED = 4  # frames: a script may draw again before it ends
_CREDITED = 12  # frames
_FADING = 0.99  # of what was learnt, with each rollout
_LEAST_QUITS = 3
_CLICK_AREA = 16  # pixels


class Habits:
    def __init__(self, abilities: Abilities, steering: Steering, rng: random.Random) -> None:
        self._abilities, self._steering, self._rng = abilities, steering, rng
        #: What the game declares or mentions, and how many of its modules that comes from.
        self.controls: tuple[str, ...] = ()
        self.known_modules = -1
        self._styles = _ENVIRONMENT_STYLES if abilities.is_environment else _STYLES
        self._yields = dict.fromkeys(self._styles, 0.5)
        self._uses: dict[str, float] = {}
        self._credits: dict[str, float] = {}
        self._presses, self._quits = Counter[object](), Counter[object]()
        self._good_clicks = deque[Point](maxlen=40)

    @property
    def has_joystick(self) -> bool:
        names = self.controls if self._steering.keys is None else self._steering.keys
        return any(name.startswith("joy") for name in names)

    def plan(self, spot: Spot, style: str, frames: int, rests: bool) -> Plan:
        """`style` is the one that got to the spot."""
        rng, weights = self._rng, self._weights(spot)
        if style not in self._styles or rng.random() < 0.6:
            shares = [share * (0.1 + self._yields[name]) for name, share in self._styles.items()]
            style = rng.choices([*self._styles], shares)[0]
        is_free = self._steering.keys is None and not self._abilities.declares_controls
        letters = (x for x in string.ascii_lowercase + string.digits if is_free or x in weights)
        return Plan(
            seed=rng.getrandbits(48),
            frames=frames,
            style=style,
            weights=weights,
            letters="".join(x for x in letters if self._may_press(x) and not self._does_quit(x)),
            recent=spot.moves(max(0, spot.frame - _RECENT)),
            good_clicks=(*self._good_clicks,),
            bad_clicks=(*self._quitting_places(),) if rng.random() < 0.95 else (),
            area=self._steering.area,
            rests=rests,
        )

    def _may_press(self, name: str) -> bool:
        return name not in self._steering.never

    def _weights(self, spot: Spot) -> dict[str, float]:
        given = self._steering.keys
        names = dict.fromkeys(self.controls if given is None else given, 1.0)
        if given is None and not self._abilities.declares_controls:
            unnamed = dict.fromkeys(_USUAL, _UNNAMED) | dict.fromkeys(_WHEEL + _TEXT_KEYS, 1.0)
            names = {name: x * _RARE.get(name, 1) for name, x in (unnamed | names).items()}
        usual = (sum(self._credits.values()) + 1) / (sum(self._uses.values()) + 50)
        can_use_joystick = spot.path.has_joystick or self._abilities.declares_controls
        found = {}
        for name, weight in names.items():
            if self._may_press(name) and (can_use_joystick or not name.startswith("joy")):
                rate = (self._credits.get(name, 0) + 30 * usual) / (self._uses.get(name, 0) + 30)
                quitting = self._quits[name] / (self._presses[name] + 1)
                found[name] = weight * (0.2 + (rate / usual) ** 2) * max(0.01, 1 - quitting) ** 3
        return found

    def learn(
        self, style: str, looks: Sequence[Look], found: Sequence[int], new_code: Sequence[int]
    ) -> None:
        """`found` has the frames of a rollout's discoveries, and `new_code` of some of them."""
        if style in self._yields:
            self._yields[style] += 0.05 * (bool(found) - self._yields[style])
        for counts in (self._uses, self._credits):
            counts.update({name: _FADING * number for name, number in counts.items()})
        credited = {frame - before for frame in found for before in range(_CREDITED)}
        clicked = {frame - before for frame in new_code for before in range(_CREDITED)}
        for look in looks:
            for name in (x.rstrip("+-") if x.startswith("joy") else x for x in look.pressed):
                self._uses[name] = self._uses.get(name, 0) + 1
                self._credits[name] = self._credits.get(name, 0) + (look.frame in credited)
            if look.frame in clicked and "mouse1" in look.pressed:
                self._good_clicks.append(look.mouse)

    def learn_quitting(self, moves: Moves, has_quit: bool) -> None:
        """`moves` end with the rollout's last frame."""
        states = [Controls(), *(controls for controls, _ in moves)]
        for before, now in pairwise(states):
            self._presses.update(_causes(now.held - before.held, now.mouse))
        if has_quit:
            last = [*frames_of(moves[-_BLAMED - 1 :])][-_BLAMED - 1 :]
            changed = [_causes(a.held ^ b.held, b.mouse) for a, b in pairwise(last)]
            self._quits.update({cause for causes in changed for cause in causes})

    def _does_quit(self, cause: object) -> bool:
        quits = self._quits[cause]
        return quits >= _LEAST_QUITS and quits > 0.2 * self._presses[cause]

    def _quitting_places(self) -> list[Point]:
        places = (
            x for x in self._quits if type(x) is tuple and 2 * self._quits[x] > self._presses[x]
        )
        half = _CLICK_AREA // 2
        return [(x * _CLICK_AREA + half, y * _CLICK_AREA + half) for x, y in places]

    def quitting_keys(self) -> tuple[str, ...]:
        return tuple(sorted(x for x in self._quits if type(x) is str and self._does_quit(x)))


def _causes(names: frozenset[str], mouse: Point) -> list[object]:
    """A key goes by its name, and a click by its place."""
    return [coarse(mouse, _CLICK_AREA) if name.startswith("mouse") else name for name in names]
