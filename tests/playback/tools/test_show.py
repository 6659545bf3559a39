import csv
import shutil
from pathlib import Path

import pytest
from PIL import Image

from simreplay.engine import UsageError
from simreplay.playback import open_recording, record

LEDGER = """
self.purse = {"gold": self.frame // 10, "note": "=1+1" if self.frame < 30 else "a;b"}
self.boss = [self.frame] if 20 <= self.frame < 22 else None
self.x += fault
"""


@pytest.fixture(autouse=True)
def recorded(sim):
    record(sim.game(LEDGER), "run", frames=40, seed=1, ignore=["trail"])


def test_the_table_has_the_frames_on_which_something_changed(sim):
    out = sim.run("show", "run", "-field=purse['gold']", "-field=boss[0]", "-from=5")[0]
    assert [line.split() for line in out.splitlines()[1:]] == [
        ["frame", "purse['gold']", "boss[0]"],
        *(["5", "0", "<absent>"], ["10", "1", "<absent>"], ["20", "2", "20"], ["21", "2", "21"]),
        *(["22", "2", "<absent>"], ["30", "3", "<absent>"], ["40", "4", "<absent>"]),
    ]


def test_json_csv_and_the_api_have_every_frame_with_no_game_at_hand(sim):
    (sim.path / "game.py").unlink()
    rows = sim.json("show", "run", "-field=purse")["rows"]
    assert [row["values"].get("purse['gold']") for row in rows] == [
        None,
        *(n // 10 for n in range(1, 41)),
    ]
    with open_recording("run") as recording:
        assert [row._asdict() for row in recording.rows("purse")] == rows
    sim.run("show", "run", "-field=purse[*]", "-from=29", "-to=30", "-out=a/b.csv")
    assert [*csv.reader((sim.path / "a/b.csv").read_text().splitlines())] == [
        ["frame", "purse['gold']", "purse['note']"],
        ["29", "2", "'=1+1"],
        ["30", "3", "a;b"],
    ]


def test_a_plot_rises_with_its_field(sim):
    sim.run("show", "run", "-field=frame", "-field=purse['note']", "-field=boss", "-out=a.png")
    with Image.open("a.png") as plot:
        blue = [[y for y in range(180) if plot.getpixel((x, y))[0] < 40] for x in (200, 500, 900)]
    assert max(blue[0]) > max(blue[1]) > max(blue[2])


def test_a_slim_recording_is_replayed_and_only_as_far_as_it_matches(sim):
    record("game.py:Game", "slim", frames=40, seed=1, slim=True)
    asked = "-field=x", "-to=24"
    assert (
        sim.json("show", "slim", *asked, FAULT="25")["rows"]
        == sim.json("show", "run", *asked)["rows"]
    )
    assert "diverges on frame 25" in sim.refusal("show", "slim", "-field=x", FAULT="25")
    with open_recording("slim") as recording, pytest.raises(UsageError, match="Pass its game"):
        recording.rows("x")


def test_a_recording_of_format_1_has_its_values_too():
    shutil.copy(Path(__file__).parents[2] / "released/format-1/class.simrec", "old.simrec")
    with open_recording("old.simrec") as recording:
        assert [row.values["frame"] for row in recording.rows("frame", first=28)] == [28, 29, 30]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-field=purze", "Did you mean 'purse'?"),
        ("-field=boss[0] -to=9", "no field in frames 0 to 9"),
        ("-field=trail[0]", "was ignored"),
        ("-field=x -to=41", "has frames 0 to 40"),
        ("-field=x -out=x.txt", ".csv or .png"),
        ("", "Name a field"),
    ],
)
def test_a_wrong_call_names_its_cause(sim, flags, words):
    assert words in sim.refusal("show", "run", *flags.split())
