import copy
import math
import random
import subprocess
import sys
from typing import Any

import pygame
import pytest

from simreplay.sample_game.buggy import BuggyPlatformer
from simreplay.sample_game.draw_effects import BURSTS
from simreplay.sample_game.game import Platformer
from simreplay.sample_game.physics import TILE

EVERY_LEVEL = pytest.mark.parametrize("level", Platformer.levels)


def assert_sound(game: Platformer) -> None:
    for body in game.space.bodies:
        x, y = body.position
        assert 0 < x < len(game.tiles[0]) * TILE and y > 0
        assert math.isfinite(y) and body.velocity.length < 5000


@EVERY_LEVEL
@pytest.mark.sampled(3)
def test_long_key_mashing_breaks_nothing_and_repeats_exactly(play: Any, level: str) -> None:
    first, second = play(level), play(level)
    for frame, _ in zip(first.mash(6000), second.mash(6000), strict=True):
        if frame % 20 == 0:
            assert_sound(first.game)
    assert first.snapshot() == second.snapshot()
    assert first.messages == second.messages != []


@EVERY_LEVEL
@pytest.mark.parametrize("dts", [[1e-6], [0.25], [1e-9, 1e-6, 1e-3, 1 / 60, 0.25, 5]], ids=str)
def test_any_timestep_keeps_every_body_in_the_world(
    play: Any, level: str, dts: list[float]
) -> None:
    table, dice = play(level), random.Random(0)
    for _ in table.mash(300):
        table.dt = dice.choice(dts)
        assert_sound(table.game)


@EVERY_LEVEL
def test_drawing_changes_nothing(play: Any, level: str) -> None:
    drawn, undrawn, surface = play(level), play(level), pygame.Surface(Platformer.size)
    before = random.getstate()
    for frame, _ in zip(drawn.mash(600), undrawn.mash(600), strict=True):
        if frame % 5 == 0:
            drawn.game.draw(surface)
    assert drawn.snapshot() == undrawn.snapshot()
    assert random.getstate() == before


def test_a_tiny_level_every_effect_and_the_banner_can_be_drawn(play_map: Any) -> None:
    table, surface = play_map("P1AE\n####"), pygame.Surface(Platformer.size)
    for kind in BURSTS:
        table.game.show(kind, 50, 20)
    for _ in range(45):
        table.step("right")
        table.game.draw(surface)
    assert table.sent("EXIT")
    pygame.quit()
    table.game.player.score += 1
    table.game.draw(surface)


def test_a_copy_plays_on_without_touching_the_original(play: Any) -> None:
    table = play("meadow")
    list(table.mash(300))
    original, before = table.game, table.snapshot()
    table.game = copy.deepcopy(original)
    list(table.mash(600))
    assert_sound(table.game)
    table.game = original
    assert table.snapshot() == before


def test_a_run_that_does_not_draw_does_not_import_pygame() -> None:
    script = """
import random, sys, types
from simreplay.sample_game.game import Platformer
game = Platformer(types.SimpleNamespace(level="meadow", rng=random.Random(1), emit=print))
game.update(types.SimpleNamespace(held=lambda *_: True, pressed=lambda *_: True), 1 / 60)
assert "pygame" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("seed", range(8))
def test_the_buggy_variant_parts_from_itself_when_a_bat_wakes(play: Any, seed: int) -> None:
    first, second = (play("meadow", seed=seed, game=BuggyPlatformer) for _ in range(2))
    for frame, _ in zip(first.mash(900, seed), second.mash(900, seed), strict=True):
        if frame >= 170 and first.snapshot() != second.snapshot():
            break
    ours, theirs = first.snapshot(), second.snapshot()
    fields = [name for name in ours if ours[name] != theirs[name]]
    assert 170 < frame < 900
    assert {name.rpartition(".")[2] for name in fields} == {"target_x", "target_y", "body"}
    assert all(name.startswith("enemies[") for name in fields)
