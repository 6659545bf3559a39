"""Recordings under rules 1 hold the names of the shims that a game keeps."""

import contextlib
import datetime
import random
import threading

import pygame

from simreplay.engine.patches import Patches
from simreplay.engine.rules import LEGACY
from simreplay.engine.shims import legacy_clocks, randomness, sprite_groups, unrecorded
from simreplay.engine.shims.answers import Answers
from simreplay.engine.shims.files import file_calls, legacy
from simreplay.engine.shims.game_clock import GameClock
from simreplay.statediff.origins import function_name


def test_a_shim_has_its_released_name_wherever_it_lives():
    with contextlib.ExitStack() as stack:
        patches = Patches(stack, lambda _: False, LEGACY)
        randomness.install(patches, random.Random(1))
        sprite_groups.install(patches)
        unrecorded.install(patches, print)
        legacy_clocks.install(patches, GameClock(None, Answers()))
        shims = {
            "chance.install.<locals>.seed_generator": random.Random.seed,
            "groups.install.<locals>.groups": pygame.sprite.Sprite.groups,
            "limits.install.<locals>.noticing.<locals>.call": threading.Thread.start,
            "clocks._install_datetime.<locals>.Virtual.now": datetime.datetime.now.__func__,
        }
    assert [*map(function_name, shims.values())] == [*shims]


def test_a_call_through_the_legacy_file_shims_is_not_taken_for_the_tools_own():
    assert legacy.__name__ == file_calls._LEGACY_SHIMS
