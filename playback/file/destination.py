"""Puts a recording, a pack or a video at its path, without harming the file that was there."""

import contextlib
import errno
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, TypeGuard

from ...engine import UsageError
from ...engine.wording import shown_path
from ..model.documents import End, Ending, dump
from ..model.paths import SUFFIX, crashed_path, previous_path
from .format import HEAD, MAGIC, Kind, pack_record
from .system import sync_entries, sync_file, try_lock

#: How well a recording ended. A kill by SIGTERM is an interruption, and any other end counts 0.
_GRADES: dict[Ending, int] = {"frames": 2, "done": 2, "closed": 2, "interrupted": 1}
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SHARING_VIOLATION = 32  # Windows renames no file that is open


def is_full(error: BaseException) -> TypeGuard[OSError]:
    return isinstance(error, OSError) and error.errno in _FULL


def write_error(path: Path, error: OSError, kept: str = "", flag: str = "-record") -> UsageError:
    if is_full(error):
        cause, cure = (
            f"the disk is full ({error.strerror})",
            f"Free some space, or give {flag} a path on another disk.",
        )
    elif getattr(error, "winerror", None) == _SHARING_VIOLATION:
        cause, cure = "another program has it open", f"Close that, or give {flag} another path."
    elif error.errno in (errno.EEXIST, errno.ENOTDIR):
        cause, cure = "a part of that path is a file, not a folder", f"Give {flag} another path."
    else:
        cause, cure = str(error.strerror), f"Give {flag} a path in a folder that you can write to."
    return UsageError(f"Cannot write {shown_path(path)}: {cause}.{kept}\n{cure}")


def _is_device(path: Path) -> bool:
    """A device, such as /dev/null, is written to and never replaced."""
    return path.is_char_device()


def _beside(path: Path, suffix: str) -> Path:
    path = path.resolve()
    return path.with_name(f".{path.name}.{suffix}")


@contextlib.contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Checks that the path can be written, and locks it against other runs."""
    try:
        descriptor = None if _is_device(path) else _claim(path)
    except OSError as error:
        raise write_error(path, error) from None
    try:
        yield
    finally:
        if descriptor is not None:
            _release(_beside(path, "lock"), descriptor)


def _claim(path: Path) -> int:
    _check_replaceable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = _beside(path, "lock")
    while True:
        descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)
        if not try_lock(descriptor):
            os.close(descriptor)
            raise UsageError(
                f"Another run is writing {shown_path(path)}.\n"
                "Wait for it to end, or give -record another name."
            )
        # The last holder may have removed this file between our opening it and locking it.
        with contextlib.suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), lock.stat()):
                return descriptor
        os.close(descriptor)


def _release(lock: Path, descriptor: int) -> None:
    try:
        lock.unlink(missing_ok=True)
    except OSError:  # Windows removes no file that is open
        os.close(descriptor)
        with contextlib.suppress(OSError):
            lock.unlink()
    else:
        os.close(descriptor)


@contextlib.contextmanager
def claimed_folder(lock: Path, outputs: Iterable[str], run: str) -> Iterator[BinaryIO]:
    """Locks the folder of -out by this file in it, and yields that, open to read and append.

    A folder that has one of `outputs` and not the file is the user's own, and is refused.
    `run` is the word for what writes there.
    """
    folder, name = lock.parent, shown_path(lock.parent)
    try:
        theirs = [each for each in outputs if (folder / each).exists()]
        if theirs and not lock.exists():
            raise UsageError(
                f"{name} holds {theirs[0]}, which no {run} made. Give -out another folder."
            )
        folder.mkdir(parents=True, exist_ok=True)
        file = lock.open("a+b", buffering=0)
    except OSError as error:
        raise write_error(folder, error, flag="-out") from None
    with file:
        file.seek(0)  # Windows locks from the file's position
        if not try_lock(file.fileno()):
            raise UsageError(
                f"Another {run} is writing {name}. Wait for it to end, or give -out another folder."
            )
        yield file


def _check_replaceable(path: Path) -> None:
    if path.suffix.lower() == ".zip":
        raise UsageError("A recording is no zip file. Give -record a name, and then run sim pack.")
    if not path.exists():
        return
    if not path.is_file():
        raise UsageError(f"{shown_path(path)} is not a file. Give -record a file's name.")
    with path.open("rb") as file:
        if path.suffix != SUFFIX and not MAGIC.startswith(file.read(len(MAGIC))):
            raise UsageError(
                f"{shown_path(path)} exists and is not a recording. Give -record another name."
            )


def check_apart(source: Path | None, path: Path) -> None:
    """Writing `path` also replaces its previous version, and neither may be the source."""
    for replaced in (path, previous_path(path.resolve()), crashed_path(path.resolve())):
        if source and replaced.exists() and replaced.samefile(source):
            raise UsageError(
                f"Writing {shown_path(path)} would replace {shown_path(source)}, which is played. "
                "Give -record another name."
            )


def _grade(path: Path) -> int:
    """Returns how cleanly a recording ended, by its last record. 0 means that it has no end."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        for ending, grade in _GRADES.items():
            payload = dump(End(ending))
            start = file.seek(max(0, size - HEAD.size - len(payload)))
            if file.read() == pack_record(Kind.END, payload, start):
                return grade
    return 0


def _place_for_earlier(path: Path) -> Path:
    previous = previous_path(path)
    return crashed_path(path) if _grade(path) < _grade(previous) else previous


def last_clean(path: Path) -> str | None:
    """Where the last recording of this name that ended cleanly is kept, as it is to be shown."""
    previous = previous_path(path.resolve())
    return shown_path(previous) if _grade(previous) else None


def copy(source: Path, path: Path) -> None:
    """Puts a finished recording in a place that is claimed."""
    try:
        put(source.read_bytes(), path)
    except OSError as error:
        raise write_error(path, error) from None


def put(recording: bytes, path: Path) -> None:
    try:
        create(path, recording, keeps_previous=True).close()
    except OSError as error:
        raise write_error(path, error) from None


def create(path: Path, beginning: bytes, keeps_previous: bool, sync: bool = False) -> BinaryIO:
    """Puts a file that starts with these bytes in place, and opens it for appending.

    They are written beside it first, so that a full disk costs no recording.
    """
    if _is_device(path):
        with path.open("wb") as device:
            device.write(beginning)
        return path.open("ab", buffering=0)
    draft, target = _beside(path, "new"), path.resolve()
    try:
        with draft.open("wb") as file:
            file.write(beginning)
            if sync:  # before the rename, or a power loss could leave an empty file of that name
                file.flush()
                sync_file(file.fileno())
        if keeps_previous and target.exists():
            target.replace(_place_for_earlier(target))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    if sync:
        sync_entries(target)
    return target.open("ab", buffering=0)


@contextlib.contextmanager
def exported(source: Path | None, path: Path) -> Iterator[Path]:
    """Yields a temporary file to write, which then replaces `path`."""
    draft = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    try:
        if path.is_dir():
            raise UsageError(f"{shown_path(path)} is a folder. Give -out a file's name.")
        if source and path.exists() and path.samefile(source):
            raise UsageError(
                f"-out would replace {shown_path(source)}, which is read. Give it another name."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        yield draft
        draft.replace(path)
    except OSError as error:
        raise write_error(path, error, flag="-out") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def export(data: bytes, path: Path) -> str:
    """Returns the path as it is to be shown."""
    with exported(None, path) as draft:
        draft.write_bytes(data)
    return shown_path(path)
