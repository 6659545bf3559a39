"""Learns which input is worth making: the styles and buttons that find things, and what quits."""

import math
import random
import string
from collections import Counter, deque
from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import pairwise

from ...engine.abilities import Abilities
from ...engine.input.inputs import Controls
from ...engine.monkey import Steering
from .archive import RolloutGain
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
    **{"typing": 1.5, "repeats": 0.7, "mashing": 0.7},
}
#: By style: a control that the game's code mentions if it reads such input.
_NEEDS = {"clicks": "mouse1", "typing": "t"}
_ENVIRONMENT_STYLES = {"actions": 4.0, "repeats": 1.0}
_RARE = {"mouse3": 0.2, **dict.fromkeys((*_WHEEL, *_TEXT_KEYS), 0.05), "escape": 0.3}
_UNNAMED = 0.3  # the weight of a usual key that the game's code does not name
_EARLY = 25  # rollouts, after which half are still of the mixed style
_RECENT = 120  # frames
_BLAMED_FRAMES = 4  # before the game quits, since a script may draw again before it ends
_CREDITED_FRAMES = 12  # before a discovery: their input counts as its cause
_DECAY = 0.99  # of what was learnt, with each rollout
_LEAST_QUITS = 3
_CLICK_AREA = 16  # pixels


class _Rates:
    """The recent success rate of each of several styles or buttons."""

    def __init__(self, usual: float, trust: float) -> None:
        """Each starts at the usual rate of them all, as if it had been tried `trust` times."""
        self._trust, self._all = trust, (usual * trust, trust)
        self._counts: dict[str, tuple[float, float]] = {}

    def add(self, name: str, successes: float, tries: float = 1) -> None:
        before = self._counts.get(name, (0, 0))
        self._counts[name] = before[0] + successes, before[1] + tries
        self._all = self._all[0] + successes, self._all[1] + tries

    def decay(self) -> None:
        self._counts = {x: (_DECAY * a, _DECAY * b) for x, (a, b) in self._counts.items()}
        self._all = _DECAY * self._all[0] + 1e-4, _DECAY * self._all[1] + 1e-3

    def relative_rate(self, name: str) -> float:
        """Its rate, over the usual one."""
        (successes, tries), usual = self._counts.get(name, (0, 0)), self._all[0] / self._all[1]
        return (successes / usual + self._trust) / (tries + self._trust)


class InputPolicy:
    def __init__(self, abilities: Abilities, steering: Steering, rng: random.Random) -> None:
        self._abilities, self._steering, self._rng = abilities, steering, rng
        #: What the game declares or mentions, and how many of its modules that comes from.
        self.controls: tuple[str, ...] = ()
        self.known_modules, self._plans = -1, 0
        self._styles = _ENVIRONMENT_STYLES if abilities.is_environment else _STYLES
        #: By style: the discoveries of a rollout, and the states that it goes through in a frame.
        self._yields, self._varieties = _Rates(0.15, 6), _Rates(0.05, 200)
        #: By button: the discoveries while it is down, and how often a press has an effect.
        self._credits, self._effects = _Rates(0.01, 100), _Rates(0.3, 4)
        self._presses, self._quits = Counter[object](), Counter[object]()
        self._good_clicks = deque[Point](maxlen=40)

    @property
    def has_joystick(self) -> bool:
        names = self.controls if self._steering.keys is None else self._steering.keys
        return any(name.startswith("joy") for name in names)

    def plan(
        self, spot: Spot, style: str, frames: int, rest: int, directions: tuple[str, ...]
    ) -> Plan:
        """`style` is the one that got to the spot."""
        rng, weights = self._rng, self._weights(spot)
        recent = spot.moves(max(0, spot.frame - _RECENT))
        # In a slow game there are few rollouts, and each must try a bit of everything.
        self._plans += 1
        if "mixed" in self._styles and rng.random() < _EARLY / (_EARLY + self._plans):
            style = "mixed"
        elif style not in self._styles or style in ("mashing", "mixed") or rng.random() < 0.55:
            style = rng.choices([*self._styles], [self._share(x, weights) for x in self._styles])[0]
        if rng.random() < 0.6:  # what led here is likely to lead on
            for controls, held_for in recent:
                for name in controls.held & weights.keys():
                    weights[name] *= 1 + 3 * held_for / _RECENT
        is_free = self._steering.keys is None and not self._abilities.declares_controls
        letters = (x for x in string.ascii_lowercase + string.digits if is_free or x in weights)
        return Plan(
            seed=rng.getrandbits(48),
            frames=frames + rest,
            style=style,
            weights=weights,
            letters="".join(x for x in letters if self._may_press(x) and not self._does_quit(x)),
            directions=tuple(name for name in directions if name in weights),
            recent=recent,
            good_clicks=(*self._good_clicks,),
            bad_clicks=(*self._quitting_places(),) if rng.random() < 0.95 else (),
            area=self._steering.area,
            rest=rest,
        )

    def _share(self, style: str, weights: dict[str, float]) -> float:
        """A style that the game's code shows no sign of reading is seldom used, until it yields."""
        if style == "clicks" and not any(name.startswith("mouse") for name in weights):
            return 0.0
        needed = _NEEDS.get(style)
        is_read = not needed or needed in (self._steering.keys or self.controls)
        lift = self._yields.relative_rate(style) * self._varieties.relative_rate(style) ** 1.5
        return self._styles[style] * (0.05 + min(4, lift)) * (1 if is_read else 0.3)

    def _may_press(self, name: str) -> bool:
        return name not in self._steering.never

    def _weights(self, spot: Spot) -> dict[str, float]:
        given = self._steering.keys
        names = dict.fromkeys(self.controls if given is None else given, 1.0)
        if given is None and not self._abilities.declares_controls:
            unnamed = dict.fromkeys(_USUAL, _UNNAMED) | dict.fromkeys(_WHEEL + _TEXT_KEYS, 1.0)
            names = {name: x * _RARE.get(name, 1) for name, x in (unnamed | names).items()}
        can_use_joystick = spot.path.has_joystick or self._abilities.declares_controls
        found = {}
        for name, weight in names.items():
            if self._may_press(name) and (can_use_joystick or not name.startswith("joy")):
                lift = (
                    min(3, self._credits.relative_rate(name))
                    * min(1, 1.3 * self._effects.relative_rate(name)) ** 2
                )
                quitting = self._quits[name] / (self._presses[name] + 1)
                found[name] = weight * (0.08 + lift) * max(0.01, 1 - quitting) ** 3
        return found

    def learn_style(self, style: str, looks: Sequence[Look], found: RolloutGain) -> None:
        if looks:
            # The first moments may belong to the input before the rollout.
            self._yields.add(
                style, max(found.discoveries, default=0) > looks[0].frame + _CREDITED_FRAMES
            )
            self._varieties.add(style, found.variety - 1, looks[-1].frame - looks[0].frame)
        for rates in (self._yields, self._varieties, self._credits, self._effects):
            rates.decay()

    def learn_buttons(
        self, looks: Sequence[Look], found: Sequence[int], new_code: Sequence[int], turns: Set[int]
    ) -> None:
        """Takes the frames of a rollout's discoveries, its new code, and its fields' turns."""
        credited = {frame - before for frame in found for before in range(_CREDITED_FRAMES)}
        clicked = {frame - before for frame in new_code for before in range(_CREDITED_FRAMES)}
        for look, following in pairwise(looks):
            for name in map(_control, look.pressed):
                self._credits.add(name, look.frame in credited)
            if len(look.presses) == 1:  # a click may act when it ends, and a key a frame late
                is_late = following.frame in turns and not following.presses
                self._effects.add(_control(*look.presses), look.frame in turns or is_late)
            if look.frame in clicked and "mouse1" in look.pressed:
                self._good_clicks.append(look.mouse)

    def learn_quitting(self, moves: Moves, has_quit: bool) -> None:
        """`moves` end with the rollout's last frame."""
        states = [Controls(), *(controls for controls, _ in moves)]
        for before, now in pairwise(states):
            self._presses.update(_causes(now.held - before.held, now.mouse))
        if has_quit:
            last = deque(frames_of(moves), maxlen=_BLAMED_FRAMES + 1)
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


def heading(plan: Plan, key: str) -> Plan:
    """The plan, changed to go mostly the way that one of its direction keys leads."""
    if key not in plan.directions:
        return plan
    weights = {name: x for name, x in plan.weights.items() if name not in plan.directions}
    weights[key] = math.fsum(plan.weights.values())
    return replace(plan, style="holds", weights=weights, directions=(key,), recent=())


def _control(pressed: str) -> str:
    """Without a stick's direction."""
    return pressed.rstrip("+-") if pressed.startswith("joy") else pressed


def _causes(names: frozenset[str], mouse: Point) -> list[object]:
    """A key goes by its name, and a click by its place."""
    return [coarse(mouse, _CLICK_AREA) if name.startswith("mouse") else name for name in names]
