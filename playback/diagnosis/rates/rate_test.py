"""`sim check -rates`: finds the fields that differ between rates, and decides on a cause.

Randomness and collisions make healthy games drift apart too. So a field that differs fails the
check only with a line that misuses dt, or if nothing but the rate can explain it.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ....engine import UsageError
from ....engine.crash import Crash
from ....engine.input.inputs import Controls
from ....engine.rules import LEGACY
from ....engine.shims.outside.channels import NETWORK
from ....engine.wording import count, some
from ....statediff import Difference
from ...file.recording import Recording
from ...model.results import Divergence, Result
from ...model.settings import Settings
from ..causes import Cause, Remark, SourceLine
from ..conditions.frame_rate import KIND
from ..experiments.lab import Lab
from ..locating import bare_cause
from ..provocation import ConditionRow
from ..run_conditions import RunConditions
from ..tracing.tracer import TRACING_ALLOWANCE
from . import grid
from .fields import Gap, family, gaps
from .line_search import Culprit, LineSearch
from .runs import RateReadings, RateRun
from .scaling import DtFault

DEFAULT_TOLERANCE = 0.1

_ROW = "frame rate"
_LEAST_CELLS, _LEAST_TIMED_STEPS = 3, 5
_MOST_GAPS, _MOST_CULPRITS, _MOST_NAMED = 50, 8, 3
_CURES = {
    DtFault.NO_DT: "Multiply a speed by dt. For a fixed share of the way on each frame, such as "
    "0.1, use 1 - 0.9 ** (dt * 60).",
    DtFault.DAMPS: "Raise the factor to the power of dt, as in 0.95 ** (dt * 60).",
    DtFault.TWICE: "Multiply by dt once: a speed by dt, and an acceleration by dt.",
    DtFault.TRUNCATES: "Keep the place in a float or a Vector2, and copy it to the Rect.",
    DtFault.FIXED_STEP: "Add dt to an accumulator, and take as many fixed steps as it holds.",
    DtFault.CHANCE: "Multiply a chance a second by dt, as in random() < 1.2 * dt.",
    DtFault.ONE_OFF: "Leave dt out of a jump or a blow. It belongs to what acts on every frame.",
    DtFault.CAPPED: "Raise the cap above the longest frame that you support, or split a long dt "
    "into several steps.",
    DtFault.DROPS_REST: "Keep the rest: while the timer holds a period, take that off and act, as "
    "in while timer >= period: timer -= period.",
    DtFault.FALLS_BEHIND: "Change the `if` around this line to `while`, and take one period off "
    "each time.",
}


@dataclass(frozen=True, slots=True)
class RateOptions:
    #: The lowest first. With none, nothing is played.
    rates: tuple[float, ...] = ()
    tolerance: float = DEFAULT_TOLERANCE

    def __post_init__(self) -> None:
        if self.rates:
            grid.check_rates(self.rates)
        if not 0 < self.tolerance < 1:
            raise UsageError(
                f"-tolerance is a share of a field's range, above 0 and below 1, and is "
                f"{self.tolerance:g}.\nFor 10%, pass -tolerance=0.1."
            )


@dataclass(frozen=True, slots=True)
class RateTest:
    rows: tuple[ConditionRow, ...] = ()
    #: The cause of the first row that failed.
    cause: Cause | None = None
    asked: RateOptions = RateOptions()
    #: The seconds between two moments of the grid.
    cell: float = 0.0
    #: The fields that the cause explains, and those that differ for no reason that was found.
    gaps: tuple[Gap, ...] = ()
    drifting: tuple[str, ...] = ()
    #: The plain integers that differ, and were not seen to be places.
    counters: tuple[str, ...] = ()
    #: The crashes that the recording does not have, by rate.
    crashes: tuple[tuple[float, Crash], ...] = ()


def rate_test(lab: Lab, given: RunConditions, asked: RateOptions) -> RateTest:
    """The lab's recording is known to replay under `given`, and `check_rates_fit` has passed."""
    if not (rates := asked.rates):
        return RateTest()
    settings = replace(lab.settings, frames=None, compare=False, render=given.render)
    if _has_peers(settings):
        note = "what came over the network fits only the recorded frames"
        return RateTest((ConditionRow(_ROW, "skipped", note),), asked=asked)
    cell = float(grid.cell_seconds(rates))
    cells, known_crash = _read_cells(lab.settings, cell)
    lab.announce(f"playing at {grid.listed(rates)} frames a second")
    drivers = (RateRun(cells, [1 / x] * round(x * cell), given.files) for x in rates)
    runs = lab.launch([(settings, driver) for driver in drivers])
    played = {rate: run.answer or RateReadings() for rate, run in zip(rates, runs, strict=True)}
    results = {rate: run.result for rate, run in zip(rates, runs, strict=True)}
    if settings.game.abilities.has_game_time:
        _check_clock(settings.game.name, played)
    apart = gaps({rate: each.samples for rate, each in played.items()}, asked.tolerance)
    integers = gaps({rate: each.integers for rate, each in played.items()}, asked.tolerance)
    culprits = _find_lines(lab, settings, given, cells, asked, [*apart, *integers])
    places = {name for each in culprits for name in each.families}
    apart += [gap for gap in integers if family(gap.field) in places]
    culprits = culprits if apart else []
    compared = {*places, *(family(name) for each in played.values() for name in each.samples)}
    counters = (family(gap.field) for gap in integers if family(gap.field) not in compared)
    explained = _explained(apart, culprits) or _only_by_rate(apart, played)
    found = RateTest(
        cause=_cause(culprits, explained[0]) if explained else None,
        asked=asked,
        cell=cell,
        gaps=tuple(explained[:_MOST_GAPS]),
        drifting=tuple(dict.fromkeys(family(gap.field) for gap in apart if not explained)),
        counters=tuple(dict.fromkeys(counters)),
        crashes=_new_crashes(results, known_crash),
    )
    row = _row(found, results, len(explained))
    if row.result == "passed" and not (apart or integers or any(map(_moves, played.values()))):
        row = replace(row, result="skipped", note="no number changed, so nothing could be compared")
    return replace(found, rows=(row,))


def _moves(played: RateReadings) -> bool:
    series = (*played.samples.values(), *played.integers.values())
    return any(len({*each.values()}) > 1 for each in series)


def check_rates_fit(settings: Settings, asked: RateOptions) -> None:
    """Refuses a `-rates` that does not fit the game. It needs no recording."""
    if not asked.rates:
        return
    abilities = settings.game.abilities
    if abilities.is_environment or abilities.is_own_loop:
        what = "an environment" if abilities.is_environment else "an own loop"
        raise UsageError(
            f"{settings.game.name} is {what}, which has no dt to vary.\nLeave -rates out."
        )
    if abilities.has_game_time and settings.rules == LEGACY:
        raise UsageError(
            "-rates cannot set the clock of a script that an earlier release recorded.\n"
            "Record it again, or check a monkey run."
        )


def _has_peers(settings: Settings) -> bool:
    assert settings.playback
    with contextlib.closing(Recording(settings.playback)) as recording:
        return any(exchange.shim == NETWORK.name for exchange in recording.exchanges)


def _read_cells(settings: Settings, cell: float) -> tuple[tuple[Controls, ...], Crash | None]:
    assert settings.playback
    with contextlib.closing(Recording(settings.playback, settings.frames)) as recording:
        inputs = islice(recording.each_input(), settings.frames)
        cells, crash = grid.on_grid(inputs, cell), recording.crash
    if len(cells) < _LEAST_CELLS and not crash:
        raise UsageError(
            f"The run is too short for -rates, which needs {_LEAST_CELLS * cell:.2g} s of game "
            "time.\nRaise -frames, or check a longer recording."
        )
    return cells, crash


def _check_clock(name: str, played: dict[float, RateReadings]) -> None:
    rate, fastest = [*played.items()][-1]
    if fastest.steps < 2 * _LEAST_TIMED_STEPS:
        return
    if fastest.timed_steps < _LEAST_TIMED_STEPS:
        raise UsageError(
            f"{name} has no dt: in this run its loop used no result of Clock.tick, Clock.get_time, "
            "pygame.time.get_ticks or the time module, so its speed follows its frame rate.\n"
            "Leave -rates out, or move things by dt = clock.tick(60) / 1000. If it did not get "
            "past a menu, check a recording of real play."
        )
    if fastest.long_steps > fastest.steps / 2:
        raise UsageError(
            f"{name} makes its own frames too long for {rate:g} a second, in a way that -rates "
            "cannot override.\nLimit its rate with Clock.tick, or leave -rates out."
        )


def _find_lines(
    lab: Lab,
    settings: Settings,
    given: RunConditions,
    cells: Sequence[Controls],
    asked: RateOptions,
    apart: list[Gap],
) -> list[Culprit]:
    if not apart:
        return []
    lab.announce("looking for a line that ignores dt")
    least = {family(gap.field): asked.tolerance * (gap.high - gap.low) for gap in apart}
    patient = replace(settings, timeout=TRACING_ALLOWANCE * settings.timeout)
    search = LineSearch(cells, given.files, asked.rates, asked.tolerance, least)
    return lab.launch([(patient, search)])[0].answer or []


def _explained(apart: list[Gap], culprits: list[Culprit]) -> list[Gap]:
    """All the gaps, with those of the first line first. Empty if there is no such line."""
    if not culprits:
        return []
    return sorted(apart, key=lambda gap: family(gap.field) not in culprits[0].families)


def _only_by_rate(apart: list[Gap], played: dict[float, RateReadings]) -> list[Gap]:
    """In a game that draws no random number, only the rate explains drifts that are all steady."""
    if any(each.has_drawn_random for each in played.values()):
        return []
    return apart if all(gap.is_steady for gap in apart) else []


def _cause(culprits: list[Culprit], gap: Gap) -> Cause:
    if not culprits:
        drift = f"{gap.field} only goes one way, and does so at a pace that follows the rate"
        return bare_cause(KIND.name, (drift,))
    origins = [
        Remark(f"a line that {each.fault.value}", SourceLine.at(each.place))
        for each in culprits[:_MOST_CULPRITS]
    ]
    cause = bare_cause(KIND.name).pointing_at(origins[0].at)
    return replace(cause, advice=_CURES[culprits[0].fault], origins=tuple(origins))


def _new_crashes(
    results: dict[float, Result], known: Crash | None
) -> tuple[tuple[float, Crash], ...]:
    crashes = ((rate, result.crash) for rate, result in results.items() if result.crash)
    return tuple(
        (rate, crash)
        for rate, crash in crashes
        if not known or (crash.type, crash.line) != (known.type, known.line)
    )


def _row(found: RateTest, results: dict[float, Result], differing: int) -> ConditionRow:
    row, rates = ConditionRow(_ROW, "failed", replays=len(results)), found.asked.rates
    if found.gaps:
        first = found.gaps[0]
        sides = ((x.field, x.values[rates[0]], x.values[rates[-1]]) for x in found.gaps)
        differences = tuple(Difference(name, a, b, distance=abs(a - b)) for name, a, b in sides)
        seconds = first.cell * found.cell
        divergence = Divergence(round(seconds * rates[0]), seconds, differing, differences)
        failed = replace(results[rates[0]], result="diverged", divergence=divergence, crash=None)
        return replace(row, failed=failed)
    if found.crashes:
        return replace(row, failed=results[found.crashes[0][0]])
    return replace(row, result="passed", note=", ".join(_notes(found, results)))


def _notes(found: RateTest, results: dict[float, Result]) -> list[str]:
    notes = [f"at {grid.listed(found.asked.rates)} a second"]
    if ended := {rate: x.seconds for rate, x in results.items() if x.ending != "frames"}:
        notes.append(f"until it ended after {min(ended.values()):.1f} s at {grid.listed([*ended])}")
    if found.drifting:
        names = some(found.drifting, _MOST_NAMED)
        drift = f"{count(len(found.drifting), 'field')} drifted apart ({names})"
        notes.append(f"{drift}, but no line was seen to misuse dt")
    if found.counters:
        names = some(found.counters, _MOST_NAMED)
        notes.append(f"integers that differ by rate were taken for counters ({names})")
    return notes
