"""Small environments. A line that ends in `# fault` is the one that a check should name."""

import random
import time

import gymnasium
import numpy as np
import pettingzoo
from gymnasium import spaces, wrappers


class Walk(gymnasium.Env):
    """Healthy, though it counts its episodes and its pictures, and draws a number for nothing."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}
    action_space = spaces.Discrete(3)
    observation_space = spaces.Box(-1e9, 1e9, (1,), float)

    def __init__(self, render_mode=None):
        self.render_mode, self.episodes, self.pictures = render_mode, 0, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.episodes += 1
        self.x, self.steps = self.np_random.random(), 0
        return np.array([self.x]), {}

    def step(self, action):
        self.steps += 1
        self.x += action - 1 + self.gust()
        return np.array([self.x]), -abs(self.x), False, self.steps == 8, {}

    def gust(self):
        random.random()
        return self.np_random.normal()

    def render(self):
        self.pictures += 1
        return np.full((4, 6, 3), 200, np.uint8)


def wrapped():
    env = wrappers.RecordEpisodeStatistics(wrappers.TimeLimit(Walk("rgb_array"), 5))
    env = wrappers.NormalizeReward(wrappers.NormalizeObservation(env))
    return wrappers.FrameStackObservation(wrappers.OrderEnforcing(env), 2)


class SeedsGlobals(Walk):
    """Healthy: its seed sets the generator that it draws from."""

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            np.random.seed(seed)
        return super().reset(seed=seed)

    def gust(self):
        return np.random.normal()


class GlobalInStep(Walk):
    def gust(self):
        return random.gauss(0, 1)  # fault


class GlobalInInit(Walk):
    def __init__(self):
        super().__init__()
        self.wind = np.random.rand()  # fault

    def gust(self):
        return self.wind


class GlobalUnseen(Walk):
    """No observation shows it."""

    def gust(self):
        self.deck = [*range(9)]
        random.shuffle(self.deck)  # fault
        return 0


class Forgets(Walk):
    heat = 0

    def gust(self):
        self.heat += 1  # fault
        return self.heat


class Caches(Walk):
    home = None

    def gust(self):
        self.home = self.home or self.x
        return self.home


class Unseeded(Walk):
    def reset(self, *, seed=None, options=None):
        return super().reset()  # fault


class DropsSeed(gymnasium.Wrapper):
    def __init__(self):
        super().__init__(Walk())

    def reset(self, *, seed=None, options=None):
        return self.env.reset()  # fault


class Samples(Walk):
    def gust(self):
        push = self.action_space.sample()  # fault
        return int(push)


class SeedsSpace(Samples):
    """Healthy: it follows the cure."""

    def reset(self, *, seed=None, options=None):
        first = super().reset(seed=seed)
        self.action_space.seed(int(self.np_random.integers(2**31)))
        return first


class Timed(Walk):
    def gust(self):
        self.when = time.time()  # fault
        return 0


class RenderDraws(Walk):
    def render(self):
        self.np_random.random()  # fault
        return super().render()


class Falls(Walk):
    def step(self, action):
        self.pushes = getattr(self, "pushes", 0) + (action == 2)
        assert self.pushes < 3
        return super().step(action)


class Race(pettingzoo.ParallelEnv):
    metadata = {}
    possible_agents = ["hare", "snail"]

    def action_space(self, agent):
        return spaces.Discrete(4)

    def reset(self, seed=None, options=None):
        self.agents, self.places = self.possible_agents[:], dict.fromkeys(self.possible_agents, 0)
        return self._seen(), {}

    def _seen(self):
        return {x: {"action_mask": np.array([0, 1, 1, x == "hare"], np.int8)} for x in self.agents}

    def step(self, actions):
        assert [*actions] == self.agents
        for agent, action in actions.items():
            assert self._seen()[agent]["action_mask"][action]
            self.places[agent] += int(action)
        seen, ended = self._seen(), {x: self.places[x] > 6 for x in self.agents}
        self.agents = [x for x in self.agents if not ended[x]]
        return seen, dict(self.places), ended, dict.fromkeys(ended, False), {x: {} for x in ended}


class Old:
    """As Gym had it."""

    action_space = spaces.Discrete(2)

    def seed(self, seed):
        self.rng = random.Random(seed)

    def reset(self):
        return self.rng.random()

    def step(self, action):
        return self.rng.random(), 1, bool(action), {}


def raises():
    raise ValueError("no lake")


def vector():
    return gymnasium.make_vec("CartPole-v1", 2)


def nothing():
    pass


made = Walk()
gymnasium.registry.pop("Walk-v0", None)
gymnasium.register("Walk-v0", Walk)
