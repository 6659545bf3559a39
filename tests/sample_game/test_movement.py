from typing import Any

import pymunk
import pytest

from simreplay.sample_game.physics import TILE
from simreplay.sample_game.player import RUN_SPEED

SKY = ".\n" * 8
FIELD = SKY + "..P..................E\n######################"
LEDGE = SKY + ".P..........E\n###\n" + ".\n" * 4 + "#############"
EVERY_DT = pytest.mark.parametrize("dt", [1 / 60, 0.01566, 1 / 30, 1 / 240])


def rise(table: Any, *moves: tuple[str, float]) -> float:
    """How many tiles above its start the player gets."""
    table.hold("", 0.3)
    heights = [table.game.player.body.position.y]
    for keys, seconds in (*moves, ("", 0.5)):
        for _ in range(round(seconds / table.dt)):
            table.step(keys)
            heights.append(table.game.player.body.position.y)
    return float(heights[0] - min(heights)) / TILE


def test_running_builds_up_speed_and_stops_without_a_long_slide(play_map: Any) -> None:
    table = play_map(FIELD)
    body = table.game.player.body
    table.hold("right", 0.05)
    assert 0 < body.velocity.x < RUN_SPEED
    table.hold("d", 0.3)
    assert body.velocity.x == pytest.approx(RUN_SPEED)
    table.hold("", 0.15)
    assert body.velocity.x == pytest.approx(0, abs=1e-6)


@EVERY_DT
def test_a_jump_is_as_high_as_the_key_is_held(play_map: Any, dt: float) -> None:
    assert 1 < rise(play_map(FIELD, dt=dt), ("space", 0.04)) < 2
    assert 2.8 < rise(play_map(FIELD, dt=dt), ("space", 0.5)) < 3.3


@EVERY_DT
def test_there_is_a_second_jump_and_no_third(play_map: Any, dt: float) -> None:
    jump = [("space", 0.3), ("", 0.04)]
    assert 5 < rise(play_map(FIELD, dt=dt), *jump * 2) < 5.8
    assert 5 < rise(play_map(FIELD, dt=dt), *jump * 3) < 5.8


@pytest.mark.parametrize(("late", "has_air_jump"), [(0.05, True), (0.2, False)])
def test_a_jump_just_past_an_edge_counts_as_from_the_ground(
    play_map: Any, late: float, has_air_jump: bool
) -> None:
    table = play_map(LEDGE)
    table.hold("", 0.3)
    while table.game.player.grounded:
        table.step("right")
    table.hold("right", late)
    table.step("right space")
    assert table.game.player.body.velocity.y < 0
    assert table.game.player.can_air_jump == has_air_jump


def test_a_jump_asked_for_just_before_landing_happens_on_landing(play_map: Any) -> None:
    table = play_map("P.E\n.\n.\n.\n###")
    player = table.game.player
    player.can_air_jump = False
    while player.body.position.y < 3 * TILE:
        table.step()
    table.hold("space", 0.15)
    assert player.body.velocity.y < -300


@EVERY_DT
def test_a_plank_is_jumped_through_and_stood_on(play_map: Any, dt: float) -> None:
    table = play_map(SKY + "===\n.\n.P...E\n######", dt=dt)
    rise(table, ("space", 0.3), ("", 0.04), ("space", 1))
    assert table.game.player.grounded
    assert table.game.player.body.position.y == pytest.approx(7.5 * TILE, abs=2)


@EVERY_DT
@pytest.mark.parametrize("text", ["..P........E\n..M------", "..P\nE.|\n..|\n..|\n..|\n..M"])
def test_a_platform_carries_the_player(play_map: Any, text: str, dt: float) -> None:
    table = play_map(SKY + text, dt=dt)
    player, deck = table.game.player, table.game.platforms[0].body
    table.hold("", 1)
    places = []
    for _ in range(12):
        table.hold("", 0.5)
        places.append(deck.position)
        assert player.grounded
        assert abs(player.body.position.x - deck.position.x) < 15
    assert max(place.get_distance(places[0]) for place in places) > 2 * TILE


def test_the_player_can_jump_from_a_corner_between_its_feet(play_map: Any) -> None:
    table = play_map(SKY + ".P..E\n.\n#####")
    space = table.game.space
    pin = pymunk.Circle(space.static_body, 2, (1.5 * TILE, 9.2 * TILE))
    space.add(pin)
    table.hold("", 0.4)
    assert table.game.player.grounded
    assert table.game.player.body.position.y < 9 * TILE
