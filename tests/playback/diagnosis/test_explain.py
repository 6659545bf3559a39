import shutil
from pathlib import Path

import pygame
import pytest


def explain(sim, *flags, **environment):
    before = sim.recording.read_bytes()
    found = sim.json("explain", "run", *flags, code=1, **environment)
    assert sim.recording.read_bytes() == before
    assert found["result"] == "diverged" and found["cause"]["advice"]
    return found["cause"]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_report_reads_as_line_stack_source_evidence_and_cure(sim):
    sim.game(
        "if self.frame == 5: self.roll()",
        """
        def roll(self):
            import random
            dice = random.Random()
            self.x = dice.random()
        """,
    )
    sim.record()
    assert sim.run("explain", "run", code=1)[0].splitlines()[3:] == [
        "CAUSE unseeded-random: the state depends on randomness that the run did not seed",
        "  first written at game.py:22, in Game.roll",
        "      self.x = dice.random()",
        "    which changes x on frame 5",
        "    called from game.py:17, in Game.update",
        "  it comes from a fresh generator, at game.py:21, in Game.roll",
        "      dice = random.Random()",
        "  evidence: with everything held still, two replays agree",
        "            with only this changed, they diverge on frame 5: fresh generators",
        "  cure: The run's seed does not reach this Random(). Pass it a number drawn from a "
        "seeded generator, and never None.",
    ]


def test_a_write_in_the_step_names_the_lines_that_touched_the_space(planted):
    game = "-game=address_order_faults.py:AddsInACallback"
    planted.record(game)
    cause = explain(planted, game)
    assert cause["write"]["in_step"] and "post-step callback" in cause["advice"]
    touched = {touch["source"]: touch["what"] for touch in cause["touches"]}
    assert "Space.add in a callback" in touched["self.space.add(body, pymunk.Circle(body, 6))"]
    assert "Body.position" in touched["body.position = x, 0"]


def test_a_generator_that_differs_has_those_who_drew_from_it_counted(sim):
    sim.game(members="def draw(self, surface):\n    for _ in range(3): self.rng.random()")
    sim.record("-render=offscreen")
    cause = explain(sim)
    assert cause["write"]["in_draw"]
    assert [(each["function"], each["what"]) for each in cause["draws"]] == [
        ("Game.draw", "rng 3 times, and never in the other run"),
        ("Game.update", "rng once"),
    ]


def test_a_late_write_in_draw_is_found_without_drawing_every_frame(sim):
    draw = """
        def draw(self, surface):
            c = __import__("ctypes").CDLL("ucrtbase" if os.name == "nt" else None)
            c.system(b"echo > early") if self.frame == 1 else None
            self.x += self.frame == 390
    """
    sim.game(members=draw)
    sim.record("-render=offscreen", frames=400)
    (sim.path / "early").unlink()
    assert explain(sim)["write"]["source"] == "self.x += self.frame == 390"
    assert not (sim.path / "early").exists()


def test_frames_before_the_divergent_one_are_not_traced(sim):
    sim.game(
        """
        import sys, time
        assert self.frame >= 20 or not sys.gettrace()
        self.at = self.frame == 20 and time.time()
        """
    )
    sim.record()
    assert explain(sim)["write"]["source"] == "self.at = self.frame == 20 and time.time()"


@pytest.mark.slow
def test_one_line_in_a_frame_of_very_many_is_found_exactly(sim):
    sim.game(
        """
        import time
        self.cells = [0.0] * 20_000
        for n in range(len(self.cells) * (self.frame == 3)):
            self.cells[n] = n
            if n == 15_001:
                self.cells[7] = time.time()
        """
    )
    sim.record(frames=4)
    write = explain(sim)["write"]
    assert (write["source"], write["fields"]) == ("self.cells[7] = time.time()", ["cells[7]"])
    assert "approximate" not in write


@pytest.mark.slow
def test_a_game_that_inherits_its_update_is_traced_into_it(sim):
    game = "-game=child.py:Child"
    sim.write(
        "child.py",
        "from simreplay.sample_game.buggy import BuggyPlatformer\nclass Child(BuggyPlatformer): 0",
    )
    sim.record(game, frames=200)
    cause = explain(sim, game)
    assert (cause["kind"], Path(cause["file"]).name) == ("unseeded-random", "enemies.py")


@pytest.mark.slow
def test_a_recording_that_matches_is_explained_under_the_condition_that_breaks_it(sim):
    sim.game("self.order = [*set('abcdefgh')]")
    sim.record()
    found = sim.json("explain", "run", code=1)
    assert (found["condition"], found["cause"]["kind"]) == ("hash seed", "hash-order")


@pytest.mark.parametrize(
    ("file", "old", "new", "written"),
    [
        ("game.py", "self.y = 1", "self.y = 2", "self.y = 2"),
        ("rules.py", "3", "4", "self.z = rules.SPEED"),
        ("game.py", "self.y = 1", "pass", None),
    ],
)
@pytest.mark.slow
def test_edited_code_is_named_by_its_file(sim, file, old, new, written):
    sim.write("rules.py", "SPEED = 3")
    sim.game("import rules\nif self.frame == 9:\n    self.y = 1\n    self.z = rules.SPEED")
    sim.record()
    edit(sim.path / file, old, new)
    cause = explain(sim)
    assert cause["kind"] == "code-changed" and cause["evidence"][-1].endswith(f"files: {file}")
    assert cause.get("write", {}).get("source") == written


@pytest.mark.slow
def test_with_one_run_to_trace_every_line_that_wrote_the_field_is_listed(sim):
    sim.game("self.y = 1\nself.y += 10")
    sim.record()
    edit(sim.path / "game.py", "self.y = 1", "self.y = 2")
    cause = explain(sim)
    assert [each["source"] for each in cause["writers"]] == ["self.y = 2"]


@pytest.mark.slow
def test_an_edited_image_is_blamed_and_a_new_comment_is_not(sim):
    sim.game("import pygame; self.width = pygame.image.load('ship.bmp').get_width()")
    pygame.image.save(pygame.Surface((4, 4)), "ship.bmp")
    sim.record(frames=3)
    pygame.image.save(pygame.Surface((8, 4)), "ship.bmp")
    edit(sim.path / "game.py", "import os", "# A comment.\nimport os")
    cause = explain(sim)
    assert (cause["kind"], cause["origins"][0]["what"]) == ("outside-file", "the file ship.bmp")


def test_an_innocent_edit_does_not_hide_the_real_cause(sim):
    sim.game("import datetime; self.day = datetime.date.today().day + int(os.environ['DAYS'])")
    sim.record(DAYS="0")
    edit(sim.path / "game.py", "import os", "import os, sys")
    assert explain(sim, DAYS="1")["kind"] == "wall-clock"


SCRIPT = """
    import pygame, {}
    pygame.display.set_mode((32, 32))
    x = 0
    while True:
        x += {}
        pygame.display.flip()
"""


@pytest.mark.slow
def test_a_scripts_edited_code_and_edited_data_are_told_apart(sim):
    sim.write("speed.txt", "3")
    sim.write("main.py", SCRIPT.format("pathlib", "int(pathlib.Path('speed.txt').read_text())"))
    sim.record("-game=main.py")
    sim.write("speed.txt", "4")
    cause = explain(sim, "-game=main.py")
    assert (cause["kind"], cause["origins"][0]["what"]) == ("outside-file", "the file speed.txt")
    sim.write("speed.txt", "3")
    edit(sim.path / "main.py", "x = 0", "x = 1")
    assert explain(sim, "-game=main.py")["kind"] == "code-changed"


@pytest.mark.slow
def test_a_save_file_that_a_plain_recording_wrote_is_the_cause(planted):
    game = "-game=outside_file_faults.py:BestScore"
    planted.record(game)
    edit(planted.path / "base.py", "class Game:", "UNUSED = 1\nclass Game:")
    cause = explain(planted, game)
    assert (cause["kind"], cause["origins"][0]["what"]) == ("outside-file", "the file best.json")


@pytest.mark.parametrize("form", ["package", "attribute", "file", "script"])
@pytest.mark.slow
def test_a_changed_library_is_named_with_its_versions(sim, form):
    def install(version):
        shutil.rmtree(sim.path / "site-packages", ignore_errors=True)
        stated = f"__version__ = '{version}'\n" * (form == "attribute")
        sim.write("site-packages/easing.py", f"{stated}STEP = {version}")
        if form in ("package", "script"):
            metadata = f"Metadata-Version: 2.1\nName: easing\nVersion: {version}"
            sim.write(f"site-packages/easing-{version}.dist-info/METADATA", metadata)

    sim.game("import easing; self.x += easing.STEP")
    sim.write("main.py", SCRIPT.format("easing", "easing.STEP"))
    flags = ["-game=main.py"] * (form == "script")
    sim.environment["PYTHONPATH"] = str(sim.path / "site-packages")
    install("1.0")
    sim.record(*flags)
    install("2.25")
    cause = explain(sim, *flags)
    assert cause["kind"] == "library-changed" and "easing.STEP" in cause["write"]["source"]
    assert ("easing: file " if form == "file" else "easing: 1.0 then, 2.25") in cause["evidence"][
        -1
    ]


@pytest.mark.parametrize(
    ("line", "tried"),
    [
        ("self.x = len(os.environ.copy().get('SPEED', ''))", "two fresh replays agree"),
        ("self.x = os.getpid()", "two replays still diverge on frame 1"),
    ],
)
@pytest.mark.slow
def test_with_no_evidence_the_cause_is_unknown_and_what_was_tried_is_said(sim, line, tried):
    sim.game(line)
    sim.record()
    cause = explain(sim, SPEED="9")
    assert (cause["kind"], cause["write"]["source"]) == ("unknown", line)
    assert tried in cause["evidence"][0]


@pytest.mark.slow
def test_a_run_in_which_nothing_diverges_is_refused_in_those_words(sim):
    sim.game()
    sim.record()
    assert "nothing in it diverges under any condition" in sim.refusal("explain", "run")
    assert "needs a recording" in sim.refusal("explain")


@pytest.mark.slow
def test_without_fork_the_answer_is_the_same(sim):
    sim.game("import time; self.x = time.time()")
    sim.record(frames=3)
    assert explain(sim, SIMREPLAY_PLAIN="1") == explain(sim)
