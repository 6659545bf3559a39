"""Runs a bot in a child process, once or several times."""

import contextlib
from dataclasses import dataclass, replace

from ...engine import UsageError, seeds
from ...engine.wording import shown_path
from ...playback.file import destination
from ...playback.file.temporary import temporary_folder
from ...playback.model.results import Progress, Result
from ...playback.model.settings import Settings, check_whole
from ...playback.process.launch import launch
from ...playback.process.spawn import HIDDEN, Output
from ...playback.process.supervisor import ChildProcess
from ...playback.run.preparation import prepare
from ...playback.tools.golden import as_recorded, run_with_overlay
from .driver import BotDriver, BotTask, NoBotError
from .report import Findings


@dataclass(frozen=True, slots=True, kw_only=True)
class BotRequest(BotTask):
    settings: Settings
    attempts: int = 1

    def __post_init__(self) -> None:
        check_whole("attempts", self.attempts, 1)
        game = self.settings.game
        if not game.abilities.can_step:
            raise NoBotError(
                f"{game.name} is {'a script' if game.is_script else 'an environment'}, and a bot "
                "plans on copies of a class game. Pass -game=FILE.py:Class, for a class with "
                "update, moves and entities."
            )
        if self.settings.timestep == "real":
            raise UsageError("A bot's plan needs a fixed step. Give -timestep a number.")


@dataclass(frozen=True, slots=True)
class Attempt:
    run: Result
    findings: Findings
    recording: bytes | None
    #: The result of replaying the recording, unless the run crashed or was stopped.
    replay: Result | None = None

    @property
    def status(self) -> str | None:
        """None if the game crashed, or the run was stopped."""
        return self.findings.report.status if self.findings.report else None

    @property
    def does_replay(self) -> bool:
        return self.replay is None or self.replay.result == "match"

    @property
    def warnings(self) -> tuple[str, ...]:
        found = self.findings.report.warnings if self.findings.report else ()
        if self.replay is None or self.does_replay:
            return found
        diverged = self.replay.divergence
        field = f", at {diverged.differences[0].field}" if diverged and diverged.differences else ""
        where = f"frame {diverged.frame if diverged else self.replay.frames + 1}{field}"
        loss = "it is no proof" if self.status == "PASS" else "it may not show this failure"
        note = f"The run's recording does not replay ({where}), so {loss}. See sim check."
        return *found, note


#: The attempt whose status comes first here is reported. Proof of no way outranks a pass.
_PRECEDENCE = (None, "FAILED_UNREACHABLE", "PASS", "FAILED_STUCK", "FAILED_TIMEOUT")


@dataclass(frozen=True, slots=True)
class Attempts:
    each: tuple[Attempt, ...]
    #: The path of the deciding attempt's recording.
    recording: str | None = None

    @property
    def deciding(self) -> Attempt:
        return min(self.each, key=lambda attempt: _PRECEDENCE.index(attempt.status))

    @property
    def passed(self) -> int:
        return sum(attempt.status == "PASS" for attempt in self.each)


def attempt(
    request: BotRequest, output: Output = HIDDEN, progress: Progress = lambda *_: None
) -> Attempt:
    """Runs the bot once. Raises LevelError if the game cannot build the level."""
    with temporary_folder() as folder:
        path = folder / "bot.simrec"
        settings = prepare(replace(request.settings, record=path, keeps_previous=False))
        child = ChildProcess(output=output, progress=progress, within=folder)
        run = launch(settings, BotDriver(task=request), child)
        # Planning is deterministic, so a second run reaches the fatal trial and records it.
        if run.result.crash and run.checkpoint:
            run = launch(settings, BotDriver(task=request, fatal_trial=run.checkpoint), child)
        recording = path.read_bytes() if path.exists() else None
        made = Attempt(run.result, run.answer or Findings(), recording)
    return with_replay(made, request.settings)


def with_replay(made: Attempt, settings: Settings) -> Attempt:
    """Replays the recording. Copies of a game that does not replay prove nothing about it."""
    if not (made.recording and (report := made.findings.report)):
        return made
    made = replace(made, replay=replay_bytes(made.recording, settings))
    if report.status == "FAILED_UNREACHABLE" and not made.does_replay:
        reason = "The bot found no way, and has no proof, since the game does not replay."
        standing = report.standing and replace(report.standing, cause="stuck")
        report = replace(report, status="FAILED_STUCK", reason=reason, standing=standing)
    return replace(made, findings=replace(made.findings, report=report))


def replay_bytes(recording: bytes, settings: Settings) -> Result:
    with temporary_folder() as folder:
        (path := folder / "bot.simrec").write_bytes(recording)
        again = replace(settings, record=None, playback=path, seed=None, timestep=None)
        return run_with_overlay(as_recorded(again), folder)


def attempts(request: BotRequest, progress: Progress, output: Output) -> Attempts:
    """Runs the bot up to `request.attempts` times, on consecutive seeds."""
    settings, made = request.settings, list[Attempt]()
    first = seeds.new_seed() if settings.seed is None else settings.seed
    with destination.claimed(settings.record) if settings.record else contextlib.nullcontext():
        while len(made) < request.attempts and (not made or made[-1].status):
            seeded = replace(settings, seed=(first + len(made)) % seeds.MAX_SEED)
            made.append(attempt(replace(request, settings=seeded), output, progress))
        found = Attempts(tuple(made))
        if settings.record and (data := found.deciding.recording):
            destination.put(data, settings.record)
            return replace(found, recording=shown_path(settings.record))
        return found
