"""Puts in place all that a script is given: input, display, time, chance, sound and files."""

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
    """How the stand-ins tell the host what the script is doing."""

    next_frame: Callable[[], None]
    on_tick: Callable[[], None]
    on_look: Callable[[], None]
    refuse: Callable[[BaseException], NoReturn]


class OutsideWorld(NamedTuple):
    """What the script is given of the world outside it. There is a person if there is a window."""

    clock: GameClock
    answers: Answers
    person: Person | None


class ScriptDevices(NamedTuple):
    input: Input
    display: Display


def install_shims(
    patches: Patches,
    options: Options,
    code: OwnCode,
    outside: OutsideWorld,
    hooks: LoopHooks,
) -> ScriptDevices:
    clock, answers, person = outside
    sprite_groups.install(patches)
    saves = Saves(code.folder, options.saves, options.on_save, code.files)
    saves.warn = options.warn
    if options.shipped:
        saves.widen(options.shipped.folders, options.shipped.is_save)
    queue = EventQueue(clock, hooks.on_look, hooks.next_frame)
    has_window, keeps_picture = options.render == "yes", options.pixels or options.needs_picture
    display = Display(patches, answers, has_window, keeps_picture, hooks.next_frame, hooks.refuse)
    given = Input(patches, clock, queue, display, answers, person)
    timing.install(patches, clock, queue.post, hooks.on_tick)
    randomness.install(patches, random.Random(derive(options.seed, "entropy")))
    if pygame.mixer:
        # The files' shims come last, since they wrap those of the mixer.
        Music(patches, clock, queue.post, lambda path: files.read_unnoted(path), has_window)
        Mixer(patches, clock, queue.post)
    unrecorded.install(patches, options.warn)
    files = Files(patches, options.disk, saves, is_script=True, is_in_child=options.is_in_child)
    return ScriptDevices(given, display)
