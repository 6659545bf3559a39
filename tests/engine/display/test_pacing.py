import math

import pytest

from simreplay.engine.display.pacing import LONGEST_LAG, Pacer


class Display:
    """A clock, and a display on which showing a frame waits for the next refresh."""

    def __init__(self, rate):
        self.now, self.rate, self.shown = 0.0, rate, 0

    def sleep(self, seconds):
        self.now += seconds

    def show(self):
        self.shown += 1
        if self.rate:
            self.now = (math.floor(self.now * self.rate + 1e-9) + 1) / self.rate


@pytest.mark.parametrize("rate", [None, 30, 60, 75, 144])
@pytest.mark.parametrize("dt", [1 / 30, 1 / 60, 1 / 240])
def test_game_time_keeps_to_real_time_whatever_the_displays_rate(rate, dt):
    display = Display(rate)
    pacer = Pacer(lambda: display.now, display.sleep)
    for _ in range(round(10 / dt)):
        pacer.wait(dt, display.show)
        display.now += 0.001
    assert display.now == pytest.approx(10, abs=0.05)
    assert display.shown >= 0.9 * 10 * min(rate or math.inf, 1 / dt)


def test_a_stall_is_not_raced_through_and_a_slow_game_is_still_shown():
    display = Display(None)
    pacer = Pacer(lambda: display.now, display.sleep)
    pacer.wait(0.01, display.show)
    display.now = 60
    for _ in range(100):
        pacer.wait(0.01, display.show)
    assert display.now - 60 == pytest.approx(1 - LONGEST_LAG, abs=0.02)
    display.shown = 0
    for _ in range(100):
        display.now += 0.05
        pacer.wait(0.01, display.show)
    assert display.shown >= 30
