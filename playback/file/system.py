"""File locks, which the system releases when their holder dies, and syncing to the disk."""

import errno
import os
import sys
from pathlib import Path

if sys.platform == "win32":
    import msvcrt

    def try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

else:

    def try_lock(descriptor: int) -> bool:
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


#: What a file system answers if it syncs no folders.
_NOTHING_TO_SYNC = (errno.EINVAL, errno.ENOTSUP)


def sync_file(descriptor: int) -> None:
    getattr(os, "fdatasync", os.fsync)(descriptor)


def sync_entries(path: Path) -> None:
    """Syncs the name of a file, and of each folder above it, since any of those may be new too."""
    for folder in path.parents:
        try:
            descriptor = os.open(folder, os.O_RDONLY)
        except PermissionError:  # Windows opens no folder, and has no other way to sync one
            continue
        try:
            os.fsync(descriptor)
        except OSError as error:
            if folder == path.parent and error.errno not in _NOTHING_TO_SYNC:
                raise
        finally:
            os.close(descriptor)
