"""Every level can be finished through the keys alone."""

from typing import Any

import pytest

from simreplay.sample_game.game import Platformer
from simreplay.sample_game.physics import TILE
from simreplay.sample_game.rays import time_to_pulse

# "walk" and "jump" end standing on that cell. "board" waits for the platform to reach the cell
# and steps on, and "ride" stays on it until it reaches the cell. "wait" stands until the ray in
# that column has just gone out.
ROUTES = {
    "meadow": """
        jump 7 8, jump 14 8, jump 18 5, walk 21 5, walk 25 10, walk 33 12, walk 36 12,
        walk 40 12, jump 45 12, board 48 13, ride 57 13, jump 60 12, jump 62 7, jump 67 4,
        walk 69 4, walk 75 12, walk 85 12""",
    "caverns": """
        walk 17 8, jump 24 8, walk 28 10, walk 26 13, walk 24 17, walk 19 17, jump 13 17,
        jump 7 15, walk 2 15, walk 7 15, walk 13 17, jump 20 17, walk 37 17, board 40 18,
        ride 51 18, jump 54 17, walk 65 17, board 68 17, ride 68 9, jump 65 8, walk 50 8""",
    "gates": "walk 17 10, jump 23 10, jump 27 6, walk 30 10, walk 40 10",
    "gym": """
        walk 5 11, jump 11 11, jump 14 7, walk 17 11, jump 20 8, walk 23 11, jump 29 11,
        walk 44 11, wait 46 11, walk 48 11, board 51 12, ride 60 12, jump 63 11, board 66 11,
        ride 66 5, jump 69 4, walk 99 11""",
    "tower": """
        walk 20 35, jump 24 33, jump 20 30, jump 14 28, jump 7 28, walk 2 28, walk 7 28,
        jump 14 28, jump 18 25, jump 18 22, walk 6 22, board 3 22, ride 3 14, jump 6 13,
        walk 12 13, jump 18 13, walk 25 13, jump 22 9, jump 18 6, walk 4 6""",
}
LIVES = 4


def keys_towards(table: Any, verb: str, column: int, row: int) -> str | None:
    """The keys for this frame, or None once the waypoint is reached."""
    game, player = table.game, table.game.player
    (x, y), (vx, vy) = player.body.position, player.body.velocity
    dx, dy = (column + 0.5) * TILE - x, (row + 0.5) * TILE - y
    jump = False
    if verb == "wait":
        [ray] = [ray for ray in game.rays if ray.x // TILE == column]
        return None if time_to_pulse(ray, game.time - game.started_at) > 1 else ""
    if verb in ("board", "ride"):
        nearest = min(game.platforms, key=lambda p: abs(p.start_x + p.travel_x / 2 - column * TILE))
        deck = nearest.body.position
        there = deck.get_distance(((column + 0.5) * TILE, row * TILE)) < TILE / 2
        aboard = player.grounded and player.on_plank and abs(deck.x - x) < TILE
        if aboard and (there or verb == "board"):
            return None
        moving = verb == "ride" or there or abs(deck.x - x) < 2 * TILE
        dx = deck.x - x if moving else 0
        jump = moving and not aboard and y > deck.y - TILE / 3
    elif abs(dx) < 12 and abs(dy) < 1.2 * TILE and player.grounded:
        return None
    else:
        blocked = player.grounded and abs(dx) > 24 and abs(vx) < 5 and table.held("left", "right")
        jump = blocked or (verb == "jump" and (dy < -TILE / 2 or abs(dx) > 1.5 * TILE))

    keys = []
    if abs(dx - 0.06 * vx) > 6:
        keys.append("right" if dx > 0.06 * vx else "left")
    if (vy < -60 and table.held("space")) or (jump and vy > -60 and not table.held("space")):
        keys.append("space")
    if not table.held("z"):
        keys.append("z")
    return " ".join(keys)


def play_one_life(table: Any, route: str) -> None:
    for waypoint in route.split(","):
        verb, column, row = waypoint.split()
        for _ in range(round(15 / table.dt)):
            keys = keys_towards(table, verb, int(column), int(row))
            if table.game.ended_at is not None:
                return
            if keys is None:
                break
            table.step(keys)
        else:
            return


@pytest.mark.parametrize("dt", [1 / 60, 0.01566, 1 / 30, 1 / 240])
@pytest.mark.parametrize("level", ROUTES)
def test_the_level_can_be_played_to_its_exit(play: Any, level: str, dt: float) -> None:
    # Physics differs a little between platforms, and an unlucky knock can spoil one attempt.
    for seed in range(LIVES):
        table = play(level, seed=seed, dt=dt)
        play_one_life(table, ROUTES[level])
        if table.sent("EXIT"):
            break
    assert table.sent("EXIT") == [("Exit", "Player")]
    assert table.sent("TOUCHED") == [("Switch1", "Player"), ("Switch2", "Player")]
    assert table.sent("OPENED")[0] == ("Door1", "Switch1")
    assert [by for _, by in table.sent("OPENED") + table.sent("DISABLED")] == ["Switch1", "Switch2"]


def test_every_level_with_an_exit_has_a_route_and_the_default_comes_first() -> None:
    assert Platformer.levels == ["meadow", *sorted({*ROUTES, "torture"} - {"meadow"})]


def test_the_default_level_has_forty_to_fifty_moving_bodies(play: Any) -> None:
    assert 40 <= len(play(Platformer.levels[0]).game.space.bodies) <= 50
