"""What comes back from the game's process, whether a bot or a recording played."""

from dataclasses import dataclass
from pathlib import Path

from ...engine import UsageError
from ...playback.rig import Sheltered
from ..handover import collect, leave
from .measures import Measures
from .report import Report


@dataclass(frozen=True, slots=True)
class Findings:
    report: Report | None = None
    picture: bytes | None = None
    measures: Measures | None = None
    #: The kind of error that ended the run, which would be lost on the way between processes.
    refusal: type[UsageError] | None = None
    #: Why the bot did not play.
    skipped: str | None = None


@dataclass(frozen=True, kw_only=True)
class ReportingRig(Sheltered):
    folder: Path

    def post(self, found: Findings) -> None:
        leave(self.folder / "findings", found)

    def findings(self) -> Findings:
        return collect(self.folder / "findings", Findings())
