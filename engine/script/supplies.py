"""Puts in place all that a script is given: input, display, time, chance, sound and files."""

import random
from collections.abc import Callable
from typing import NamedTuple, NoReturn

import pygame

from ..host import Options
from ..loading import OwnCode
from ..seeds import derive
from ..stand_ins import chance
from ..stand_ins.files import Files
from ..stand_ins.patches import Patches
from ..stand_ins.saves import Saves
from . import groups, limits, timing
from .answers import Answers
from .audio import Mixer
from .clock import GameClock
from .display import Display
from .event_queue import EventQueue
from .input import Input
from .music import Music
from .person import Person


class Cues(NamedTuple):
    """How the stand-ins tell the host what the script is doing."""

    next_frame: Callable[[], None]
    on_tick: Callable[[], None]
    on_look: Callable[[], None]
    refuse: Callable[[BaseException], NoReturn]


class Outside(NamedTuple):
    """What the script is given of the world outside it. There is a person if there is a window."""

    clock: GameClock
    answers: Answers
    person: Person | None


class Supplies(NamedTuple):
    input: Input
    display: Display


def supply(
    patches: Patches,
    options: Options,
    code: OwnCode,
    outside: Outside,
    cues: Cues,
) -> Supplies:
    clock, answers, person = outside
    groups.install(patches)
    saves = Saves(code.folder, options.saves, options.on_save, code.files)
    saves.warn = options.warn
    if options.shipped:
        saves.widen(options.shipped.folders, options.shipped.is_save)
    queue = EventQueue(clock, cues.on_look, cues.next_frame)
    has_window, keeps_picture = options.render == "yes", options.pixels or options.needs_picture
    display = Display(patches, answers, has_window, keeps_picture, cues.next_frame, cues.refuse)
    given = Input(patches, clock, queue, display, answers, person)
    timing.install(patches, clock, queue.post, cues.on_tick)
    chance.install(patches, random.Random(derive(options.seed, "entropy")))
    if pygame.mixer:
        # The files' shims come last, since they wrap those of the mixer.
        Music(patches, clock, queue.post, lambda path: files.read_unnoted(path), has_window)
        Mixer(patches, clock, queue.post)
    limits.install(patches, options.warn)
    files = Files(patches, options.disk, saves, is_script=True, is_in_child=options.is_in_child)
    return Supplies(given, display)
