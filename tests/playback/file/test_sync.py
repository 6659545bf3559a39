"""`-sync`, and the file that a power loss leaves."""

import contextlib
import errno
import os
import re
import stat

import pytest

from simreplay.engine import UsageError
from simreplay.playback import record, verify
from simreplay.playback.file.recording import Recording

CALLS = []


class Counter:
    def __init__(self, setup):
        self.frame = 0

    def update(self, inputs, dt):
        self.frame += 1
        CALLS.append("update")


@pytest.fixture
def sizes(sim, monkeypatch):
    """The file's size at each of its syncs. Each sync is also noted in CALLS."""
    found = []

    def sync(descriptor):
        synced = os.fstat(descriptor)
        if not stat.S_ISDIR(synced.st_mode):
            CALLS.append("file" if sim.recording.exists() else "draft")
            found.append(synced.st_size)
        elif os.path.samestat(synced, sim.recording.parent.stat()) and sim.recording.exists():
            CALLS.append("entry")

    CALLS.clear()
    monkeypatch.setattr(os, "fsync", sync)
    monkeypatch.setattr(os, "fdatasync", sync, raising=False)
    return found


@pytest.mark.posix("way to sync a folder")
@pytest.mark.parametrize("has_fdatasync", [True, False])
def test_each_input_is_on_the_disk_before_its_update_and_each_state_after(
    sim, sizes, monkeypatch, has_fdatasync
):
    if not has_fdatasync:
        monkeypatch.delattr(os, "fdatasync")
    record(Counter, "run", frames=3, sync=True)
    order = r"draft entry( file)+ update(( file){2,} update){2} file( file)+"
    assert re.fullmatch(order, said())
    data = sim.recording.read_bytes()
    assert sizes[-1] == len(data)
    kept = set()
    for size in sizes:
        (sim.path / "cut.simrec").write_bytes(data[:size])
        with contextlib.closing(Recording(sim.path / "cut.simrec")) as recording:
            kept.add((recording.inputs, recording.frames))
    assert kept == {(0, 0), (1, 0), (1, 1), (2, 1), (2, 2), (3, 2), (3, 3)}


def said():
    return " ".join(CALLS)


def test_nothing_waits_for_the_disk_unless_asked(sizes):
    record(Counter, "run", frames=3)
    assert said() == "update update update"


def test_a_tail_of_zeros_is_refused_with_the_flag_that_plays_every_frame_before_it(sim, sizes):
    record(Counter, "run", frames=6, sync=True)
    data = sim.recording.read_bytes()
    for size in (sizes[6], sizes[6] + 5, sizes[7], sizes[7] + 15):
        sim.recording.write_bytes(data[:size])
        whole = verify(Counter, "run").compared
        sim.recording.write_bytes(data[:size].ljust(len(data) + 4096, b"\0"))
        with pytest.raises(UsageError, match=f"pass -frames={whole} to play"):
            verify(Counter, "run")
        assert verify(Counter, "run", frames=whole).result == "match"


def test_a_sync_that_fails_ends_the_run_with_a_message(sim, monkeypatch):
    def sync(_):
        if sim.recording.exists():
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    monkeypatch.setattr(os, "fdatasync", sync, raising=False)
    with pytest.raises(UsageError, match="disk is full"):
        record(Counter, "run", frames=3, sync=True)


def test_a_device_needs_no_sync(sim):
    assert record(Counter, os.devnull, frames=2, sync=True).result == "ok"
