"""What comes back from the game's process, whether a bot or a recording played."""

from dataclasses import dataclass

from .measures import Measures
from .report import Report


@dataclass(frozen=True, slots=True)
class Findings:
    """What the game's process sends back after a bot or a recording has played."""
    report: Report | None = None
    picture: bytes | None = None
    measures: Measures | None = None
    #: Why the bot did not play, if it did not.
    skipped: str | None = None
