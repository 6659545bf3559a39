import csv
import io

import pytest
from PIL import Image

from simreplay.engine import UsageError
from simreplay.playtest.jobs.level_names import expanded

PLATFORMER = "-game=simreplay.sample_game.game:Platformer"


def test_a_run_is_an_ordinary_recording_with_a_report_and_a_map(sim, maze):
    found = sim.json("bot", "-level=P$aAX", "-record=run", "-out=map.png", "-attempts=2", "-seed=4")
    assert found["truncated"] is False
    assert (found["result"], found["status"], found["passed"]) == ("passed", "PASS", "2/2")
    assert [each["seed"] for each in found["attempts"]] == [4, 5]
    assert (found["moves"], found["pickups"]) == ({"right": 4}, {"taken": 1, "present": 1})
    assert found["path"] == [[x, 0] for x in range(0, 50, 10)]
    assert len(Image.open(sim.path / "map.png").getcolors(1 << 20)) > 20
    assert sim.json("-playback=run")["hash"] == found["hash"]


@pytest.mark.parametrize(
    ("fault", "kind"), [("1 / 0", "ZeroDivisionError"), ("os.abort()", "SIGABRT")]
)
def test_a_crash_that_a_trial_finds_is_recorded_on_the_real_game(sim, maze, fault, kind):
    maze(f"def tick(self, inputs):\n    if self.at == (5, 0): {fault}")
    found = sim.json("bot", "-level=P......X", "-record=run", code=3)
    assert (found["crash"]["type"], found["crash"]["frame"]) == (kind, 9)
    assert "During handling" not in found["crash"]["traceback"]
    assert sim.json("-playback=run", code=3)["crash_outcome"] == "same"


def test_a_recording_that_does_not_replay_is_warned_of(sim, maze):
    maze("def start(self): self.luck = os.urandom(4)")
    assert "does not replay (frame 0, at luck)" in sim.json("bot", "-level=PX")["warnings"][-1]
    failed = sim.json("bot", "-level=P#X", code=1)
    assert failed["status"] == "FAILED_STUCK" and "may not show" in failed["warnings"][-1]


def test_the_heat_map_finds_the_slow_place(sim, maze):
    maze(
        "def tick(self, inputs): self.at == (2, 0) and self.frame < 60 and time.sleep(0.002)",
        "import time",
    )
    found = sim.json("bot", "-level=P..v.", "-wander")
    assert found["heat"][0]["position"] == [20, 0] and found["heat"][0]["milliseconds"] >= 2
    assert found["one_way"] == [{"entry": [40, 0], "trap": True, "places": [[40, 0]]}]


def test_the_overlay_shows_the_plan_and_leaves_the_games_picture_alone(sim, maze, screen):
    maze(
        """
        size = (300, 200)
        def draw(self, surface):
            assert pygame.transform.average_color(surface)[:3] == (0, 0, 0)
        """,
        """
        import pygame
        flip = pygame.display.flip
        def shown():
            print("path", pygame.display.get_surface().get_at((15, 10))[:3])
            flip()
        pygame.display.flip = shown
        """,
    )
    assert "path (255, 255, 255)" in sim.run("bot", "-level=####/P..X", "-render=yes")[0]


@pytest.mark.slow
@pytest.mark.parametrize("level", ["gym", "meadow", "caverns", "tower"])
@pytest.mark.sampled(2)
def test_the_bot_finishes_each_fixed_level_and_its_recording_matches(sim, level):
    assert (
        sim.json("bot", PLATFORMER, f"-level={level}", "-seed=1", "-record=run")["status"] == "PASS"
    )
    assert sim.json(PLATFORMER, "-playback=run")["result"] == "match"


@pytest.mark.slow
def test_levels_are_graded_into_a_table_pictures_and_a_page(sim, maze):
    maze(
        """
        def __init__(self, setup):
            if setup.level == "none":
                raise LevelError("no room")
            super().__init__(setup)
        def measures(self):
            doubts = ["3 coins asked, 1 made"] * ("$" in self.tiles.values())
            return {"size": len(self.tiles), "result": "=cmd()", "check": doubts}
        """,
        "from simreplay.engine import LevelError",
    )
    levels = (f"-level={name}" for name in ("P.X", "P$X", "=P#X<b>", "none"))
    assert sim.json("levels", *levels, "-out=out", code=1)["counts"]["Failed"] == 2
    rows = [*csv.DictReader(io.StringIO((sim.path / "out/levels.csv").read_text()))]
    assert [row["result"] for row in rows] == ["Passed", "Check", "Failed", "Failed"]
    assert (rows[0]["size"], rows[0]["game_result"], rows[2]["level"]) == (
        "3",
        "'=cmd()",
        "'=P#X<b>",
    )
    assert (rows[1]["reason"], rows[3]["reason"]) == (
        "3 coins asked, 1 made",
        "did not generate: no room",
    )
    assert rows[2]["reason"].startswith("cannot be finished: nearest point: (10, 0)")
    page = (sim.path / "out/index.html").read_text()
    assert "<b>" not in page and all(row["picture"] in page for row in rows[:3])
    assert sim.json(f"-playback=out/{rows[0]['recording']}")["result"] == "match"


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("game", "level", "reason"),
    [
        ("dungeon_defects.py:HoleInTheWall", "dungeon:1", "a hole in the outer wall at (3, 0)"),
        ("dungeon_defects.py:KeyBehindItsDoor", "dungeon:1", "Key1 is behind Door1"),
        (None, "map:gap", "end in death (Pit)"),
    ],
)
def test_a_planted_defect_fails_with_its_reason(sim, request, game, level, reason):
    sim.write("gap.txt", ("." * 20 + "\n") * 6 + ".P................E.\n###..............###\n")
    flag = f"-game={request.config.rootpath / 'tests' / game}" if game else PLATFORMER
    [found] = sim.json("levels", flag, f"-level={level}", code=1)["levels"]
    assert found["result"] == "Failed" and reason in found["reasons"][0]


def test_ranges_are_spelt_out():
    assert expanded(["a:9..10,w=1..2", "b08..09"]) == [
        *("a:9,w=1", "a:9,w=2", "a:10,w=1", "a:10,w=2", "b08", "b09")
    ]
    for wrong in ("a:5..1", "a:1..", "a:1..x"):
        with pytest.raises(UsageError, match="-level="):
            expanded([wrong])


@pytest.mark.slow
def test_a_night_has_a_table_of_bots_with_their_maps(sim, maze):
    maze('levels = ["P.X", "P#X", "P.."]')
    found = sim.json("nightly", "-seeds=0", "-restarts=0", "-seed=1", "-timeout=5", code=1)
    rows = [(row["name"], row["status"]) for row in found["rows"] if row["kind"] == "bot"]
    assert rows == [("P.X", "passed"), ("P#X", "failed"), ("P..", "skipped")]
    [failure] = found["failures"]
    assert (
        sim.json(*failure["command"].replace("'", "").replace('"', "").split()[1:], code=1)[
            "progress"
        ]
        == 0
    )
    assert (sim.path / "report/index.html").read_text().count('alt="The map of') == 2
