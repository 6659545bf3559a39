"""What a run depends on besides its input, and how that differs from a recording's."""

import contextlib
import os
import platform
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

from ..engine.loading import OwnCode
from .documents import Header
from .preparation import game_fingerprint
from .recording import Recording
from .results import Result
from .settings import Settings

_LIBRARIES = ("pygame", "pygame-ce", "pymunk", "numpy", "simreplay")
_FILES_NAMED = 6


@cache
def versions() -> dict[str, str]:
    """From the packages' metadata: nothing is imported, and `pymunk.version` has been wrong."""
    from importlib import metadata

    found = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def hash_seed() -> int | None:
    """This process's, if it was fixed."""
    text = os.environ.get("PYTHONHASHSEED", "")
    return int(text) if text.isdecimal() and not sys.flags.ignore_environment else None


def git_commit(folder: Path) -> str | None:
    if "site-packages" in folder.parts or not any(
        (f / ".git").exists() for f in (folder, *folder.parents)
    ):
        return None
    command = ["git", "-C", str(folder), "rev-parse", "--verify", "--quiet", "HEAD"]
    try:
        ran = subprocess.run(command, capture_output=True, text=True, timeout=5, check=False)
    except (OSError, subprocess.SubprocessError):
        return None
    return ran.stdout.strip() or None


def header(settings: Settings, run: Result, ignore: tuple[str, ...], code: OwnCode) -> Header:
    game = settings.game
    return Header(
        game=game.name,
        game_class=game.class_name,
        game_stem=game.stem,
        game_fingerprint=game_fingerprint(game),
        level=run.level,
        seed=settings.seed or 0,
        timestep=settings.fixed_timestep,
        hash_seed=run.hash_seed,
        drawn=run.drawn,
        ignore=ignore,
        code=dict(code.files),
        build=git_commit(code.folder),
        versions=versions(),
        platform=f"{platform.system()} {platform.machine()}",
        arguments=settings.arguments or (),
        pixels=settings.pixels,
        created=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    )


def changes(recording: Recording, now: Header, code: dict[str, str]) -> tuple[str, ...]:
    """Only files that this run has loaded are looked at: a recording chooses no path to read."""
    recorded, recorded_code, found = recording.header, recording.code, []
    edited = sorted(name for name in code if recorded_code.get(name, code[name]) != code[name])
    if edited:
        more = f" and {len(edited) - _FILES_NAMED} more" * (len(edited) > _FILES_NAMED)
        found.append(f"the game's files: {', '.join(edited[:_FILES_NAMED])}{more}")
    if recorded.build and now.build and recorded.build != now.build:
        found.append(f"the git commit: {recorded.build[:12]} then, {now.build[:12]} now")
    for name in now.versions | recorded.versions:
        was, is_now = recorded.versions.get(name, "none"), now.versions.get(name, "none")
        if was != is_now:
            found.append(f"{name}: {was} then, {is_now} now")
    if recorded.platform != now.platform:
        found.append(f"the platform: {recorded.platform} then, {now.platform} now")
    if recorded.hash_seed is None or recorded.hash_seed != now.hash_seed:
        found.append("the hash seed, and so the order of sets: only sim's own process can set it")
    return tuple(found)
