"""Confirms what a rollout ran into, and later shrinks it and packs it."""

import contextlib
import time
from dataclasses import dataclass, replace
from pathlib import Path

import xxhash

from ...engine import UsageError
from ...playback.diagnosis.experiments.experiment import Inputs
from ...playback.diagnosis.failures import crash_mark
from ...playback.diagnosis.shrinking.actions import Action, steps
from ...playback.diagnosis.shrinking.search import EditSearch
from ...playback.file.destination import export
from ...playback.file.recording import Recording
from ...playback.model.results import Result
from ...playback.model.settings import Settings
from ...playback.tools.pack import pack
from .in_game.expressions import Expression
from .in_game.rollout import Report, Request
from .paths import InputPath, Spot, frames_of, moves_of
from .runner import Runner
from .values import Finding

GOAL = "goal"  # its recording's name

_LONGEST_TITLE = 200
_PICTURE_WIDTH = 640
_TITLES = {
    "assert": "{} is broken",
    "until": "{}",
    "nan": "{} is not finite",
    "thread": "A thread died of {}",
}
_REFUSED = "sim had kept the game from the network or a program, which may be the cause. See -live."
_SHRINKING_TIMEOUT = 0.3  # seconds that each try of a hang waits


def mark_of(report: Report) -> str | None:
    """Two reports with the same mark are one finding."""
    if report.breach:
        return f"{report.breach.kind} {report.breach.subject}"
    return crash_mark(report.crash) if report.crash else None


@dataclass(frozen=True, slots=True)
class Confirmed:
    mark: str
    finding: Finding
    #: Its last frame.
    spot: Spot
    #: What its rollout was asked to check and to draw.
    request: Request

    @property
    def file_name(self) -> str:
        """Without a suffix. It is the same in every search."""
        kind, digest = self.finding.kind, xxhash.xxh32_hexdigest(ascii(self.mark).encode())
        return GOAL if kind == "until" else f"{kind}-{digest[:6]}"

    def is_of(self, expression: Expression) -> bool:
        return self.mark == f"{expression.kind} {expression.text}"


class NotReplayedError(Exception):
    """A recording of the game did not play back as it was made."""

    def __init__(self, recording: Path, playback: Result) -> None:
        self.recording, self.playback = recording, playback


def record_and_replay(runner: Runner, spot: Spot, request: Request, timeout: float) -> Report:
    """Records the way to a spot as `runner.recording`, and plays that back, each in a new process.

    The playback's frames may take `timeout` seconds.
    """
    report = runner.record(spot, request)
    if report.error or not runner.recording.exists():
        return report
    played = runner.play_back(timeout)
    # A game that lists `sys.modules`, say, can tell a search's process from a plain one.
    if played.divergence and runner.record_again(request.timeout).hash == report.hash:
        played = runner.play_back(timeout)
    if report.crash and report.crash.is_hang and not played.crash and not played.divergence:
        return replace(report, crash=None)  # the frame was only slow
    is_same = played.crash_outcome == "same" if report.crash else played.result == "match"
    if played.divergence or not is_same:
        raise NotReplayedError(runner.recording, played)
    return report


def confirm(runner: Runner, spot: Spot, request: Request, timeout: float) -> Confirmed | None:
    """Returns what this input runs into in a new process, recorded as `runner.recording`."""
    request = Request(
        expressions=request.expressions, is_drawn=request.is_drawn, timeout=request.timeout
    )
    report = record_and_replay(runner, spot, request, timeout)
    if not ((mark := mark_of(report)) and runner.recording.exists()):
        return None
    spot = Spot(InputPath(None, report.moves, spot.path.has_joystick), report.frame)
    return Confirmed(mark, _finding(report, runner.recording), spot, request)


def _finding(report: Report, recording: Path) -> Finding:
    found = Finding(
        kind="crash",
        title="",
        frame=report.frame,
        recording=recording,
        steps=_steps(report, recording),
        first_frames=report.frame,
    )
    if breach := report.breach:
        title = _TITLES[breach.kind].format(breach.subject)
        return replace(found, kind=breach.kind, title=title, details=breach.details)
    assert report.crash
    found = replace(found, title=report.crash.title[:_LONGEST_TITLE], crash=report.crash)
    if report.crash.is_hang:
        return replace(found, kind="hang")
    return replace(found, details=_REFUSED * report.was_refused)


def _steps(report: Report, path: Path) -> tuple[Action, ...]:
    """The moves with the recording's times, and without the text that its keys type."""
    with contextlib.closing(Recording(path)) as recording:
        dts = [dt for _, dt in recording.each_input()]
    return steps(tuple(zip(frames_of(report.moves), dts, strict=False)))


class _OutOfTimeError(Exception):
    pass


def shrunk(runner: Runner, found: Confirmed, seconds: float) -> Confirmed:
    """Returns it as it is, unless a simpler input was found and confirmed."""
    deadline, set_up = time.monotonic() + seconds, runner.settings.game.abilities.set_up_frames
    start = Spot(found.spot.path, set_up)
    expressions = [x for x in found.request.expressions if found.is_of(x)]
    request = trial = replace(found.request, expressions=(*expressions,))
    if found.finding.kind == "hang":
        trial = replace(request, timeout=min(request.timeout, _SHRINKING_TIMEOUT))

    def failing_part(inputs: Inputs) -> Inputs | None:
        if time.monotonic() > deadline:
            raise _OutOfTimeError
        report = runner.run(start, replace(trial, moves=(*moves_of(x for x, _ in inputs),)))
        return inputs[: report.frame - set_up] if mark_of(report) == found.mark else None

    inputs = tuple((controls, 0.0) for controls in frames_of(found.spot.moves(set_up)))
    search = EditSearch(inputs, lambda candidates: [*map(failing_part, candidates)], 1)
    with contextlib.suppress(_OutOfTimeError):
        search.run()
        found = replace(found, finding=replace(found.finding, is_simplest=True))
    if search.best == inputs:
        return found
    spot = start.after((*moves_of(controls for controls, _ in search.best),))
    with contextlib.suppress(NotReplayedError):
        # That the hang outlasts the user's time-out has been shown once, which is enough.
        timeout = request.timeout if found.finding.kind == "hang" else runner.settings.timeout
        report = record_and_replay(runner, spot, request, timeout)
        if mark_of(report) == found.mark:
            export(runner.recording.read_bytes(), found.finding.recording)
            finding = replace(
                _finding(report, found.finding.recording),
                first_frames=found.spot.frame,
                seconds=found.finding.seconds,
                is_simplest=found.finding.is_simplest,
            )
            return replace(found, finding=finding, spot=spot)
    return found


def packed(finding: Finding, settings: Settings, has_picture: bool) -> Finding:
    """Writes a failure's pack, and adds a picture of its last frame."""
    from ...playback.viewer.video import still

    if finding.kind != "until":
        pack(finding.recording, path := finding.recording.with_suffix(".zip"))
        finding = replace(finding, pack=path)
    with contextlib.suppress(UsageError):  # as for a game that draws nothing
        settings = replace(settings, playback=finding.recording, hash_seed=None)
        last = max(0, finding.frame - bool(finding.crash))
        picture = still(settings, last, _PICTURE_WIDTH) if has_picture else b""
        finding = replace(finding, picture=picture)
    return finding
