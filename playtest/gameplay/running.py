"""Runs a gameplay test, in the mode that it asks for."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from ...engine import UsageError, seeds
from ...engine.wording import shown_path
from ...playback.file.temporary import temporary_folder
from ...playback.model.results import Result
from ...playback.model.settings import Settings
from ...playback.process.launch import launch
from ...playback.process.spawn import HIDDEN, Output
from ...playback.process.supervisor import ChildProcess
from ...playback.run.preparation import check_game, settings_from_header
from ...playback.tools.golden import on_current_assets
from ..bots.attempts import Attempt, BotRequest, attempt, with_replay
from ..bots.driver import NoBotError
from ..bots.report import Findings, NetStatus
from ..bots.settings import Goal, Limits
from ..errors import error_location
from .adaptive import AdaptiveTest
from .net import Net, build_net
from .playthrough import Playthrough, read_playthrough
from .raw import RawDriver
from .test_file import MAX_OBJECTIVES, GameplayTest, Mode

_MIN_SECONDS, _TIMES_AS_LONG = 120.0, 3


@dataclass(frozen=True, slots=True)
class Prepared:
    """A test whose files have been read and checked."""

    test: GameplayTest
    settings: Settings
    limits: Limits
    recorded: Playthrough
    net: Net


@dataclass(frozen=True, slots=True, kw_only=True)
class Tested:
    test: GameplayTest
    net: Net
    #: The attempt that passed, or else the one that got furthest.
    attempt: Attempt
    attempts: int
    #: The mode that was really used: a hybrid test may fall back to raw.
    mode: Mode
    notes: tuple[str, ...] = ()

    @property
    def standing(self) -> NetStatus:
        report = self.attempt.findings.report
        return report.standing if report and report.standing else NetStatus(())


def prepare_test(test: GameplayTest, settings: Settings, limits: Limits) -> Prepared:
    """`settings` are the project's. Their game is used if the test names none."""
    with error_location(f"In {test.name}"):
        recorded = _recorded(test, settings)
        net = net_of(test, recorded)
    level = test.level or (recorded.header.level if recorded.header else None)
    seconds = test.max_seconds or default_seconds(recorded)
    settings = replace(settings, game=test.game or settings.game, level=level, render="no")
    return Prepared(test, settings, replace(limits, max_seconds=float(seconds)), recorded, net)


def default_seconds(recorded: Playthrough) -> float:
    return max(_MIN_SECONDS, _TIMES_AS_LONG * recorded.seconds)


def _recorded(test: GameplayTest, settings: Settings) -> Playthrough:
    if test.recording is None:
        if test.mode == "raw":
            raise UsageError('raw mode replays a recording. Add recording = "NAME.simrec".')
        return Playthrough()
    recorded = read_playthrough(test.recording)
    assert recorded.header
    # A test that names its game is not checked, since the game may have been renamed.
    if test.game is None or recorded.header.is_own_loop:
        check_game(settings.game, recorded.header, shown_path(test.recording))
    return recorded


def net_of(test: GameplayTest, recorded: Playthrough) -> Net:
    if test.recording and not recorded.events:
        raise UsageError(
            f"{shown_path(test.recording)} has no messages, so it shows nothing achieved. Have the "
            "game call setup.emit, or in a script simreplay.engine.emit, when the player achieves "
            "something, and record it again."
        )
    if recorded.is_cut and test.objectives is None:
        raise UsageError(
            "the recording has no end, so its last messages may be lost, and the test would ask "
            "too little. List the objectives, or record it again."
        )
    is_all = test.objectives is not None or test.mode == "raw"
    events = recorded.events if is_all else recorded.achievements()
    goals = test.objectives or [
        Goal(m.type, m.entity, m.associated) for m in (e.message for e in events)
    ]
    if not goals:
        raise UsageError("the recording has no achievements to use as objectives. List some.")
    if len(goals) > MAX_OBJECTIVES:
        raise UsageError(f"there are over {MAX_OBJECTIVES:,} objectives. List those that matter.")
    return build_net(goals, events, recorded, test.ordered, test.new_deaths)


def run_test(prepared: Prepared, output: Output = HIDDEN) -> Tested:
    test = prepared.test
    if test.mode == "raw":
        return _raw(prepared, output)
    can_replay = test.mode == "hybrid" and test.recording is not None
    try:
        found = _adaptive(prepared, output)
    except NoBotError as error:
        if not can_replay:
            raise
        why = str(error).partition("\n")[0]
        return replace(_raw(prepared, output), notes=(f"Only the recording was played: {why}",))
    # A copy is not exact, so the recorded input may work on the real game and in no trial.
    if can_replay and found.attempt.status not in (None, "PASS"):
        with contextlib.suppress(UsageError):
            if (whole := _raw(prepared, output)).attempt.status == "PASS":
                return replace(whole, notes=("The bot failed, and the recorded input passed.",))
            if whole.standing.cause == "died" and (report := whole.attempt.findings.report):
                return replace(found, notes=(f"With the recorded input, {report.reason}",))
    return found


def _best_attempt(prepared: Prepared, mode: Mode, one: Callable[[int], Attempt]) -> Tested:
    made = [one(0)]
    while len(made) < prepared.test.attempts and made[-1].status not in (None, "PASS"):
        made.append(one(len(made)))

    def rank(each: Attempt) -> float:
        """A crash or a stop, which leaves no report, outranks a pass."""
        report = each.findings.report
        return report.progress + (each.status == "PASS") if report else math.inf

    best = max(made, key=rank)
    return Tested(test=prepared.test, net=prepared.net, attempt=best, attempts=len(made), mode=mode)


def _adaptive(prepared: Prepared, output: Output) -> Tested:
    test, header = prepared.test, prepared.recorded.header
    request = BotRequest(
        settings=replace(prepared.settings, timestep=header.timestep if header else None),
        behaviour=AdaptiveTest(test.name, prepared.net, prepared.recorded, test.mode == "hybrid"),
        limits=prepared.limits,
        pictures_failure=True,
    )

    def one(number: int) -> Attempt:
        seed = ((header.seed if header else 1) + number) % seeds.MAX_SEED
        return attempt(replace(request, settings=replace(request.settings, seed=seed)), output)

    return _best_attempt(prepared, test.mode, one)


def _raw(prepared: Prepared, output: Output) -> Tested:
    return _best_attempt(prepared, "raw", lambda _: _raw_attempt(prepared, output))


def _raw_attempt(prepared: Prepared, output: Output) -> Attempt:
    test, recorded, seconds = prepared.test, prepared.recorded, prepared.limits.max_seconds
    header = recorded.header
    assert header and seconds
    settings = replace(
        settings_from_header(header, prepared.settings),
        level=prepared.settings.level,
        playback=test.recording,
        compare=False,
        render="offscreen" if header.drawn else "no",
    )
    driver = RawDriver(name=test.name, net=prepared.net, recorded=recorded, max_seconds=seconds)
    made: list[Attempt] = []

    def play(settings: Settings) -> Result:
        with temporary_folder() as folder:
            settings = replace(settings, record=(path := folder / "raw.simrec"))
            run = launch(settings, driver, ChildProcess(output=output, within=folder))
            found = None if run.result.crash else run.answer
            recording = path.read_bytes() if path.exists() else None
        made.append(Attempt(run.result, found or Findings(), recording))
        return run.result

    on_current_assets(settings, play)
    return made[-1] if made[-1].status == "PASS" else with_replay(made[-1], prepared.settings)
