"""The files through which `sim` and its child speak. Both ends are ours, so they use pickle."""

import contextlib
import pickle
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..engine import UsageError
from .abandoned import PREFIX, in_use
from .results import Result

_RESERVED = 4096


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


@dataclass(frozen=True, slots=True)
class Report:
    result: Result | None = None
    #: The game's folder, which tells its own lines in a stack from a library's.
    folder: Path | None = None
    is_final: bool = False
    error: str | None = None

    @property
    def is_over(self) -> bool:
        return self.is_final or self.error is not None


class Scratch:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings, self.pulse, self.stack = (
            folder / "settings",
            folder / "pulse",
            folder / "stack",
        )
        #: Locked by the parent for as long as it lives.
        self.lock = folder / "lock"
        self._report = folder / "report"

    def post(self, report: Report) -> None:
        """Written over the room that `reserve` took, so that a full disk can still be reported."""
        data = pickle.dumps(report)
        with self._report.open("r+b", buffering=0) as file:
            file.write(data)

    def reserve(self) -> None:
        self._report.write_bytes(pickle.dumps(Report()).ljust(_RESERVED, b"\0"))

    def report(self) -> Report:
        try:
            report: Report = pickle.loads(self._report.read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return Report()
        return report
