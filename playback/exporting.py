"""Writes a file that is made of a recording, such as a pack or a video: whole, or not at all."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from ..engine import UsageError
from ..engine.paths import shown_path
from .destination import write_error


@contextlib.contextmanager
def exported(source: Path | None, path: Path) -> Iterator[Path]:
    """Gives a draft to write, which then takes the place of `path`."""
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
    """Gives the path as it is to be shown."""
    with exported(None, path) as draft:
        draft.write_bytes(data)
    return shown_path(path)
