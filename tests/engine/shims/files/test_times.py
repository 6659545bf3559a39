import os

import pytest

from simreplay.playback import record, verify
from simreplay.playback.tools.info import read_info

WAYS = [
    "os.stat(name).st_mtime",
    "os.stat(name)[8]",
    "os.lstat(name).st_ctime_ns",
    "os.path.getmtime(name)",
    "pathlib.Path(name).stat().st_mtime",
    "os.stat(name)",
    "[entry.stat().st_mtime for entry in os.scandir()]",
    "os.fstat(file.fileno()).st_mtime_ns",
]


@pytest.mark.parametrize("way", WAYS)
def test_the_time_of_a_file_that_the_run_writes_is_replayed(matches, way):
    loop = f"with open(name, 'w') as file:\n    seen = {way}"
    matches("import pathlib\nname = 'theme.json'", loop, frames=10)


def test_a_replay_in_a_newer_checkout_sees_the_recorded_times(sim, script):
    sim.write("game/level.txt", "#")
    os.utime("game/level.txt", ns=(1, 1_500_000_000_123_456_700))
    game = script(
        "made = os.path.getmtime('level.txt')",
        "assert os.stat('level.txt').st_mtime_ns == 1_500_000_000_123_456_700",
    )
    assert record(game, "run", frames=5, seed=1).crash is None
    os.utime("game/level.txt")
    assert verify(game, "run").result == "match"


def test_file_times_are_not_listed_as_traffic(matches, sim):
    matches("made = os.path.getmtime('main.py')")
    assert read_info(sim.path / "recordings/run.simrec").traffic == ()
