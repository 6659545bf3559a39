"""The files through which `sim` and its child speak. Both ends are ours, so they use pickle."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...engine import UsageError
from ...engine.crash import Owns
from ..model.results import Result
from ..run.outcome import RunFacts

_RESERVED = 4096


def store(path: Path, value: object) -> None:
    path.write_bytes(pickle.dumps(value))


def load(path: Path) -> Any:
    """None if the process died before it had stored a whole value."""
    try:
        return pickle.loads(path.read_bytes())
    except (OSError, EOFError, pickle.UnpicklingError):
        return None


@dataclass(frozen=True, slots=True)
class ChildReport:
    """What the child last sent: the facts so far, and at the end the result or an error."""

    facts: RunFacts | None = None
    #: Tells the game's own lines in a stack from a library's.
    is_own: Owns | None = None
    result: Result | None = None
    error: UsageError | None = None

    @property
    def is_over(self) -> bool:
        return self.result is not None or self.error is not None


class Mailbox:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        #: The settings and the driver, and the driver's answer.
        self.request, self.answer = folder / "request", folder / "answer"
        self.heartbeat, self.stack = folder / "heartbeat", folder / "stack"
        #: Locked by the parent for as long as it lives.
        self.lock = folder / "lock"
        self._report = folder / "report"

    def post(self, report: ChildReport) -> None:
        """Overwrites the room that `reserve` took, so that a full disk can still be reported."""
        data = pickle.dumps(report)
        with self._report.open("r+b", buffering=0) as file:
            file.write(data)

    def reserve(self) -> None:
        self._report.write_bytes(pickle.dumps(ChildReport()).ljust(_RESERVED, b"\0"))

    def report(self) -> ChildReport:
        return load(self._report) or ChildReport()
