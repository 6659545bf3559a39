import pytest

from simreplay.playback import record

UPDATE = """
if self.frame % 10 == 0:
    self.gold = getattr(self, "gold", 0) + 6  # earns
if self.frame == 20:
    self.pay()
self.gold = getattr(self, "gold", 0) + fault
"""
PAY = """
def pay(self):
    for _ in range(int(os.environ.get("BUSY", 0))):
        self.x += 0
    self.gold //= 3  # pays
"""
SCRIPT = """
import pygame

frames = []

def main():
    pygame.display.set_mode((9, 9))
    ship, count = pygame.Rect(0, 0, 2, 2), 0
    while True:
        count += 1
        frames.append(count)
        if count == 5:
            ship.move_ip(3, 0)  # moves
        pygame.display.flip()

main()
"""


def writes(found):
    return [(w["frame"], w["before"], w["after"], w["source"].split()[-1]) for w in found["writes"]]


@pytest.mark.parametrize("slim", [False, True])
def test_it_names_each_write_up_to_a_frame_the_latest_first(sim, slim):
    record(sim.game(UPDATE, PAY), "run", frames=50, seed=1, slim=slim)
    found = sim.json("why", "run", "-field=gold", "-frame=29", "-count=3")
    assert writes(found) == [(20, 12, 4, "pays"), (20, 6, 12, "earns"), (10, 0, 6, "earns")]
    assert [line["function"] for line in found["writes"][0]["stack"]] == ["Game.pay", "Game.update"]
    assert found["values"] == {"gold": 4} and not found["complete"]


def test_writes_that_cancel_out_are_seen_on_the_frame_that_is_asked_for(sim):
    record(sim.game("self.force = 5  # pushes\nself.force = 0  # rests"), "run", frames=9)
    found = sim.json("why", "run", "-field=force", "-frame=7", "-count=2")
    assert writes(found) == [(7, 5, 0, "rests"), (7, 0, 5, "pushes")]


def test_it_gives_the_input_of_that_frame(sim):
    record(sim.game(), "run", frames=50, seed=1)
    for write in sim.json("why", "run", "-field=x")["writes"]:
        assert write["input"] == ["right" if write["after"] > write["before"] else "left"]


@pytest.mark.slow
def test_a_write_after_a_very_long_loop_is_still_exact(sim):
    record(sim.game(UPDATE, PAY), "run", frames=21, seed=1)
    (write,) = sim.json("why", "run", "-field=gold", "-count=1", BUSY="20000")["writes"]
    assert write["source"].endswith("# pays") and "approximate" not in write


def test_a_variable_of_a_scripts_function_is_followed_through_a_call_into_c(sim):
    sim.write("main.py", SCRIPT)
    sim.record("-game=main.py", frames=9)
    found = sim.json("why", "run", "-game=main.py", "-field=main().ship.x")
    assert writes(found) == [(5, 0, 3, "moves")]
    assert "warnings" not in sim.json("why", "run", "-game=main.py", "-field=main.frames")


def test_it_refuses_what_it_cannot_answer(sim):
    record(sim.game(UPDATE, PAY), "run", frames=30, seed=1)
    assert "another value on frame 10" in sim.refusal("why", "run", "-field=gold", FAULT="5")
    assert "has frames 0 to 30" in sim.refusal("why", "run", "-field=gold", "-frame=31")
    said = sim.refusal("why", "run", "-field=frame", "-frame=0")
    assert "frame is 0 throughout" in said
