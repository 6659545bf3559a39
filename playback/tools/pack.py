"""`sim pack`: a slim copy of a recording and a report to paste, in one small zip file."""

import contextlib
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ...engine import UsageError
from ...engine.crash import Crash
from ...engine.input.inputs import Controls
from ...engine.input.variables import shortened
from ...engine.wording import shown_path, some
from ..file.destination import exported
from ..file.exchanges import described, exchange_payload, read_exchange, traffic
from ..file.format import MAGIC, MAX_UNPACKED, PREAMBLE, SKETCH_ROOM, Kind, pack_record
from ..file.input_changes import InputChanges, with_texts
from ..file.recording import Recording
from ..file.redaction import redacted, redacted_exchange, redacted_message, redacted_save
from ..file.slim.sketch import Sketcher, thinned
from ..file.values import Values
from ..file.writer import messages_payload, save_payload
from ..model.documents import End, Header, Note, dump
from ..model.results import Progress
from .report import report

#: The largest attachment that issue trackers take, in bytes.
LARGEST = 25_000_000

_FRAME_COST = 32  # bytes that a frame takes in the zip file with no sketch, and little input
_MOST_NAMED = 5
_MARGIN = 0.98
_TELL_EVERY = 256  # frames
#: Besides inputs, states and exchanges. Late input goes into its frame's input.
_REWRITTEN = {Kind.NOTE, Kind.SAVE, Kind.MESSAGES, Kind.LAG, Kind.LATE, Kind.CRASH, Kind.END}
_FILE = re.compile(r'(?<=File ")[^"\n]+(?=")')
_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")


@dataclass(frozen=True, slots=True)
class PackResult:
    pack: str
    game: str
    frames: int
    size: int
    #: The save files that the pack holds.
    saves: tuple[str, ...]
    #: The text of report.md.
    report: str
    warnings: tuple[str, ...] = ()


def pack(
    source: Path,
    out: Path,
    progress: Progress = lambda *_: None,
    is_live: bool = False,
    afterword: tuple[str, str] | None = None,
) -> PackResult:
    """`is_live` if the run is still going, and is between two frames.

    `afterword` is a sentence and a traceback about a crash that came after the recording ended.
    """
    if out.suffix.lower() != ".zip":
        raise UsageError(f"A pack is a zip file. Give -out a name such as {out.stem or 'bug'}.zip.")
    with contextlib.closing(Recording(source)) as recording, exported(source, out) as draft:
        recording.ending = "interrupted" if is_live else recording.ending
        copy = _Redacted(recording)
        recording.warnings += [w for w in copy.warnings if w not in recording.warnings]
        text = report(recording, copy.header, copy.crash, out.name, is_live, afterword)
        text = redacted(text, "~")
        frames = recording.frames + 1
        room = max(0, min(SKETCH_ROOM, int(_MARGIN * LARGEST) // frames - _FRAME_COST))
        size = _write(draft, copy.records(room, progress), text, copy.header.format)
        if size > LARGEST and room:
            room = max(0, room - (size - int(_MARGIN * LARGEST)) // frames - 1)
            size = _write(draft, copy.records(room, progress), text, copy.header.format)
        warnings = [*copy.warnings]
        if private := [each for each in traffic(recording.exchanges) if each.is_private]:
            listed = some([described(replace(x, is_private=False)) for x in private], _MOST_NAMED)
            warnings.append(
                f"It holds private records ({listed}). What was sent is only a fingerprint, but "
                "what came in is whole, and may hold a password or a token."
            )
        if room < SKETCH_ROOM:
            warnings.append(
                "To fit in 25 MB, less of each frame was kept. Playback still names the first "
                "frame that differs, and fewer of its fields."
            )
        if size > LARGEST:
            warnings.append("It is over 25 MB, which many trackers refuse. Try sim shrink first.")
        saves = tuple(name for name, data in copy.saves.items() if data is not None)
    return PackResult(
        shown_path(out), copy.header.game, recording.frames, size, saves, text, tuple(warnings)
    )


def _write(path: Path, records: Iterator[tuple[int, bytes]], text: str, format: int) -> int:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("report.md", text.encode(errors="backslashreplace"))
        entry = archive.infolist()[0]
        member = zipfile.ZipInfo("recording.simrec", entry.date_time)
        entry.external_attr = member.external_attr = 0o644 << 16
        member.compress_type = zipfile.ZIP_DEFLATED
        with archive.open(member, "w") as file:
            offset = file.write(PREAMBLE.pack(MAGIC, format))
            for kind, payload in records:
                offset += file.write(pack_record(kind, payload, offset))
                if offset > MAX_UNPACKED:
                    raise UsageError(
                        f"The recording is too long to pack: over {MAX_UNPACKED >> 20} MiB when "
                        "slim. Try sim shrink first."
                    )
    return path.stat().st_size


class _Redacted:
    """A recording with no home folder's path in it."""

    def __init__(self, recording: Recording) -> None:
        self._recording, self.warnings = recording, list[str]()
        self.header = _header(recording)
        self.crash = recording.crash and self._crash(recording.crash)
        self.saves = {
            redacted(name, "~"): data and self._save(name, data)
            for name, data in recording.saves.items()
        }

    def _save(self, name: str, contents: bytes) -> bytes:
        copy = redacted_save(contents)
        if copy is None:
            self.warnings.append(
                f"The save file {name} holds a home folder's path, which could not be taken out "
                "since the file is not text."
            )
        return copy or contents

    def _crash(self, crash: Crash) -> Crash:
        return replace(
            crash,
            message=redacted(crash.message, "~"),
            file=crash.file and self._file(crash.file),
            traceback=redacted(_FILE.sub(lambda file: self._file(file[0]), crash.traceback), "~"),
        )

    def _file(self, path: str) -> str:
        """Names a game's file from the game's folder, and a library's from its package."""
        plain = path.replace("\\", "/")
        before, is_installed, after = plain.rpartition("site-packages/")
        own = [name for name in self._recording.logic if f"/{plain}".endswith(f"/{name}")]
        if own and not (is_installed and "/" in after and after not in own):
            return max(own, key=len)
        return after if before else redacted(path, "~")

    def records(self, room: int, progress: Progress) -> Iterator[tuple[int, bytes]]:
        """Each kind of record that is not in `_REWRITTEN` is copied as it is, in its place."""
        recording, inputs = self._recording, InputChanges(self.header.timestep)
        values, sketcher, frames = Values(recording), Sketcher(), enumerate(recording)
        yield Kind.HEADER, dump(self.header)
        yield Kind.NOTE, dump(self._note())
        yield from ((Kind.SAVE, save_payload(*save)) for save in self.saves.items())
        number, frame = next(frames)
        for kind, payload, _, _ in recording.file.records(recording.start, only_hashes=True):
            if kind == Kind.INPUT:
                number, frame = next(frames)
                assert frame.input
                yield kind, inputs.write(_controls(frame.input[0]), frame.dt)
            elif kind == Kind.STATE:
                if frame.messages:
                    yield Kind.MESSAGES, messages_payload(map(redacted_message, frame.messages))
                state = frame.state if recording.header.slim else sketcher.encode(values[number])
                yield kind, thinned(state, room)
                if number % _TELL_EVERY == 0:
                    progress(number, recording.frames)
            elif kind == Kind.OUTSIDE:
                yield kind, exchange_payload(redacted_exchange(read_exchange(payload)))
            elif kind not in _REWRITTEN:  # unredacted: a kind that can hold a path must be listed
                yield kind, payload
        if self.crash:
            yield Kind.CRASH, dump(self.crash)
        if recording.ending:
            yield Kind.END, dump(End(recording.ending))

    def _note(self) -> Note:
        recording = self._recording
        return Note(
            warnings=tuple(redacted(warning, "~") for warning in recording.warnings),
            uncompared=tuple(
                replace(item, field=redacted(item.field, "~"))
                for item in recording.uncompared.values()
            ),
            versions=recording.libraries,
            variables={name: shortened(mark) for name, mark in recording.variables.items()},
            math_fingerprints={
                name: x
                for name, x in recording.math_fingerprints.items()
                if name not in self.header.math_fingerprints
            },
        )


def _controls(controls: Controls) -> Controls:
    if not (controls.data or controls.events):
        return controls
    events = tuple(with_texts(event, redacted) for event in controls.events)
    return controls._replace(data=redacted(controls.data), events=events)


def _header(recording: Recording) -> Header:
    header = recording.header
    is_class = header.game_class and not header.is_own_loop
    file, colon, name = header.game.rpartition(":") if is_class else (header.game, "", "")
    return replace(
        header,
        # Where it lay on that machine is of no use on another.
        game=re.split(r"[/\\]", file)[-1] + colon + name if _ABSOLUTE.match(file) else header.game,
        level=header.level and redacted(header.level),
        arguments=tuple(map(redacted, header.arguments)),
        code={redacted(name, "~"): mark for name, mark in recording.code.items()},
        logic=recording.logic,
        build=header.build and redacted(header.build, "~"),
        slim=True,
    )
