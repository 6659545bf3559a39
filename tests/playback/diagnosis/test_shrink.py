import json

import pytest

from simreplay.engine.input.inputs import Controls
from simreplay.playback.diagnosis.shrinking.actions import steps
from simreplay.playback.diagnosis.shrinking.search import EditSearch


def shrink(sim, *flags, **options):
    before = sim.recording.read_bytes()
    found = sim.json("shrink", "run", "-record=small", *flags, **options)
    assert sim.recording.read_bytes() == before
    return found


def pressed(found):
    return [(step["frame"], step.get("name")) for step in found["steps"]]


@pytest.mark.slow
def test_a_crash_shrinks_to_its_presses_and_not_to_another_crash(sim):
    sim.game(
        """
        assert self.frame > 1 or not inputs.held("left"), "another line"
        self.taps = getattr(self, "taps", 0) + inputs.pressed("right")
        assert not (self.taps >= 2 and inputs.pressed("left"))
        """
    )
    crash = sim.record(frames=3000, code=3)["crash"]
    out = sim.run("shrink", "run", "-record=small")[0].splitlines()
    assert out[0].startswith(f"SHRUNK from {crash['frame']} frames to 3,")
    assert out[3:6] == [
        "  frame 1       0.00 s   tap right",
        "  frame 3       0.03 s   press left, and keep it down",
        "  frame 3       0.03 s   press right, and keep it down",
    ]
    small = sim.json("-playback=small", code=3)
    assert (small["crash"]["line"], small["crash_outcome"]) == (crash["line"], "same")


def test_each_candidate_starts_from_clean_modules_and_files(sim):
    sim.game(
        """
        if self.frame == 1:
            self.runs.append(0)
            self.is_stale = len(self.runs) > 1 or os.path.exists("ran")
            open("ran", "w").close()
        if self.is_stale or self.x == 3:
            os.abort()
        """,
        "runs = []",
    )
    sim.record("-keys=right", frames=500, code=3)
    (sim.path / "ran").unlink()
    found = shrink(sim)
    assert (found["crash"]["type"], found["after"]) == ("SIGABRT", {"frames": 3, "presses": 1})


LIBRARY = "import json; json.runs = getattr(json, 'runs', 0) + (self.frame == 1)\n"


@pytest.mark.parametrize(
    "fault",
    [
        "assert self.x < 2 or json.runs > 1",
        "assert self.x < 2 and json.runs < 3",
    ],
    ids=["a used process hides it", "a used process fakes it"],
)
@pytest.mark.slow
def test_with_no_fork_processes_are_used_again_and_the_result_is_the_same(sim, fault):
    sim.game(f"open('saved', 'a').close()\n{LIBRARY}{fault}")
    sim.record("-keys=right", frames=500, code=3)
    (sim.path / "saved").unlink()
    found = shrink(sim, SIMREPLAY_PLAIN="1", SIMREPLAY_CORES="1")
    assert (found["after"], found["stop"]) == ({"frames": 2, "presses": 1}, "minimal")
    assert not (sim.path / "saved").exists()


@pytest.mark.parametrize(
    ("fault", "condition"),
    [
        ("__import__('time').time()", None),
        ("len(self.seen.append(0) or self.seen)", "other seeds first"),
    ],
)
@pytest.mark.slow
def test_a_divergence_shrinks_to_the_same_field(sim, fault, condition):
    sim.game(f"self.hit = inputs.held('left') and inputs.held('right') and {fault}", "seen = []")
    sim.record(frames=300)
    found = shrink(sim)
    assert (pressed(found), found.get("condition")) == ([(1, "left"), (1, "right")], condition)
    again = (
        sim.json("explain", "small", code=1) if condition else sim.json("-playback=small", code=1)
    )
    assert again["divergence"]["differences"][0]["field"] == "hit"


@pytest.mark.slow
def test_a_script_keeps_its_start_and_the_click_that_matters(sim):
    sim.write(
        "main.py",
        """
        import pygame
        pygame.display.set_mode((200, 100))
        while True:
            for event in pygame.event.get():
                assert event.type != pygame.MOUSEBUTTONDOWN or event.pos[0] < 120
            pygame.display.flip()
        """,
    )
    sim.record("-game=main.py", frames=3000, code=3)
    found = shrink(sim, "-game=main.py")
    move, click = found["steps"]
    assert found["after"]["frames"] == 2 and move["value"][0] >= 120 and "mouse" in click["name"]
    assert sim.json("-playback=small", "-game=main.py", code=3)["crash_outcome"] == "same"


@pytest.mark.parametrize("stop", ["budget", "interrupted"])
@pytest.mark.slow
def test_a_search_that_is_cut_short_keeps_its_best(sim, stop):
    sim.game(
        """
        self.moves = getattr(self, "moves", 0) + inputs.pressed("left", "right")
        if self.frame == 1:
            os.system("echo >> tries")
        assert self.frame < 300 or self.moves < 2
        """
    )
    sim.record(frames=400, code=3)
    process = sim.start_apart(
        "shrink", "run", "-record=small", "-json", "-live", f"-budget={99 ** (stop != 'budget')}"
    )
    if stop == "interrupted":
        sim.wait_until(lambda: (sim.path / "tries").stat().st_size > 12)
        sim.press_ctrl_c(process)
    found = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, found["stop"]) == (0, stop)
    assert sim.json("-playback=small", code=3)["crash"]["frame"] == found["after"]["frames"]


@pytest.mark.slow
def test_what_cannot_be_shrunk_is_refused_with_the_reason(sim):
    def refusal(**environment):
        return shrink(sim, "-live", code=2, **environment)["message"]

    sim.game(
        """
        if self.frame == 9 and "FLAKY" in os.environ:
            tries = os.popen("echo x >> tries; wc -l < tries").read()
            assert int(tries) % 3 == 0
        """
    )
    sim.record(frames=20)
    assert "does not fail" in refusal()
    sim.record(frames=20, code=3, FLAKY="1")
    assert "fails only sometimes" in refusal(FLAKY="1")
    sim.game("self.y = 1")
    assert "(code-changed)" in refusal()
    assert not (sim.path / "recordings/small.simrec").exists()


def test_the_result_may_not_replace_the_source(sim):
    sim.game("assert self.frame < 5")
    sim.record(code=3), sim.record(code=3)
    assert "would replace" in sim.refusal("shrink", "run", "-record=run")
    assert "would replace" in sim.refusal("shrink", "recordings/run.previous.simrec", "-record=run")
    assert "Add -record" in sim.refusal("shrink", "run")
    assert "such as 90" in sim.refusal("shrink", "run", "-record=small", "-budget=soon")


def search(held, fails_on):
    """Shrinks an input, given as the keys held on each frame, with no game."""

    def test(candidates):
        frames = (fails_on([controls.held for controls, _ in each]) for each in candidates)
        return [
            each[:frame] if frame else None for each, frame in zip(candidates, frames, strict=True)
        ]

    found = EditSearch(tuple((Controls(frozenset(keys)), 0.5) for keys in held), test, 2)
    found.run()
    return [(step.frame, step.name, step.frames) for step in steps(found.best)]


def test_a_hold_is_cut_to_what_is_needed_and_a_wait_is_kept():
    def fails_on(held):
        charged = [n for n in range(len(held)) if all("a" in keys for keys in held[n : n + 3])]
        fired = [n for n, keys in enumerate(held) if "b" in keys and charged and n > charged[0] + 9]
        return fired and fired[0] + 1

    held = ["c"] * 90 + ["ac"] * 40 + ["a"] * 70 + ["bc"]
    assert search(held, fails_on) == [(1, "a", 3), (11, "b", None)]
