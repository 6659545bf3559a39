"""A recording of each kind that 0.2.0 makes opens whole, and replays. None may be made again."""

import contextlib
import shutil
from pathlib import Path

import pytest

from simreplay.playback.file.recording import Recording
from simreplay.playback.file.values import Values
from simreplay.statediff.compare.decode import decode

HERE = Path(__file__).parent
#: The game, the frames and the last hash.
RECORDINGS = {
    "class.simrec": ("-game=hopper.py:Hopper", 30, "98d158830000ec67"),
    "slim.simrec": ("-game=hopper.py:Hopper", 30, "98d158830000ec67"),
    "pack.zip": ("-game=hopper.py:Hopper", 24, "5d84e410a91510ef"),
    "online.simrec": ("-game=online.py", 30, "f4f944c06127c67a"),
    "environment.simrec": ("-env=kinds.py:Walk", 30, "d29ddd9f55f83e79"),
    "portable.simrec": ("-game=kinds.py:Orbit", 30, "de4d33890ef9e2f3"),
    "loop.simrec": ("-game=kinds.py:make,step", 30, "1be63f395c4d9226"),
}


@pytest.mark.parametrize("name", RECORDINGS)
def test_it_opens_whole(name):
    with contextlib.closing(Recording(HERE / "format-2" / name)) as recording:
        assert (recording.frames, f"{recording.hash:016x}") == RECORDINGS[name][1:]
        assert recording.header.format == 2 and recording.ending
        values = Values(recording)
        for number, frame in () if recording.header.slim else enumerate(recording):
            assert values[number].hash == frame.hash and decode(values[number].data)


@pytest.mark.parametrize("name", RECORDINGS)
def test_it_replays_with_no_server_and_no_save_file(sim, name):
    for game in ("hopper.py", "online.py", "kinds.py"):
        shutil.copy(HERE / game, sim.path)
    flag, frames, last_hash = RECORDINGS[name]
    found = sim.json(flag, f"-playback={HERE / 'format-2' / name}", code=3 * (frames < 30))
    assert (found["compared"], found["hash"], found.get("divergence")) == (frames, last_hash, None)
