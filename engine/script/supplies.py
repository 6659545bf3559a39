"""Puts in place all that a script is given: input, display, time, chance, sound and files."""

import contextlib
import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, NoReturn

import pygame

from ..host import Options
from ..loading import OwnCode
from ..seeds import derive
from ..stand_ins import chance
from ..stand_ins.files import Files
from ..stand_ins.overlay import Disk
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
    disk = options.disk or Disk(_overlay_folder(options, patches.stack))
    saves = Saves(code.folder, options.saves, options.on_save, code.files)
    if options.shipped:
        saves.widen(options.shipped.folders, options.shipped.is_save)
    queue = EventQueue(clock, cues.on_look, cues.next_frame)
    has_window, keeps_picture = options.render == "yes", options.pixels or options.needs_picture
    display = Display(patches, answers, has_window, keeps_picture, cues.next_frame, cues.refuse)
    given = Input(patches, clock, queue, display, answers, person)
    timing.install(patches, clock, queue.post, cues.on_tick)
    chance.install(patches, random.Random(derive(options.seed, "entropy")))
    if pygame.mixer:
        Music(patches, clock, queue.post, is_heard=has_window)
        Mixer(patches, clock, queue.post)
    limits.install(patches, options.warn)
    # A child process ends with the run. Until it does, the script's threads stay off the disk.
    with patches.outlasting_the_run() if options.scratch else contextlib.nullcontext():
        # Sorted, since the order on disk differs between machines.
        Files(patches, disk, saves, sorts_listings=True)
    return Supplies(given, display)


def _overlay_folder(options: Options, stack: contextlib.ExitStack) -> Path | None:
    if options.is_persons:
        return None
    if options.scratch:
        return (options.scratch / "overlay").resolve()
    folder = tempfile.TemporaryDirectory(prefix="simreplay-", ignore_cleanup_errors=True)
    return Path(stack.enter_context(folder)).resolve()
