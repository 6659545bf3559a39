"""Installs a script's shims: input, display, time, randomness, sound and files."""

import random
from collections.abc import Callable
from typing import NamedTuple, NoReturn

import pygame

from ...host import Options
from ...loading.importer import OwnCode
from ...patches import Patches
from ...seeds import derive
from ...shims import randomness, sprite_groups, timing, unrecorded
from ...shims.answers import Answers
from ...shims.devices.audio import Mixer
from ...shims.devices.display import Display
from ...shims.devices.event_queue import EventQueue
from ...shims.devices.input import Input
from ...shims.devices.music import Music
from ...shims.devices.person import Person
from ...shims.files.files import Files
from ...shims.files.saves import Saves
from ...shims.game_clock import GameClock


class LoopHooks(NamedTuple):
    """The callbacks through which the shims drive the script's loop."""

    next_frame: Callable[[], None]
    on_tick: Callable[[], None]
    on_poll: Callable[[], None]
    refuse: Callable[[BaseException], NoReturn]


class OutsideWorld(NamedTuple):
    """Where the shims get their values. `person` is None unless the run has a window."""

    clock: GameClock
    answers: Answers
    person: Person | None


def install_shims(
    patches: Patches, options: Options, code: OwnCode, outside: OutsideWorld, hooks: LoopHooks
) -> tuple[Input, Display, timing.Timers]:
    """Each shim is one call here. A later shim wraps an earlier one of the same function."""
    clock, answers, person = outside
    sprite_groups.install(patches)
    saves = Saves(code, options.saves, options.on_save)
    saves.warn = options.warn
    if options.shipped:
        saves.widen(options.shipped.folders, options.shipped.is_save)
    queue = EventQueue(clock, hooks.on_poll, hooks.next_frame)
    has_window, keeps_picture = options.render == "yes", options.pixels or options.needs_picture
    display = Display(patches, answers, has_window, keeps_picture, hooks.next_frame, hooks.refuse)
    devices = Input(patches, clock, queue, display, answers, person)
    timers = timing.install(patches, clock, queue.post, hooks.on_tick)
    randomness.install(patches, random.Random(derive(options.seed, "entropy")))
    if pygame.mixer:
        Music(patches, clock, queue.post, lambda path: files.read_unnoted(path), has_window)
        Mixer(patches, clock, queue.post)
    unrecorded.install(patches, options.warn)
    # Keep this last: the file shims wrap those of the mixer.
    files = Files(patches, options.disk, saves, is_script=True, is_in_child=options.is_in_child)
    return devices, display, timers
