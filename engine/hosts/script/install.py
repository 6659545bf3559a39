"""Installs a script's shims: input, display, time, randomness, sound, files and the network."""

import random
from collections.abc import Callable
from typing import NamedTuple, NoReturn

import pygame

from ...host import Options
from ...loading.own_code import OwnCode
from ...patches import Patches
from ...seeds import derive
from ...shims import ids, language, randomness, sprite_groups, timing, unrecorded
from ...shims.answers import Answers
from ...shims.callers import AnyCaller
from ...shims.devices.audio import Mixer
from ...shims.devices.display import Display
from ...shims.devices.event_queue import EventQueue
from ...shims.devices.input import Input
from ...shims.devices.music import Music
from ...shims.devices.person import Person
from ...shims.files.files import Files
from ...shims.files.saves import Saves
from ...shims.game_clock import GameClock
from ...shims.hashes import StableHashes
from ...shims.outside.install import install_outside
from ...shims.outside.log import ExchangeLog


class LoopHooks(NamedTuple):
    """The callbacks through which the shims drive the script's loop."""

    next_frame: Callable[[], None]
    on_shown: Callable[[], None]
    on_tick: Callable[[], None]
    on_poll: Callable[[], None]
    refuse: Callable[[BaseException], NoReturn]


class ShimSources(NamedTuple):
    """Where the shims get their values. `person` is None unless the run has a window."""

    clock: GameClock
    answers: Answers
    person: Person | None
    exchanges: ExchangeLog


def install_shims(
    patches: Patches, options: Options, code: OwnCode, sources: ShimSources, hooks: LoopHooks
) -> tuple[Input, Display, timing.Timers]:
    """Each shim is one call here. A later shim wraps an earlier one of the same function."""
    clock, answers, person, log = sources
    scheduler = clock.scheduler
    callers = AnyCaller(patches.stack, patches.owns, scheduler.has_game_time) if scheduler else None
    sprite_groups.install(patches)
    saves = Saves(code, options.saves, options.on_save, options.machine, options.unstored)
    saves.warn = options.warn
    if options.shipped:
        saves.widen(options.shipped.folders, options.shipped.is_save)
    queue = EventQueue(clock, hooks.on_poll, hooks.next_frame)
    has_window, keeps_picture = options.render == "yes", options.pixels or options.needs_picture
    display = Display(patches, answers, has_window, keeps_picture, hooks.on_shown, hooks.refuse)
    devices = Input(patches, clock, queue, display, answers, person)
    timers = timing.install(patches, callers, clock, queue.post, hooks.on_tick)
    if callers:
        randomness.Entropy(callers, options.seed, log, bool(options.shipped)).install()
        StableHashes(patches).install()
        ids.install(patches, code)
    else:
        randomness.install(patches, random.Random(derive(options.seed, "entropy")))
    install_outside(patches, log, code, options.is_in_child)
    if pygame.mixer:
        Music(patches, clock, queue.post, lambda path: files.read_unnoted(path), has_window)
        Mixer(patches, clock, queue.post)
    language.install(patches, options.other_machine, options.disk)
    if options.machine and (system := getattr(pygame, "system", None)):
        language.install_preferences(patches, system, options.machine, answers.shim)
    unrecorded.install(patches, options.warn)
    # Keep this last: the file shims wrap those of the mixer.
    files = Files(
        patches, options.disk, saves, code, log, is_script=True, is_in_child=options.is_in_child
    )
    files.on_use = lambda: log.on_step()
    return devices, display, timers
