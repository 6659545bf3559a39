from typing import Any

import pytest

from simreplay.sample_game.enemies import BREEDS
from simreplay.sample_game.player import FULL_HEALTH


def arena(row: str) -> str:
    return ".\n" * 8 + row + "\n" + "#" * len(row)


def test_a_slash_misses_what_is_behind(play_map: Any) -> None:
    table = play_map(arena(".tP...E"))
    table.hold("z", 0.2)
    assert not table.sent("HIT")


def test_an_attack_waits_for_its_cooldown(play_map: Any) -> None:
    table = play_map(arena(".P........E"))
    for keys in ("x", "", "x", "", "x"):
        table.step(keys)
    assert len(table.game.shots) == 1


def test_a_kill_scores_and_leaves_loot(play_map: Any) -> None:
    table = play_map(arena(".Pb.......E"))
    table.step("z")
    assert table.sent("KILLED") == [("Bat1", "Player")]
    assert (table.game.player.score, table.game.enemies) == (BREEDS["bat"].score, [])
    table.hold("right", 0.4)
    assert table.sent("PICKED_UP") == [("Bat1Loot", "Player")]


@pytest.mark.parametrize(("character", "name"), [("s", "Slime1"), ("b", "Bat1"), ("t", "Spitter1")])
def test_every_enemy_comes_for_a_player_who_stands_still(
    play_map: Any, character: str, name: str
) -> None:
    table = play_map(arena(f"..P...{character}....E"))
    table.hold("", 30)
    assert ("Player", name) in table.sent("HURT")


def test_a_hurt_player_is_knocked_back_and_briefly_safe(play_map: Any) -> None:
    table = play_map(arena("...Pt...E"))
    while not table.sent("HURT"):
        table.step("right")
    assert table.game.player.body.velocity.x < 0
    table.hold("right", 1)
    assert table.game.player.health == FULL_HEALTH - 1


def test_an_attack_sends_a_prop_tumbling(play_map: Any) -> None:
    table = play_map(arena(".Px......E"))
    crate = table.game.props[0].body
    start = crate.position.x
    table.hold("z", 0.3)
    assert crate.position.x > start + 20
    assert crate.angle > 0.5


def test_a_lantern_swings_on_its_rope(play_map: Any) -> None:
    table = play_map("######\n.\n.Pl..E\n######")
    lantern = table.game.props[0].body
    start = lantern.position
    table.hold("z", 0.15)
    assert lantern.position.x > start.x + 10
    table.hold("", 2)
    assert lantern.position.get_distance((start.x, 36)) < start.y - 36 + 2


def test_what_falls_into_a_pit_is_removed(play_map: Any) -> None:
    table = play_map("P.E.xs.\n###....")
    table.hold("", 2)
    assert list(table.game.space.bodies) == [table.game.player.body]
    assert table.sent("KILLED") == [("Slime1", "Pit")]


@pytest.mark.parametrize(("before", "after"), [(2, 3), (FULL_HEALTH, FULL_HEALTH)])
def test_a_coin_scores_and_a_heart_heals(play_map: Any, before: int, after: int) -> None:
    table = play_map(arena("P$+......E"))
    table.game.player.health = before
    table.hold("right", 0.6)
    assert table.sent("PICKED_UP") == [("Coin1", "Player"), ("Heart1", "Player")]
    assert (table.game.player.score, table.game.player.health) == (10, after)


def test_a_door_blocks_until_its_own_switch_is_touched(play_map: Any) -> None:
    table = play_map("#########\n2.P1.BAE#\n#########")
    table.hold("right", 1.5)
    assert table.messages == [("TOUCHED", "Switch1", "Player"), ("OPENED", "Door1", "Switch1")]
    table.hold("left", 1.5)
    table.hold("right", 1.5)
    assert table.messages[2:] == [
        ("TOUCHED", "Switch2", "Player"),
        ("OPENED", "Door2", "Switch2"),
        ("EXIT", "Exit", "Player"),
    ]


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("P$.E\n####", ("EXIT", "Exit", "Player")),
        ("P$.....#E\n##.....##", ("DIED", "Player", "Pit")),
        ("#####\nP$^#E\n#####", ("DIED", "Player", "Spikes")),
    ],
)
def test_death_and_the_exit_restart_the_level(
    play_map: Any, text: str, ending: tuple[str, str, str]
) -> None:
    table = play_map(text)
    for _ in range(900):
        if table.game.ended_at is None:
            table.step("right")
    table.hold("", 2)
    assert table.messages[-1] == ending
    assert table.messages.count(ending) == 1
    game = table.game
    assert (game.ended_at, game.player.health, game.player.score) == (None, FULL_HEALTH, 0)
    assert [pickup.name for pickup in game.pickups.values()] == ["Coin1"]
