"""What can be told of a recording with no game at hand."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from ..engine.crash import Crash
from ..statediff.difference import Uncompared
from ..statediff.errors import SnapshotError
from ..statediff.survey import Survey
from .documents import Ending, Header
from .recording import Recording, damaged
from .values import Values


@dataclass(frozen=True, slots=True)
class Info:
    recording: str
    format: int
    header: Header
    frames: int
    seconds: float
    hash: str
    size: int
    #: On the last frame.
    fields: int
    #: None if the file has no end record.
    ending: Ending | None
    crash: Crash | None
    #: How many of each type were sent.
    messages: dict[str, int]
    uncompared: tuple[Uncompared, ...]
    warnings: tuple[str, ...]


def read_info(path: Path) -> Info:
    with contextlib.closing(Recording(path)) as recording:
        try:
            fields = Survey(Values(recording)[recording.frames].data).count_fields()
        except SnapshotError as error:
            raise damaged(recording.file.name, error) from None
        return Info(
            recording=recording.file.name,
            format=recording.file.version,
            header=recording.header,
            frames=recording.frames,
            seconds=round(recording.seconds, 6),
            hash=f"{recording.hash:016x}",
            size=recording.file.size,
            fields=fields,
            ending=recording.ending,
            crash=recording.crash,
            messages=dict(recording.messages.most_common()),
            uncompared=tuple(recording.uncompared.values()),
            warnings=tuple(recording.warnings),
        )
