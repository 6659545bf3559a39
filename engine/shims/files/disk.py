"""A run's disk settings, the kinds of access to a file, and functions that examine a path."""

import contextlib
import enum
import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .windows import IS_WINDOWS, JUNCTION, is_windows_device, without_prefix

_DEVICES = ("/dev/", "/proc/", "/sys/")
_NOT_DEVICES = "/dev/shm/"


class Access(enum.Enum):
    """What a call does to the file at a path."""

    #: It reads only metadata, as `stat` does.
    LOOK = enum.auto()
    READ = enum.auto()
    #: It reads, and may write.
    UPDATE = enum.auto()
    WRITE = enum.auto()
    #: It writes, and drops what the file held.
    OVERWRITE = enum.auto()
    #: It fails if anything is there.
    CREATE = enum.auto()
    #: It removes a file or an empty folder, and may put another there.
    REMOVE = enum.auto()
    #: It moves a file or a whole folder.
    MOVE = enum.auto()
    #: It changes the mode, the owner, the times or the extended attributes.
    ALTER = enum.auto()

    @property
    def is_write(self) -> bool:
        return self not in (Access.LOOK, Access.READ)

    @property
    def is_read(self) -> bool:
        return self in (Access.READ, Access.UPDATE)


class FileUse(NamedTuple):
    path: str
    #: The file's name in a recording.
    name: str
    is_write: bool


@dataclass(frozen=True, slots=True)
class Disk:
    """Where a run's writes go, and the callbacks that report the files that it uses."""

    #: The overlay's folder. A later run can go on from a copy of it. None means the real disk.
    folder: Path | None = None
    #: The folder of the tool's own files, which bypass the overlay.
    spared: Path | None = None
    #: Called with each listing. It may return the names in another order.
    order: Callable[[list[Any]], list[Any]] = list
    #: Called before the game uses a file.
    on_file: Callable[[FileUse], None] = lambda _: None
    #: Called with a recording's name for a save file, when the game has asked for that file.
    on_served: Callable[[str], None] = lambda _: None
    #: Called with that name if the file now differs, and whether it seems to be an asset: one in
    #: the game's folder that the game does not write. It is called again if the game then does.
    on_stale: Callable[[str, bool], None] = lambda *_: None
    on_warning: Callable[[str], None] = lambda _: None


def is_device(path: str) -> bool:
    if IS_WINDOWS:
        return is_windows_device(path)
    return path.startswith(_DEVICES) and not f"{path}/".startswith(_NOT_DEVICES)


def kind_of(path: str) -> int | None:
    """Returns the file type, such as `stat.S_IFDIR`, or None if nothing is there."""
    try:
        found = os.lstat(path)
    except (OSError, ValueError):
        return None
    is_junction = IS_WINDOWS and getattr(found, "st_reparse_tag", 0) == JUNCTION
    return stat.S_IFLNK if is_junction else stat.S_IFMT(found.st_mode)


def path_of(descriptor: int) -> str | None:
    """Returns a file descriptor's path, or None if it is closed or has none."""
    try:
        if os.path.isdir("/proc/self/fd"):
            path = os.readlink(f"/proc/self/fd/{descriptor}")
        else:
            import fcntl

            answer = fcntl.fcntl(descriptor, vars(fcntl)["F_GETPATH"], bytes(1024))
            path = os.fsdecode(answer.partition(b"\0")[0])
    except (OSError, ImportError, KeyError, ValueError):
        return None
    return path if os.path.isabs(path) else None


def real_path(given: str, follows: bool) -> str:
    """Resolves symlinks. `follows` says whether to resolve the last component too."""
    if IS_WINDOWS:  # where resolving also gives a name its case on the disk, and its long form
        given = without_prefix(os.path.abspath(given))
        follows = follows or kind_of(given) != stat.S_IFLNK
    folder, name = os.path.split(given)
    if follows or name in ("", os.curdir, os.pardir):
        return without_prefix(os.path.realpath(given))
    return os.path.join(without_prefix(os.path.realpath(folder)), name)


@contextlib.contextmanager
def errors_naming(given: str | bytes) -> Iterator[None]:
    """Makes an OSError name the game's path, and not the one in the overlay."""
    try:
        yield
    except OSError as error:
        error.filename = given
        raise
