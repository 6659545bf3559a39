"""`sim info`: what a recording holds, read without the game."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from ...engine import UsageError
from ...engine.crash import Crash
from ...statediff.compare.survey import SnapshotSurvey
from ...statediff.difference import Uncompared
from ...statediff.errors import SnapshotError
from ..file.destination import last_clean
from ..file.exchanges import Traffic, traffic
from ..file.frames import TimedMessage, timed_messages
from ..file.recording import Recording, damaged
from ..file.values import Values
from ..model.documents import Ending, Header


@dataclass(frozen=True, slots=True)
class Info:
    recording: str
    format: int
    header: Header
    frames: int
    seconds: float
    hash: str
    size: int
    #: How many the last frame has. None for a slim recording.
    fields: int | None
    #: How many of them have each name, if that was asked for.
    field_names: dict[str, int] | None
    code: dict[str, str]
    #: The size of each save file, or None for one that was not there.
    saves: dict[str, int | None]
    #: What passed between the game and each address or program.
    traffic: tuple[Traffic, ...]
    #: None if the file has no end record.
    ending: Ending | None
    crash: Crash | None
    #: If this did not end cleanly, where the last one of its name that did is kept.
    last_clean: str | None
    #: How many of each type were sent.
    messages: dict[str, int]
    #: Each message with its time, if that was asked for.
    trace: tuple[TimedMessage, ...] | None
    uncompared: tuple[Uncompared, ...]
    warnings: tuple[str, ...]


def read_info(path: Path, with_fields: bool = False, with_trace: bool = False) -> Info:
    with contextlib.closing(Recording(path)) as recording:
        if with_fields and recording.header.slim:
            raise UsageError(
                f"{recording.file.name} is slim, and holds no fields to list.\n"
                "Leave -fields out, or record the game without -slim."
            )
        try:
            # A script that has ended has no running functions left, and so less state than it had.
            frame = max(0, recording.frames - (recording.ending == "done"))
            survey = (
                None if recording.header.slim else SnapshotSurvey(Values(recording)[frame].data)
            )
        except SnapshotError as error:
            raise damaged(recording.file.name, error) from None
        return Info(
            recording=recording.file.name,
            format=recording.file.version,
            header=recording.header,
            frames=recording.frames,
            seconds=round(recording.seconds, 6),
            hash=f"{recording.hash:016x}",
            size=path.stat().st_size,
            fields=survey.count_fields() if survey else None,
            field_names=survey.field_names() if survey and with_fields else None,
            code=recording.code,
            saves={
                name: None if data is None else len(data) for name, data in recording.saves.items()
            },
            traffic=traffic(recording.exchanges),
            ending=recording.ending,
            crash=recording.crash,
            last_clean=last_clean(path) if recording.crash or not recording.ending else None,
            messages=dict(recording.messages.most_common()),
            trace=tuple(timed_messages(recording)) if with_trace else None,
            uncompared=tuple(recording.uncompared.values()),
            warnings=tuple(recording.warnings),
        )
