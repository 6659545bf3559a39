"""Walking through the dungeon, and drawing it."""

import pickle

import pygame
import pytest
from dungeon_defects import HoleInTheWall, KeyBehindItsDoor

from simreplay.sample_game.dungeon import Dungeon
from simreplay.sample_game.dungeon.draw_floor import WALL, floor_picture
from simreplay.sample_game.dungeon.game import ARROWS
from simreplay.sample_game.dungeon.layout import STEPS, beside, centre
from simreplay.sample_game.dungeon.survey import Survey


def move(table, *names):
    for name in names:
        for keys, frames in Dungeon.moves[name]:
            for _ in range(frames):
                table.step(keys)


def walk(table, goal):
    """Takes the shortest way, as far as doors allow."""
    game, survey = table.game, Survey(table.game.layout)
    steps = survey.flood(goal)
    for _ in range(steps[game.cell]):
        ahead = min(survey.ways[game.cell], key=steps.get)
        move(table, next(name for name, side in ARROWS.items() if beside(game.cell, side) == ahead))


def seen(table):
    return {entity["name"]: entity for entity in table.game.entities()}


def standing_at(play, *arrows):
    """A game with the player in a cell that is open on these sides and no others."""
    table, sides = play("dungeon:1", game=Dungeon), sum(ARROWS[arrow] for arrow in arrows)
    layout = table.game.layout
    table.game.cell = next(cell for cell in layout.cells() if layout.open_sides(cell) == sides)
    return table, table.game.cell


def test_every_move_from_every_centre_ends_on_the_next_centre_or_stays_at_a_wall(play):
    table = play("dungeon:1", game=Dungeon)
    game, layout = table.game, table.game.layout
    game.taken += ["Key1", "Key2"]
    for cell in layout.cells():
        for name, side in ARROWS.items():
            game.cell, game.done = cell, False
            move(table, name)
            reached = beside(cell, side) if layout.open_sides(cell) & side else cell
            assert next(game.entities())["position"] == centre(reached)


@pytest.mark.parametrize("dt", [1 / 60, 1 / 144, 0.031])
def test_a_tap_walks_one_cell_at_any_frame_rate(play, dt):
    table, cell = standing_at(play, "left", "right")
    table.dt = dt
    table.step("right")
    table.hold("", 0.5)
    assert table.game.position() == centre((cell[0] + 1, cell[1]))


def test_the_player_can_turn_back_between_two_cells(play):
    table, cell = standing_at(play, "left", "right")
    for keys in ["right"] * 3 + ["left"] * 3:
        table.step(keys)
    assert table.game.position() == centre(cell)


@pytest.mark.parametrize("keys", [["right", "down"] + [""] * 20, ["right"] + ["right down"] * 15])
def test_a_turn_asked_for_early_is_taken_at_the_opening(play, keys):
    table, (x, y) = standing_at(play, "left", "right", "down")
    table.game.cell = x - 1, y
    for held in keys:
        table.step(held)
    assert table.game.position() == centre((x, y + 1))


def test_keys_open_their_doors_and_the_exit_ends_the_game(play):
    table = play("dungeon:1", game=Dungeon)
    layout = table.game.layout
    walk(table, layout.exit)
    assert table.game.cell == layout.doors[0][0] and seen(table)["Door1"]["state"] == "locked"
    for goal in (*layout.keys, *layout.coins, layout.exit):
        walk(table, goal)
    assert [message for message in table.messages if "Coin" not in message[1]] == [
        ("PICKED_UP", "Key1", "Player"),
        ("OPENED", "Door1", "Player"),
        ("PICKED_UP", "Key2", "Player"),
        ("OPENED", "Door2", "Player"),
        ("EXIT", "Exit", "Player"),
    ]
    assert len(table.sent("PICKED_UP")) == 8 and table.game.done
    assert [*seen(table)] == ["Player", "Door1", "Door2", "Exit"]
    assert seen(table)["Door1"]["state"] == "open"


def test_a_key_behind_its_door_cannot_be_taken(play):
    table = play("dungeon:1", game=KeyBehindItsDoor)
    walk(table, table.game.layout.keys[0])
    assert "Key1" in seen(table) and not table.sent("OPENED")


def test_a_hole_leads_to_a_ledge_and_back(play):
    table = play("dungeon:1", game=HoleInTheWall)
    table.game.cell = 3, 0
    move(table, "up", "up", *["left"] * 6)
    assert table.game.position() == centre((-1, -1))
    table.game.draw(pygame.Surface(Dungeon.size))
    move(table, *["right"] * 3, "down", "right", "down")
    assert table.game.position() == centre((3, 0))


def test_the_state_is_small_and_drawing_leaves_it_alone(play):
    game = play("dungeon:1", game=Dungeon).game
    game.emit = None
    before = pickle.dumps(game)
    game.draw(pygame.Surface(Dungeon.size))
    assert pickle.dumps(game) == before and len(before) < 1200


def test_the_picture_has_a_wall_exactly_where_the_layout_has_one(play):
    game = play("dungeon:7,size=21x11", game=Dungeon).game
    picture = floor_picture(game.layout, Dungeon.size)
    for cell in game.layout.cells():
        x, y = centre(cell)
        for side, (dx, dy) in STEPS.items():
            pixel = picture.get_at([*map(int, game.screen_position(x + 15 * dx, y + 15 * dy))])
            is_floor = sum(pixel[:3]) > sum(WALL) + 30
            assert is_floor == bool(game.layout.open_sides(cell) & side), (cell, side)


def test_a_recorded_dungeon_plays_back(sim):
    game = "-game=simreplay.sample_game.dungeon:Dungeon"
    recorded = sim.record(game, "-level=dungeon:7,size=21x11,loops=9", frames=300)
    replayed = sim.json(game, "-playback=run")
    assert (replayed["result"], replayed["hash"]) == ("match", recorded["hash"])
