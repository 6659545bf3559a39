"""Fills in and checks a run's settings, before any of the game's code is loaded."""

import contextlib
from dataclasses import replace

from ...engine import UsageError, seeds
from ...engine.host import DEFAULT_TIMESTEP
from ...engine.loading import packages
from ...engine.loading.fingerprints import fingerprint
from ...engine.loading.spec import SAMPLE, GameSpec, game_flag
from ...engine.rules import CURRENT, LEGACY
from ...engine.wording import shown_path
from ...statediff.layout import FORMAT
from ..file.recording import read_header
from ..file.records import is_pack
from ..model.command_lines import command_line
from ..model.documents import Header
from ..model.settings import Settings


def prepare(settings: Settings) -> Settings:
    """The settings with the level, seed, hash seed and timestep filled in."""
    if settings.forces_timestep is None:
        settings = replace(settings, forces_timestep=settings.fixed_timestep is not None)
    if settings.playback is None:
        seed = seeds.new_seed() if settings.seed is None else settings.seed
        timestep = settings.timestep or DEFAULT_TIMESTEP
        return replace(settings, seed=seed, timestep=timestep, hash_seed=seeds.hash_seed(seed))
    header, name = read_header(settings.playback), shown_path(settings.playback)
    check_game(settings.game, header, name)
    if not LEGACY <= header.rules <= CURRENT:
        raise UsageError(
            f"{name} was recorded under rules {header.rules}, and this simreplay knows those up to "
            f"{CURRENT}.\nUpgrade simreplay to replay it."
        )
    try:
        for package in header.into:
            packages.check_name(package)
    except UsageError:
        raise UsageError(
            f"{name} was recorded with -into={package!r:.80}, which this simreplay refuses. "
            "Record it again."
        ) from None
    recorded = {"level": header.level, "seed": header.seed, "timestep": header.timestep or "real"}
    for flag, value in recorded.items():
        asked = getattr(settings, flag)
        if asked is not None and asked != value:
            had = f"-{flag}={value}" if value is not None else f"no {flag}"
            raise UsageError(
                f"{name} was recorded with {had}, not -{flag}={asked}.\n"
                f"Leave -{flag} out: playback takes it from the file."
            )
    if settings.arguments not in (None, header.arguments):
        had = command_line(header.arguments) or "none"
        raise UsageError(
            f"{name} was recorded with other arguments ({had}).\n"
            "Leave them out: playback takes them from the file."
        )
    if settings.pixels and not header.pixels:
        raise UsageError(
            f"{name} was recorded without -pixels, so has no pictures. Record it again with it."
        )
    if settings.writes is None and is_pack(settings.playback):  # its input is a stranger's
        settings = replace(settings, writes="scratch")
    return settings_from_header(header, settings)


def settings_from_header(header: Header, settings: Settings) -> Settings:
    hash_seed = seeds.hash_seed(header.seed) if header.hash_seed is None else header.hash_seed
    asked = (*settings.into, *settings.unrecorded_into)
    into = tuple(dict.fromkeys(header.into + asked * settings.converts))
    asked_math = settings.unrecorded_math or settings.math or header.math
    math = asked_math if settings.converts else header.math
    return replace(
        settings,
        game=replace(settings.game, program=header.game_stem if header.is_own_loop else None),
        level=header.level,
        seed=header.seed,
        timestep=header.timestep or "real",
        arguments=header.arguments,
        pixels=header.pixels,
        into=into,
        unrecorded_into=tuple(name for name in asked if name not in into),
        math=math,
        unrecorded_math=None if asked_math == math else asked_math,
        rules=header.rules,
        format=FORMAT if settings.converts else header.format,
        forces_timestep=header.forces_timestep or settings.forces_timestep,
        hash_seed=hash_seed,
    )


def game_fingerprint(game: GameSpec) -> str | None:
    with contextlib.suppress(OSError):
        return fingerprint(game.path.read_bytes()) if game.path else None
    return None


def check_game(game: GameSpec, header: Header, name: str) -> None:
    """The recording never chooses the code to run. It can only refuse the code that was chosen."""
    if header.is_own_loop and not game.loop:
        raise UsageError(
            f"{name} was recorded by a program's own loop. Replay it there with LoopPlayback,\n"
            "or say how to make its state and how to step it: -game=FILE.py:MAKE,STEP."
        )
    if header.is_own_loop:  # whose state may be defined in any of the program's files
        return
    is_same_file = game.stem == header.game_stem or (
        header.game_fingerprint is not None and game_fingerprint(game) == header.game_fingerprint
    )
    if not (is_same_file and game.class_name == header.game_class):
        given = "the sample game" if game.name == SAMPLE else game.name
        flag = game_flag(header.game, header.game_class)
        raise UsageError(
            f"{name} was recorded from {header.game}, not from {given}.\n"
            f"Pass {command_line([flag])} if you trust that code."
        )
