"""What a run depends on besides its input, and how that differs from a recording's."""

import contextlib
import os
import platform
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

from ...engine.host import Host
from ...engine.input.variables import UNSET, VariableRead, fingerprints_match
from ...engine.loading.fingerprints import fingerprint
from ...engine.loading.own_code import OwnCode
from ...engine.maths import portable
from ...engine.shims.variables import VariableWatch
from ...engine.tool_work import shims
from ...engine.wording import some
from ..file.recording import Recording
from ..model import manifest
from ..model.documents import Header
from ..model.mappings import mismatches
from ..model.settings import Settings
from . import installed
from .computer import TITLES, this_computer, unlike_computer
from .maths import math_fingerprints, unlike_maths
from .preparation import game_fingerprint

_LIBRARIES = ("pygame", "pygame-ce", "pymunk", "numpy", "simreplay")
_FILES_NAMED = 6
_HASH_SEED = "the hash seed, and so the order of sets: run sim, with no -in-process, to set it"
_FREE_HASH_SEED = "the hash seed, and so the order of sets: the recording's was not fixed"
COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@cache
def versions() -> dict[str, str]:
    """Reads the packages' metadata: nothing is imported, and `pymunk.version` has been wrong."""
    found = {"python": platform.python_version(), **manifest.read().versions}
    return found | {name: version for name in _LIBRARIES if (version := installed.version(name))}


def loaded_libraries(code: OwnCode) -> set[str]:
    """Those of the header's that the game may use. pygame imports numpy, and so do we."""
    found: set[str] = {name for name in ("pygame", "pymunk") if name in sys.modules}
    others = {*code.libraries} - {"pygame", "pymunk", "simreplay"}
    if "numpy" in sys.modules and (others or code.names_any("numpy", "surfarray", "sndarray")):
        found.add("numpy")
    return found | ({"pygame-ce"} if "pygame" in found else set())


def library_versions(code: OwnCode) -> dict[str, str]:
    """The versions of the further libraries that the game has imported."""
    names = (name for name in code.libraries if name in sys.modules and name not in _LIBRARIES)
    return {name: version for name in names if (version := _version(sys.modules[name]))}


@cache
def _version(module: ModuleType) -> str | None:
    """Falls back on the module itself, where no package has its name."""
    if version := installed.version(module.__name__):
        return version
    if isinstance(stated := vars(module).get("__version__"), str):
        return stated
    with contextlib.suppress(OSError, KeyError, TypeError):
        return f"file {fingerprint(Path(vars(module)['__file__']).read_bytes())}"
    return None


def hash_seed() -> int | None:
    """This process's hash seed, or None if it is random."""
    if not sys.flags.hash_randomization:
        return 0
    text = os.environ.get("PYTHONHASHSEED", "")
    return int(text) if text.isdecimal() and not sys.flags.ignore_environment else None


def this_platform() -> str:
    if sys.platform == "win32":  # where `platform` would start a program, or ask WMI
        return f"Windows {os.environ.get('PROCESSOR_ARCHITECTURE', '')}"
    return f"{platform.system()} {platform.machine()}"


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def git_commit(folder: Path) -> str | None:
    found = (git for parent in (folder, *folder.parents) if (git := parent / ".git").exists())
    if "site-packages" in folder.parts or not (nearest := next(found, None)):
        return None
    return _plain_head(nearest) or _ask_git(folder)


def _plain_head(git: Path) -> str | None:
    """Saves starting git in the usual case: no worktree, submodule or packed branch."""
    with contextlib.suppress(OSError, ValueError), shims(on=False):
        head = (git / "HEAD").read_text("utf-8").strip()
        if head.startswith("ref: refs/heads/"):
            head = (git / head.removeprefix("ref: ")).read_text("utf-8").strip()
        if COMMIT_ID.fullmatch(head) and "GIT_DIR" not in os.environ:
            return head
    return None


def _ask_git(folder: Path) -> str | None:
    command = ["git", "-C", str(folder), "rev-parse", "--verify", "--quiet", "HEAD"]
    try:
        ran = subprocess.run(command, capture_output=True, text=True, timeout=5, check=False)
    except (OSError, subprocess.SubprocessError):
        return None
    return ran.stdout.strip() or None


def header(
    settings: Settings, host: Host, hash_seed: int | None, ignore: tuple[str, ...]
) -> Header:
    game, code = settings.game, host.code
    return Header(
        game=game.name,
        game_class=game.class_name,
        game_stem=game.stem,
        game_fingerprint=game_fingerprint(game),
        level=host.level,
        seed=settings.seed or 0,
        timestep=settings.fixed_timestep,
        hash_seed=hash_seed,
        drawn=host.is_drawn,
        ignore=ignore,
        into=settings.into,
        code=dict(code.files),
        logic=dict(code.logic),
        build=settings.build or git_commit(code.folder),
        versions=versions(),
        platform=this_platform(),
        arguments=settings.arguments or (),
        pixels=settings.pixels,
        slim=settings.slim,
        rules=settings.rules,
        format=settings.format,
        forces_timestep=bool(settings.forces_timestep),
        math=settings.math or "native",
        math_fingerprints=math_fingerprints() if settings.record else {},
        created=now(),
        computer=this_computer(code, only_cores=game.abilities.has_game_time)
        if settings.record
        else {},
    )


@dataclass(frozen=True, slots=True)
class Changes:
    """What has changed since a recording was made."""

    #: The game's source files, and the other files that it reads.
    code: tuple[str, ...] = ()
    data: tuple[str, ...] = ()
    #: Source files in which only comments or layout changed.
    layout: tuple[str, ...] = ()
    #: Each of these says what was then, and what is now.
    commit: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    platform: tuple[str, ...] = ()
    computer: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    #: The lines that read those variables. The latest is first.
    variable_reads: tuple[VariableRead, ...] = ()
    #: The maths functions whose results are not the recording's, and whether it has portable ones.
    maths: tuple[str, ...] = ()
    is_portable: bool = False
    is_hash_seed_other: bool = False
    was_hash_seed_free: bool = False

    @property
    def can_alter_play(self) -> bool:
        return bool(self.code or self.data or self.libraries or self.foreign)

    @property
    def foreign(self) -> tuple[str, ...]:
        """The changes under which no match is promised. simreplay's own version is not one."""
        found = tuple(change for change in self.libraries if not change.startswith("simreplay:"))
        return found if self.is_portable else found + self.platform + self._maths_sentences()

    def machine(self, is_edited: bool) -> tuple[str, ...]:
        """What `sim explain` may blame. With portable maths, the platform only as a last resort."""
        return self.libraries + self.platform * (not (self.is_portable and is_edited))

    def _maths_sentences(self) -> tuple[str, ...]:
        return (f"the last bit of {some(self.maths, _FILES_NAMED)}",) * bool(self.maths)

    def sentences(self) -> tuple[str, ...]:
        files = sorted(self.code + self.data + self.layout)
        edited = [f"the game's files: {some(files, _FILES_NAMED)}"] * bool(files)
        seed = _FREE_HASH_SEED if self.was_hash_seed_free else _HASH_SEED
        machine = *self.libraries, *self.platform, *self._maths_sentences()
        machine += self.computer + self.variables
        return (*edited, *self.commit, *machine, *[seed] * self.is_hash_seed_other)


def changes(
    recording: Recording,
    code: OwnCode,
    build: str | None = None,
    with_maths: bool = True,
    variables: VariableWatch | None = None,
    unstored: tuple[str, ...] = (),
) -> Changes:
    """Only files that this run has loaded are looked at: a recording chooses no path to read."""
    recorded, edited = recording.header, sorted(mismatches(code.files, recording.code))
    alike = {name for name, logic in code.logic.items() if recording.logic.get(name) == logic}
    commit = []
    if recorded.build and COMMIT_ID.fullmatch(recorded.build) and build and recorded.build != build:
        commit.append(f"the git commit: {recorded.build[:12]} then, {build[:12]} now")
    loaded = loaded_libraries(code)
    is_portable = portable.current() == "portable"  # which the game itself may have asked for
    pairs = {
        name: (recorded.versions.get(name, "none"), versions().get(name, "none"))
        for name in versions() | recorded.versions
        if name in (*loaded, "simreplay") or name not in _LIBRARIES
    }
    if is_portable and len({version.rpartition(".")[0] for version in pairs["python"]}) == 1:
        del pairs["python"]  # two systems seldom have the same patch release
    for name, version in library_versions(code).items():
        pairs[name] = recording.libraries.get(name, version), version
    computer = unlike_computer(recorded.computer, code)
    unlike = unlike_variables(recording.variables, variables.fingerprints if variables else {})
    reads = variables.reads if variables else []
    return Changes(
        code=tuple(name for name in edited if name in code.sources and name not in alike),
        layout=tuple(name for name in edited if name in alike),
        data=(*(name for name in edited if name not in code.sources), *unstored),
        commit=tuple(commit),
        libraries=_then_and_now(pairs),
        platform=_then_and_now({"the platform": (recorded.platform, this_platform())}),
        computer=_then_and_now({TITLES[fact]: pair for fact, pair in computer.items()}),
        variables=_then_and_now({variable_title(name): pair for name, pair in unlike.items()}),
        variable_reads=tuple(read for read in reads if read.name in unlike),
        maths=unlike_maths(recording, code, loaded) if with_maths else (),
        is_portable=is_portable,
        is_hash_seed_other=recorded.hash_seed is None or recorded.hash_seed != hash_seed(),
        was_hash_seed_free=recorded.hash_seed is None,
    )


def unlike_variables(first: dict[str, str], second: dict[str, str]) -> dict[str, tuple[str, str]]:
    """Takes two runs' fingerprints, and says how each variable that both read differs."""
    found = {}
    for name, other in [*second.items()]:
        if not fingerprints_match(one := first.get(name, other), other):
            was, now = ("not set" if mark == UNSET else "set" for mark in (one, other))
            found[name] = ("one value", "another") if was == now else (was, now)
    return found


def variable_title(name: str) -> str:
    return f"the environment variable {name}"


def _then_and_now(pairs: dict[str, tuple[str, str]]) -> tuple[str, ...]:
    return tuple(f"{name}: {a} then, {b} now" for name, (a, b) in pairs.items() if a != b)
