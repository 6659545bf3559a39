from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence

from simreplay.engine import UsageError
from simreplay.engine.hosts.environment.actions import as_action, as_data, seeded_copy
from simreplay.engine.hosts.environment.episodes import Episodes
from simreplay.engine.hosts.environment.monkey import monkey
from simreplay.engine.input import plain_data
from simreplay.engine.input.inputs import Controls, action_controls
from simreplay.playback.file.input_changes import InputChanges

SPACES = [
    spaces.Discrete(4, start=3),
    spaces.Box(1, 2, (2, 2)),
    spaces.Box(-np.inf, np.inf, (), np.float64),
    spaces.Box(0, 255, (3,), np.uint8),
    spaces.MultiDiscrete([3, 4], start=[1, -2]),
    spaces.MultiBinary([2, 2]),
    spaces.Dict(move=spaces.Box(-1, 1, (2,)), tool=spaces.Tuple([spaces.Discrete(2)] * 2)),
    spaces.Text(5),
    spaces.Sequence(spaces.Discrete(3)),
    spaces.Sequence(spaces.Box(0, 1, (2,)), stack=True),
    spaces.OneOf([spaces.Discrete(2), spaces.Box(0, 1, (2,))]),
]


@pytest.mark.parametrize("space", SPACES, ids=repr)
def test_an_action_comes_back_from_a_recording_as_it_was(space):
    sampler, writer, reader = seeded_copy(space, 1), InputChanges(1.0), InputChanges(1.0)
    for action in (sampler.sample() for _ in range(10)):
        read, _ = reader.read(writer.write(action_controls(as_data(action)), 1.0))
        assert data_equivalence(as_action(read.action(), space), action, exact=True)


@pytest.mark.parametrize("space", SPACES, ids=repr)
def test_whatever_a_recording_holds_the_action_is_legal(space):
    for data in (None, 10**30, "text", [[1], 2], {"move": 3}, [1.0, None], float("nan")):
        assert space.contains(as_action(data, space))


def test_a_masked_action_gives_way_to_a_legal_one():
    mask = np.array([0, 0, 1, 1])
    assert [as_action(x, spaces.Discrete(4), mask) for x in (0, 3, None)] == [2, 3, 2]


def test_an_action_that_is_not_plain_data_is_refused():
    graph = spaces.Graph(spaces.Discrete(2), None, seed=1).sample()
    with pytest.raises(UsageError, match="holds a GraphInstance"):
        as_data(graph)


def test_the_monkey_repeats_for_a_seed_and_leaves_the_spaces_generator_alone():
    episodes = Episodes(SimpleNamespace(action_space=spaces.Discrete(3)))
    first, again, other = ([*islice(monkey(lambda: episodes, x), 200)] for x in (1, 1, 2))
    assert first == again != other
    assert {controls.action() for controls in first} == {0, 1, 2}
    assert episodes.env.action_space._np_random is None


def test_no_input_of_an_own_loop_is_taken_for_an_action():
    assert Controls(data=plain_data.to_json({"$action": 1})).action() is None
