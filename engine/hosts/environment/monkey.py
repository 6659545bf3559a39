"""Generates random actions for an environment. Some are held for a while, so that it gets far."""

from collections.abc import Callable, Iterator
from typing import Any

from ...input.inputs import Controls, action_controls
from ...monkey import StableRandom
from .actions import Choice, as_data, legal_actions, seeded_copy
from .episodes import Episodes

_HOLD = (1, 40)  # frames
_HELD_SHARE = 0.2  # of the actions that are drawn


class _Agent:
    def __init__(self, seed: int, name: str) -> None:
        self._rng = StableRandom(seed, f"agent {name}")
        self._space: Any = None
        self._sampler: Any = None
        self._held, self._frames_left = None, 0

    def act(self, space: Any, mask: Any) -> Any:
        rng, legal = self._rng, legal_actions(space, mask)
        if space is not self._space and space != self._space:
            self._space, self._frames_left = space, 0
            self._sampler = seeded_copy(space, int(rng.random() * 2**31))
        if not self._frames_left or (legal and self._held not in legal):
            action = legal[int(rng.random() * len(legal))] if legal else self._sampler.sample()
            self._held = as_data(action)
            self._frames_left = rng.frames(_HOLD) if rng.random() < _HELD_SHARE else 1
        self._frames_left -= 1
        return self._held


def monkey(playing: Callable[[], Episodes], seed: int) -> Iterator[Controls]:
    agents: dict[str, _Agent] = {}

    def act(name: str, choice: Choice) -> Any:
        if name not in agents:
            agents[name] = _Agent(seed, name)
        return agents[name].act(*choice)

    while True:
        episodes = playing()
        choices = None if episodes.is_over else episodes.choices()
        if isinstance(choices, dict):
            yield action_controls({name: act(name, choice) for name, choice in choices.items()})
        else:
            yield action_controls(choices and act("", choices))
