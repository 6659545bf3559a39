"""Steps the three kinds of environment in one way: Gymnasium's, and PettingZoo's two."""

import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...errors import UsageError
from .actions import Choice, as_action
from .frameworks import layers


class Outputs(NamedTuple):
    observation: Any = None
    reward: Any = None
    terminated: Any = False
    truncated: Any = False
    info: Any = None


class Episodes:
    """Plays a Gymnasium environment."""

    def __init__(self, env: Any) -> None:
        self.env, self.outputs = env, Outputs()

    @property
    def is_over(self) -> bool:
        return bool(self.outputs.terminated or self.outputs.truncated)

    def choices(self) -> Choice | dict[str, Choice] | None:
        """What the next step takes: one action, one for each agent by name, or none."""
        return Choice(self.env.action_space, _mask(self.outputs.observation, self.outputs.info))

    def reset(self, seed: int | None) -> None:
        if seed is not None and _has_old_seeding(self.env):
            self.env.seed(seed)
            seed = None
        result = self.env.reset() if seed is None else self.env.reset(seed=seed)
        has_info = type(result) is tuple and len(result) == 2 and isinstance(result[1], Mapping)
        self.outputs = Outputs(result[0], info=result[1]) if has_info else Outputs(result)

    def step(self, data: Any) -> None:
        result = self.env.step(self._action(data))
        if not isinstance(result, tuple | list) or len(result) not in (4, 5):
            raise UsageError(
                f"The environment's step returned {result!r:.60}. "
                "Return observation, reward, terminated, truncated, info."
            )
        truncated = result[3] if len(result) == 5 else False
        self.outputs = Outputs(result[0], result[1], result[2], truncated, result[-1])

    def _action(self, data: Any) -> Any:
        choice = self.choices()
        return as_action(data, *choice) if isinstance(choice, Choice) else None


class ParallelEpisodes(Episodes):
    """All agents act on each frame."""

    @property
    def is_over(self) -> bool:
        ends = [x for x in (self.outputs.terminated, self.outputs.truncated) if x]
        return all(any(end.get(agent) for end in ends) for agent in self.env.agents)

    def choices(self) -> dict[str, Choice]:
        return {str(agent): self._choice(agent) for agent in self.env.agents}

    def _choice(self, agent: Any) -> Choice:
        holders = self.outputs.observation, self.outputs.info
        mask = _mask(*(each.get(agent) for each in holders if isinstance(each, Mapping)))
        return Choice(self.env.action_space(agent), mask)

    def _action(self, data: Any) -> Any:
        given = data if isinstance(data, dict) else {}
        return {x: as_action(given.get(str(x)), *self._choice(x)) for x in self.env.agents}


class TurnEpisodes(Episodes):
    """One agent acts on each frame. The outputs are what the next one is given."""

    @property
    def is_over(self) -> bool:
        return not self.env.agents

    def choices(self) -> Choice | None:
        observation, _, terminated, truncated, info = self.outputs
        if terminated or truncated:
            return None
        return Choice(self.env.action_space(self.env.agent_selection), _mask(observation, info))

    def reset(self, seed: int | None) -> None:
        super().reset(seed)
        self._observe()

    def step(self, data: Any) -> None:
        self.env.step(self._action(data))
        self._observe()

    def _observe(self) -> None:
        self.outputs = Outputs(*self.env.last()) if self.env.agents else Outputs(terminated=True)


def episodes_of(env: Any) -> Episodes:
    if hasattr(type(env), "agent_iter"):
        return TurnEpisodes(env)
    return ParallelEpisodes(env) if callable(env.action_space) else Episodes(env)


def _mask(*holders: Any) -> Any:
    masks = (each.get("action_mask") for each in holders if isinstance(each, Mapping))
    return next((mask for mask in masks if mask is not None), None)


def _has_old_seeding(env: Any) -> bool:
    """Before Gym 0.22 the seed was given to `seed()`, and not to `reset()`."""
    core = layers(env)[-1]
    parameters = inspect.signature(core.reset).parameters.values()
    if any(each.name == "seed" or each.kind is each.VAR_KEYWORD for each in parameters):
        return False
    if not callable(getattr(core, "seed", None)):
        raise UsageError(
            f"{type(core).__name__}.reset takes no seed. "
            "Define it as `reset(self, *, seed=None, options=None)`."
        )
    return True
