"""`sim check -rates` finds the line that misuses dt, and leaves healthy games alone."""

from dataclasses import replace
from pathlib import Path

import pytest

from simreplay.cli import rates_check
from simreplay.engine import UsageError
from simreplay.engine.input.inputs import Controls
from simreplay.engine.loading.spec import GameSpec
from simreplay.playback.diagnosis.check import record_monkey
from simreplay.playback.diagnosis.conditions import CONDITIONS
from simreplay.playback.diagnosis.experiments.lab import opened
from simreplay.playback.diagnosis.rates import grid
from simreplay.playback.diagnosis.rates.rate_test import RateOptions, rate_test
from simreplay.playback.diagnosis.run_conditions import RunConditions
from simreplay.playback.model.settings import Settings
from simreplay.playback.run.preparation import prepare

GAMES = Path(__file__).parent / "games" / "rates.py"
SCRIPT = """
import time
import pygame

def main():
    pygame.init()
    pygame.display.set_mode((20, 20))
    clock, x, speed, dt, last = pygame.time.Clock(), 0.0, 0.0, 0.0, time.time()
    while True:
        pygame.event.get()
        speed += 90 * dt
        {drag}
        x += speed * dt
        {end}

main()
"""
FLIP = "pygame.display.flip()"
LOOPS = {
    "tick before flip": f"dt = clock.tick(60) / 1000; {FLIP}",
    "two flips": f"{FLIP}; pygame.display.update(); dt = clock.tick(60) / 1000",
    "get_time": f"{FLIP}; clock.tick(50); dt = clock.get_time() / 1000",
    "get_ticks": f"{FLIP}; clock.tick(); now = pygame.time.get_ticks(); "
    "dt, last = max(0, now - last) / 1000, now",
    "sleep": f"{FLIP}; time.sleep(0.016); dt, last = time.time() - last, time.time()",
}


def settings_for(game, frames=60):
    return prepare(Settings(game=GameSpec.parse(game), monkey=True, frames=frames, seed=1))


@pytest.fixture(scope="module")
def play():
    with opened(settings_for(f"{GAMES}:Glide"), lambda *_: None) as lab:

        def run(game, tolerance=0.1, frames=60):
            lab.settings = settings_for(game if "." in game else f"{GAMES}:{game}", frames)
            made = record_monkey(lab).recording
            lab.settings = prepare(replace(lab.settings, playback=made, monkey=False, frames=None))
            asked = RateOptions((30, 60, 144), tolerance)
            return rate_test(lab, RunConditions(hash_seed=lab.hash_seed), asked)

        yield run


def script(folder, end, drag="speed *= 0.05**dt"):
    (folder / "main.py").write_text(SCRIPT.format(drag=drag, end=end), encoding="utf-8")
    return str(folder / "main.py")


@pytest.mark.parametrize(
    ("game", "advice"),
    [
        ("Drag", "power of dt"),
        ("StrongDrag", "power of dt"),
        ("DragInLocal", "power of dt"),
        ("Truncates", "Keep the place in a float"),
        ("DragAndThrust", "Multiply a speed"),
        ("PerFrame", "Multiply a speed"),
        ("FixedStep", "accumulator"),
        ("Lerp", "share of the way"),
        ("WholeGravity", "Multiply a speed"),
        ("RainByChance", "a chance"),
        ("MovesRect", "Multiply a speed"),
        ("Sparks", "Multiply a speed"),
        ("CopiesCounter", "Multiply a speed"),
        ("RainPerFrame", "Multiply a speed"),
        ("LastOfMany", "Multiply a speed"),
        ("JumpByDt", "Leave dt out"),
        ("Twice", "dt once"),
        ("EveryTenth", "Multiply a speed"),
        ("QuickLerp", "share of the way"),
        ("ShortDash", "Multiply a speed"),
        ("SharesLine", "Multiply a speed"),
        ("SteersInteger", "Multiply a speed"),
        ("DrawnAtInteger", "Multiply a speed"),
        ("TicksOnce", "to `while`"),
        ("ResetsTimer", "Keep the rest"),
        ("CountsDown", "Keep the rest"),
        ("CapsDt", "Raise the cap"),
        ("CapsDtByIf", "Raise the cap"),
    ],
)
@pytest.mark.sampled(4)
def test_the_line_that_misuses_dt_is_named_with_its_own_cure(play, game, advice):
    cause = play(game).cause
    assert cause.kind == "frame-rate" and advice in cause.advice
    assert cause.origins[0].at.source.endswith("# fault") and cause.line == cause.origins[0].at.line


@pytest.mark.parametrize(
    "game",
    [
        "Meters",
        "Glide",
        "Accumulates",
        "Carries",
        "Tosses",
        "Pile",
        "Bounces",
        "Stands",
        "Rain",
        "Ticks",
        "SplitsDt",
        "Settles",
    ],
)
@pytest.mark.sampled(3)
def test_a_healthy_game_passes(play, game):
    found = play(game, frames=100 if game == "Settles" else 60)
    assert found.rows[0].result == "passed" and not found.cause


def test_a_pass_says_what_was_not_compared(play):
    found = play("Counts")
    assert found.rows[0].result == "passed" and {*found.counters} == {"frames", "held"}
    assert play("Idle").rows[0].result == "skipped"


def test_a_fault_within_the_tolerance_passes(play):
    assert play("Drag", tolerance=0.95).rows[0].result == "passed"


def test_a_steady_drift_fails_though_no_line_is_found(play):
    found = play("Untraceable")
    assert (found.cause.kind, found.cause.line, found.gaps[0].field) == ("frame-rate", None, "x")


def test_an_end_at_one_rate_is_noted_and_a_crash_fails(play):
    assert play("Ends").rows[0].note.endswith("s at 144")
    found = play("Crashes")
    assert [rate for rate, _ in found.crashes] == [144]
    assert found.rows[0].failed.crash.type == "ZeroDivisionError"
    assert "At 144 frames a second:" in rates_check.lines(found)


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.sampled(5)
@pytest.mark.slow
def test_a_script_is_played_at_each_rate_however_it_gets_its_dt(play, tmp_path, loop):
    assert play(script(tmp_path, LOOPS[loop]), frames=100).rows[0].result == "passed"
    cause = play(script(tmp_path, LOOPS[loop], "speed *= 0.95"), frames=100).cause
    assert cause.origins[0].at.source == "speed *= 0.95"


def test_a_script_that_has_no_dt_is_refused(play, tmp_path):
    with pytest.raises(UsageError, match=r"(?s)has no dt.*Leave -rates out"):
        play(script(tmp_path, f"{FLIP}; clock.tick(60); pygame.mixer.get_busy()"))


@pytest.mark.slow
def test_a_script_that_paces_itself_by_a_busy_wait_is_refused(play, tmp_path):
    wait = f"{FLIP}; last = time.time()\n        while time.time() < last + 0.04: pass"
    with pytest.raises(UsageError, match="makes its own frames too long"):
        play(script(tmp_path, wait), frames=14)


def test_a_run_that_is_too_short_is_refused(play):
    with pytest.raises(UsageError, match=r"(?s)too short.*Raise -frames"):
        play("Glide", frames=9)


@pytest.mark.parametrize(
    ("rates", "tolerance", "message"),
    [
        ("0,60", None, "above 0"),
        ("-30,60", None, "above 0"),
        ("nan,60", None, "above 0"),
        ("30,inf", None, "at most 1000"),
        ("30,fast", None, "takes numbers"),
        ("60", None, "two different"),
        ("60,60", None, "two different"),
        ("60,61", None, "only every 1 s"),
        ("59.94,60", None, "common factor"),
        ("30,60", 0.0, "-tolerance=0.1"),
        ("30,60", 10.0, "-tolerance=0.1"),
        (None, 0.2, "Add -rates"),
    ],
)
def test_bad_flags_are_refused(rates, tolerance, message):
    with pytest.raises(UsageError, match=message):
        rates_check.asked({}, {"rates": rates, "tolerance": tolerance})


def test_flags_override_the_settings():
    table = {"rates": [60, 30], "tolerance": 0.2}
    assert rates_check.asked(table, {"rates": None, "tolerance": None}) == RateOptions(
        (30, 60), 0.2
    )
    assert not rates_check.asked(table, {"rates": "", "tolerance": None}).rates


def test_a_tap_lasts_for_its_cell_and_a_click_keeps_its_place():
    click = Controls(frozenset({"mouse1"}), mouse=(5, 6))
    frames = [click if number == 13 else Controls() for number in range(35)]
    cells = grid.on_grid(((each, 1 / 60) for each in frames), grid.cell_seconds((30, 60, 144)))
    assert cells == (Controls(), click, Controls())


@pytest.mark.slow
def test_the_command_reports_each_rate_s_value(planted):
    skip = ",".join({condition.kind for condition in CONDITIONS})
    flags = "-game=rates.py:Drag", "-frames=60", "-rates=144,30,60", f"-skip={skip}"
    found = planted.json("check", *flags, code=1)
    field = found["frame_rates"]["fields"][0]
    assert (found["cause"]["kind"], found["condition"]) == ("frame-rate", "frame rate")
    assert field["field"] == found["divergence"]["differences"][0]["field"] == "speed"
    assert field["values"] == sorted(field["values"], reverse=True) and field["share"] > 0.1
