"""A reader that follows its plans gives what a fresh one gives by decoding the whole snapshot."""

import random
from types import SimpleNamespace

import numpy
import pytest
from random_worlds import changes, upheaval, world

from simreplay.statediff import StateError, snapshot
from simreplay.statediff.capture import Capture
from simreplay.statediff.compare import fields
from simreplay.statediff.compare.fields import FieldReader

PATTERNS = ["*", "f0", "f1[0]", "*.f1", "f2[*]", "*['k1']", "*.position.x", "space.bodies[1]"]


def read(state, *patterns):
    return FieldReader(patterns).read(snapshot(state).data)


def texts(values):
    return {
        name: (type(value), ascii(value)) for name, value in values.items() if value != 1 << 9999
    }


@pytest.mark.parametrize("seed", range(0, 60, 3))
@pytest.mark.sampled(20)
def test_a_plan_gives_what_decoding_gives_however_the_world_changes(seed, monkeypatch):
    monkeypatch.setattr(fields, "MOST_FIELDS", 10**6)
    for number in range(seed, seed + 3):
        rng, state, capture = random.Random(number), world(number), Capture()
        readers = {pattern: FieldReader([pattern]) for pattern in rng.sample(PATTERNS, 4)}
        for frame in range(8):
            data = capture(state).data
            for pattern, reader in readers.items():
                wanted = FieldReader([pattern]).read(data)
                assert texts(reader.read(data)) == texts(wanted), (number, frame, pattern)
            upheaval(state, rng) if frame % 4 == 3 else rng.choice(changes(state, rng))[1]()


def test_a_frame_of_a_known_shape_is_not_decoded_though_other_objects_come_and_go(monkeypatch):
    state = SimpleNamespace(shots=[], player=SimpleNamespace(at=(0, 0.5), bag={"gold": 0}))
    reader, capture, decoded, decode = FieldReader(["player"]), Capture(), [], fields.decode
    monkeypatch.setattr(fields, "decode", lambda *given: decoded.append(1) or decode(*given))
    for frame in range(400):
        state.shots.append(SimpleNamespace(path=[frame]))
        state.player.at, state.player.bag["gold"] = (frame, 0.5), 2**frame
        wanted = {"player.at[0]": frame, "player.at[1]": 0.5, "player.bag['gold']": 2**frame}
        assert reader.read(capture(state).data) == wanted
    assert len(decoded) == (1 if fields.walker else 400)


def test_a_field_is_read_by_any_of_its_names_and_an_object_does_not_stand_for_the_world():
    state = SimpleNamespace(score=3, me=SimpleNamespace(hp=7), empty=[])
    state.me.game, state.teams = state, {"blue": [state.me]}
    assert read(state, "teams['blue'][0].hp") == {"teams['blue'][0].hp": 7}
    assert read(state, "me") == {"me.hp": 7, "me.game": "<SimpleNamespace>"}
    assert read(state, "me.game.score", "empty") == {"me.game.score": 3, "empty": "<list of 0>"}
    assert read(state, "*.hp") == {"me.hp": 7}


def test_an_object_is_looked_into_as_soon_as_the_match_is_its_only_owner():
    state = SimpleNamespace(ground=SimpleNamespace(ammo=3), me=SimpleNamespace())
    state.me.gun, state.ground.next, reader = state.ground, None, FieldReader(["me"])
    state.spare = SimpleNamespace(**vars(state.ground))  # so that the layouts stay the same
    assert reader.read(snapshot(state).data) == {"me.gun": "<SimpleNamespace>"}
    state.ground = None
    assert reader.read(snapshot(state).data) == {"me.gun.ammo": 3, "me.gun.next": None}


def test_an_array_gives_the_elements_that_are_asked_for_up_to_a_limit():
    state = {"grid": numpy.arange(40_000).reshape(200, 200), "long": "x" * 2000}
    assert read(state, "grid[199, 3]", "grid[200, 0]") == {"grid[199, 3]": 39_803}
    assert read(state, "long") == {"long": "x" * 2000}
    with pytest.raises(StateError, match="more than 10,000 fields"):
        read(state, "grid")
