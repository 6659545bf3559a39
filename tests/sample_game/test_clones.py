import pickle
import random
from typing import Any

import pygame
import pytest

from simreplay.engine import LevelError
from simreplay.sample_game.map_files import CLONE_FOLDER
from simreplay.sample_game.physics import TILE

HALL = "clones: 2\n.p..P....A.....E\n######R#########"


def seen(table: Any) -> dict[str, Any]:
    return {entity["name"]: entity for entity in table.game.entities()}


def run_to(table: Any, column: float) -> None:
    body, x = table.game.player.body, (column + 0.5) * TILE
    way = 1 if x > body.position.x else -1
    for _ in range(300):
        if (x - body.position.x) * way > 14:
            table.step("right" if way > 0 else "left")
    table.hold("", 0.2)


def test_a_clone_repeats_a_life_exactly_and_then_stands_still(play_map: Any) -> None:
    table = play_map(
        "clones: 2\n" + "............#.\n" * 5 + "..===..M--..#.\n.P...x......#E\n" + "#" * 14
    )
    table.hold("", 0.37)
    path = [table.game.player.body.position for _ in table.mash(400, seed=3)]
    for _ in range(2):
        table.step("v")
        table.hold("", 0.37)
        for place in path:
            table.step()
            assert table.game.clones[0].body.position.get_distance(place) < 1e-6
    table.hold("", 2)
    assert table.game.clones[0].body.velocity.length < 1 or table.game.clones[0].on_plank


def test_a_clone_ends_in_the_same_place_however_long_the_frames_are(play_map: Any) -> None:
    table, dice = play_map(f"clones: 1\n.\nP{'.' * 28}E\n{'#' * 30}"), random.Random(1)
    for keys in ["right"] * 20 + ["right space"] * 20 + [""] * 60 + ["v"] + [""] * 200:
        if keys == "v":
            place = table.game.player.body.position
        table.dt = dice.uniform(0.002, 0.04)
        table.step(keys)
    assert table.game.clones[0].body.position.get_distance(place) < 0.01


def test_a_plate_works_its_door_and_ray_only_while_it_is_held(play_map: Any) -> None:
    table = play_map(HALL)
    run_to(table, 1)
    assert seen(table)["Plate1"]["state"] == "down"
    run_to(table, 4)
    assert table.messages == [
        ("PRESSED", "Plate1", "Player"),
        ("OPENED", "Door1", "Plate1"),
        ("DISABLED", "Ray1", "Plate1"),
        ("RELEASED", "Plate1", "Player"),
        ("CLOSED", "Door1", "Plate1"),
        ("ENABLED", "Ray1", "Plate1"),
    ]


def test_a_rewind_is_silent_and_the_clone_then_holds_the_plate(play_map: Any) -> None:
    table = play_map(HALL)
    run_to(table, 1)
    table.messages.clear()
    table.step("v")
    assert table.messages == [("CLONED", "Clone1", "Player")]
    assert seen(table)["Door1"]["state"] == "closed"
    assert seen(table)["Clones"]["state"] == ((1, 0),)
    table.hold("", 1)
    table.hold("right", 2)
    assert table.sent("PRESSED") == [("Plate1", "Clone1")] and table.sent("EXIT")


def test_levers_stay_thrown_and_coins_stay_taken(play_map: Any) -> None:
    table = play_map("clones: 1\nP$1.A..E\n#####R##")
    run_to(table, 2)
    table.step("v")
    table.hold("right", 1.2)
    assert [kind for kind, _, _ in table.messages] == [
        *("PICKED_UP", "TOUCHED", "OPENED", "DISABLED", "CLONED", "EXIT")
    ]


def test_a_clone_is_not_hurt_picks_nothing_up_and_takes_no_exit(play_map: Any) -> None:
    table = play_map("clones: 1\n.p.P.A^$E.\n##########")
    table.hold("right", 3)
    table.step("v")
    run_to(table, 1)
    table.hold("", 3)
    assert seen(table)["Clone1"]["position"][0] > 9 * TILE
    assert [kind for kind, _, _ in table.messages] == ["CLONED", "PRESSED", "OPENED"]


@pytest.mark.parametrize(("level", "made"), [("gym", 0), ("clones:plate", 1), ("clones:three", 3)])
def test_there_are_no_more_clones_than_the_map_allows(play: Any, level: str, made: int) -> None:
    table = play(level)
    for keys in ["v", ""] * 6:
        table.step(keys)
    assert len(table.sent("CLONED")) == made
    assert ("Clones" in seen(table)) == bool(made)


@pytest.mark.parametrize(("keys", "end"), [("v", "EXIT"), ("", "DIED")])
def test_the_corridor_is_crossed_only_behind_a_clone(play: Any, keys: str, end: str) -> None:
    table = play("clones:shield")
    table.hold("", 0.8)
    run_to(table, 3)
    table.hold("", 0.3)
    table.step(keys)
    table.hold("", 1.5 if keys else 0)
    table.hold("right", 3.5)
    assert table.messages[-1][0] == end
    assert table.sent("BLOCKED") == [("Ray1", "Clone1")] * bool(keys)


def test_a_death_takes_the_clones_away(play_map: Any) -> None:
    table = play_map(HALL)
    table.step("v")
    table.hold("right", 0.5)
    table.hold("", 1.6)
    assert table.sent("DIED") and seen(table)["Clones"]["state"] == ()


@pytest.mark.parametrize("text", ["P.E\n###", "P..E\n#!##"], ids=["exit", "death"])
def test_the_player_is_listed_on_its_last_frame_and_not_after(play_map: Any, text: str) -> None:
    table = play_map(text)
    while not table.messages:
        table.step("right")
    assert "Player" in seen(table)
    table.step()
    assert "Player" not in seen(table)


def test_a_long_wait_takes_no_more_room_than_a_short_one(play_map: Any) -> None:
    table = play_map(HALL)
    table.hold("", 10)
    assert len(pickle.dumps(table.game.tape)) < 32


def test_swapping_two_characters_swaps_the_plates(play_map: Any) -> None:
    text = (CLONE_FOLDER / "three.txt").read_text()
    start = text.index("###")
    before = seen(play_map(text))
    after = seen(play_map(text[:start] + text[start:].translate(str.maketrans("pq", "qp"))))
    assert after["Plate1"]["position"] == before["Plate2"]["position"]
    assert after["Plate2"]["position"] == before["Plate1"]["position"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("clones: 6\nPE", "there is no clones '6'"),
        ("PpE\n###", "plate 'p' has no door and no ray"),
        ("Pp1AE\n#####", "has the door and rays of switch '1'"),
        ("PppAE\n#####", "second plate"),
        ("PpAE\n#.##", "lies on nothing"),
    ],
)
def test_a_misplaced_plate_or_a_wrong_count_is_refused(
    play_map: Any, text: str, cause: str
) -> None:
    with pytest.raises(LevelError, match=cause):
        play_map(text)


def test_an_unknown_clone_level_is_answered_with_the_known_ones(play: Any) -> None:
    with pytest.raises(LevelError, match="clones:plate, clones:shield, clones:three"):
        play("clones:../levels/gym")


def test_drawing_clones_and_plates_changes_nothing(play_map: Any) -> None:
    table = play_map(HALL)
    run_to(table, 1)
    table.step("v")
    table.hold("", 1)
    before = table.snapshot()
    table.game.draw(pygame.Surface(table.game.size))
    assert table.snapshot() == before
