"""Functional tests of the sample game, as examples of the `sim` fixture."""

import gc
import weakref
from pathlib import Path

import pytest

from simreplay.sample_game.combat import BOMB, SLAM, SLASH
from simreplay.sample_game.game import Platformer

#: The key, the gap to the target, and what it should do.
ATTACKS = {"slash": ("z", "", SLASH), "bomb": ("x", "...", BOMB), "slam": ("c", "", SLAM)}


@pytest.fixture
def arena(sim, tmp_path, monkeypatch):
    """Starts a level of one row, such as `.P.s..E`."""
    monkeypatch.chdir(tmp_path)

    def start(row):
        Path("arena.txt").write_text(".\n" * 8 + f"{row}\n{'#' * len(row)}")
        return sim.start(Platformer, level="map:arena")

    return start


@pytest.mark.parametrize("target", {"s": "slime", "b": "bat", "t": "spitter"}.items(), ids=str)
@pytest.mark.parametrize("attack", ATTACKS)
def test_every_attack_hurts_every_enemy(sim, arena, attack, target):
    key, gap, expected = ATTACKS[attack]
    enemy = arena(f".P{gap}{target[0]}......E").enemies[0]
    enemy.acts_at, health = 99, enemy.health  # it stands still
    sim.step(12)
    sim.hold(key)
    sim.until("HIT", frames=90)
    assert sim.sent("HIT", entity=f"{target[1].title()}1", associated="Player")
    assert enemy.health == max(0, health - expected.damage)


@pytest.mark.parametrize("target", ["x", "o"], ids=["crate", "ball"])
@pytest.mark.parametrize("attack", ATTACKS)
def test_every_attack_throws_every_prop(sim, arena, attack, target):
    key, gap, _ = ATTACKS[attack]
    body = arena(f".P{gap}{target}......E").props[0].body
    sim.step(12)
    sim.hold(key)
    sim.until(lambda: body.velocity.y < -150, frames=90)
    assert body.velocity.x > 0


def test_300_restarts_leak_nothing(sim, arena):
    game = arena("x..b.t...PE")
    spaces, objects = weakref.WeakSet(), []
    sim.hold("right")
    for restart in range(300):
        sim.until("EXIT")
        spaces.add(game.space)
        game.restart()
        if restart in (99, 299):
            while gc.collect():
                pass
            objects.append(len(gc.get_objects()) - 2 * len(sim.messages))  # each is two objects
    assert len(spaces) == 0 and objects[1] - objects[0] < 100


def test_an_unkillable_player_mows_down_hundreds_of_enemies(sim):
    game = sim.start(Platformer, level="torture")
    enemies, health = len(game.enemies), game.player.health
    while len(sim.sent("KILLED")) < 300:
        assert sim.frame < 20_000
        nearest = min(game.enemies, key=lambda e: abs(e.body.position - game.player.body.position))
        sim.release()
        sim.hold("right" if nearest.body.position.x > game.player.body.position.x else "left")
        sim.press("z", "x", frames=7)
    assert game.player.health == health and not sim.sent("DIED")
    assert len(game.enemies) + len(game.respawns) == enemies
    assert len(game.space.bodies) < enemies + 20
