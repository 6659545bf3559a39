"""Makes temporary folders, and removes those that killed processes have left.

The game's process cannot do it: on Linux it is killed along with its parent.
"""

import contextlib
import os
import platform
import shutil
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ...engine import UsageError
from .system import try_lock

PREFIX = "simreplay-"
#: Locked for as long as the folder's maker lives. A folder without it is not ours to remove.
_MARK = ".simreplay-in-use"


def _signature() -> bytes:
    """Names this machine, since another that shares the folder may not see our locks."""
    # On Windows `platform` would start a program, or ask WMI.
    name = os.environ.get("COMPUTERNAME") if os.name == "nt" else platform.node()
    return f"locked on {name!a}".encode()


@contextlib.contextmanager
def in_use(folder: Path) -> Iterator[None]:
    """Marks a new folder as ours, and removes the abandoned ones beside it."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # a folder with no mark is just never swept
            _sweep(folder.parent, folder.stat().st_uid)
            mark = stack.enter_context((folder / _MARK).open("wb", buffering=0))
            # Signed only once it is locked, or a sweep in between would take it for abandoned.
            if try_lock(mark.fileno()):
                mark.write(_signature())
        yield


@cache
def _sweep(parent: Path, user: int) -> None:
    """Runs once in a process, since the temporary folder may be large."""
    for folder in parent.glob(f"{PREFIX}*"):
        with contextlib.suppress(OSError):
            if folder.lstat().st_uid == user and _is_abandoned(folder):
                shutil.rmtree(folder, ignore_errors=True)  # which follows no link


def _is_abandoned(folder: Path) -> bool:
    with (folder / _MARK).open("r+b", buffering=0) as mark:
        is_signed = mark.read() == _signature()
        mark.seek(0)  # Windows locks the byte that the file is at
        return is_signed and try_lock(mark.fileno())


def no_room(error: OSError) -> UsageError:
    return UsageError(
        f"Cannot write to the temporary folder: {error.strerror}.\n"
        "Free some disk space, or set TMPDIR to another folder."
    )


@contextlib.contextmanager
def temporary_folder(within: Path | None = None) -> Iterator[Path]:
    try:
        made = tempfile.TemporaryDirectory(None, PREFIX, within, ignore_cleanup_errors=True)
    except OSError as error:
        raise no_room(error) from None
    folder = Path(made.name).resolve()
    with made, contextlib.nullcontext() if within else in_use(folder):
        yield folder
