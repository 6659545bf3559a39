from typing import Any

import pygame
import pytest

from simreplay.sample_game.physics import TILE
from simreplay.sample_game.rays import PERIOD, PULSE_TIME

DEATH = [("Player", "Ray1")]


def seen(table: Any, name: str) -> dict[str, Any]:
    return next(entity for entity in table.game.entities() if entity["name"] == name)


@pytest.mark.parametrize("dt", [1 / 60, 0.25])
@pytest.mark.parametrize(
    "text",
    [
        "P...E\n##!##",
        "##!##\nP...E\n#####",
        "P......E\n##....##\n#!....##\n########",
        "P......E\n##....##\n##....!#\n########",
    ],
    ids=["up", "down", "right", "left"],
)
def test_a_live_ray_kills_at_once(play_map: Any, text: str, dt: float) -> None:
    table = play_map(text, dt=dt)
    table.hold("right", 1)
    assert table.sent("DIED") == DEATH
    assert not table.sent("HURT") and not table.sent("EXIT")


def test_a_switch_stops_its_own_rays_and_opens_its_door(play_map: Any) -> None:
    table = play_map("P1.A.....E2\n####R#R#S##")
    table.hold("right", 1.5)
    assert table.sent("TOUCHED") == [("Switch1", "Player")]
    assert table.sent("OPENED") == [("Door1", "Switch1")]
    assert table.sent("DISABLED") == [("Ray1", "Switch1"), ("Ray2", "Switch1")]
    assert table.sent("DIED") == [("Player", "Ray3")]


def test_a_stopped_ray_is_back_after_a_restart(play_map: Any) -> None:
    table = play_map("P.1..E\n###R##")
    table.hold("right", 1)
    assert table.sent("EXIT") and seen(table, "Ray1")["state"] == "off"
    table.hold("", 2)
    assert seen(table, "Ray1")["state"] == "on"


def test_the_two_kinds_of_pulse_take_turns(play_map: Any) -> None:
    table, states = play_map("P....E\n##~#*#"), []
    for _ in range(round(PERIOD * 60)):
        table.step()
        states.append((seen(table, "Ray1")["state"], seen(table, "Ray2")["state"]))
    assert ("on", "on") not in states
    for one in (("on", "off"), ("off", "on")):
        assert states.count(one) == pytest.approx(PULSE_TIME * 60, abs=2)


@pytest.mark.parametrize(("wait", "deaths"), [(0, DEATH), (PULSE_TIME, []), (PERIOD, DEATH)])
def test_a_pulsing_ray_is_safe_between_pulses(play_map: Any, wait: float, deaths: Any) -> None:
    table = play_map("P...E\n##~##")
    table.hold("", wait)
    table.hold("right", 1)
    assert table.sent("DIED") == deaths


def test_a_closed_door_holds_a_beam_back(play_map: Any) -> None:
    table = play_map("#######E\n#P1.A.!#\n########")
    table.hold("", 0.5)
    ray = seen(table, "Ray1")
    assert (ray["type"], table.sent("DIED")) == ("Hazard", [])
    assert ray["position"] == pytest.approx((5.5 * TILE, 1.5 * TILE), abs=5)
    table.hold("right", 0.5)
    assert table.sent("DIED") == DEATH
    assert seen(table, "Ray1")["position"] == pytest.approx((3.5 * TILE, 1.5 * TILE), abs=1)


def test_a_ray_spares_the_player_of_an_endless_level(play_map: Any) -> None:
    table = play_map("mode: endless\nP....\n##!##")
    table.hold("right", 1)
    assert not table.sent("DIED")


def test_a_beam_is_drawn_only_while_it_is_on(play_map: Any) -> None:
    table = play_map("#####~#\n.......\n.......\nP.E....\n#######")
    surface, is_white = pygame.Surface(table.game.size), []
    for _ in range(2):
        table.game.draw(surface)
        x, y = table.game.screen_position(*seen(table, "Ray1")["position"])
        is_white.append(min(surface.get_at((round(x), round(y)))) > 230)
        table.hold("", PULSE_TIME + 0.1)
    assert is_white == [True, False]
