import json
import os
import pickle
import zipfile
from pathlib import Path

import pytest
from fuzzing import file_of, records_of

from simreplay.engine import UsageError
from simreplay.playback import LoopPlayback, LoopRecorder, diff, record, verify
from simreplay.playback.file import records
from simreplay.playback.file.format import Kind
from simreplay.playback.file.recording import Recording
from simreplay.playback.tools import pack
from simreplay.playback.tools.info import read_info

AT_HOME = """
import json, sys
from pathlib import Path
import pygame
from simreplay.engine import emit

SAVE = Path.home() / ".mygame" / "state.json"
saved, given = json.loads(SAVE.read_text()), sys.argv[1]
pygame.display.set_mode((9, 9))
for frame in range(5):
    emit("OPENED", entity=str(SAVE))
    pygame.display.flip()
open(Path.home() / saved["file"])
"""


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.slow
def test_every_command_that_reads_a_recording_reads_a_pack(sim):
    sim.game("self.x += fault * 1000\nif inputs.pressed('left') and self.frame > 20: {}['key']")
    crash = sim.record(frames=500, code=3)["crash"]
    source = sim.recording.read_bytes()
    made = sim.json("pack", "run", "-out=bug.zip")
    assert sim.recording.read_bytes() == source
    assert made["report"] == contents("bug.zip")["report.md"].decode()
    for words in ("sim -game=game.py:Game -playback=bug.zip", "KeyError: 'key'", "pymunk "):
        assert words in made["report"]
    assert sim.json("diff", "run", "bug.zip")["result"] == "match"
    sim.recording.unlink()
    assert sim.json("info", "bug.zip")["crash"]["line"] == crash["line"]
    replayed = sim.json("-playback=bug.zip", "-keep-going", code=3, FAULT="9")
    assert replayed["crash_outcome"] == "same" and replayed["spread"][-1]["fields"] == ["x"]
    assert replayed["divergence"]["differences"][0]["field"] == "x"
    assert (
        sim.json("shrink", "bug.zip", "-record=small", "-budget=1")["crash"]["type"] == "KeyError"
    )
    assert sim.json("pack", "bug.zip", "-out=again.zip")["frames"] == crash["frame"] - 1
    assert "is slim" in sim.refusal("info", "bug.zip", "-fields")


@pytest.mark.slow
def test_a_slim_recording_is_explained_though_it_cannot_name_every_field(sim):
    sim.game(
        "from random import Random\n"
        "self.dust = [Random().random() * (self.frame > 4) for _ in range(99)]"
    )
    sim.record("-slim", frames=9)
    found = sim.json("explain", "run", code=1)
    assert (found["cause"]["kind"], found["divergence"]["frame"]) == ("unseeded-random", 5)
    assert found["divergence"]["complete"] is False
    assert found["divergence"]["suspects"][0]["count"] > 80
    assert "likeliest first:\n    dust[" in sim.run("-playback=run", code=1)[0]


def test_no_home_folder_goes_in_and_the_pack_replays_in_another(sim):
    tester, developer = sim.path / "ann secret", sim.path / "bob"
    for home in (tester, developer):
        sim.write(home / "code/main.py", AT_HOME)
    sim.write(tester / ".mygame/state.json", json.dumps({"file": "gone", "in": str(tester / "x")}))
    sim.write("elsewhere/nothing", "")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sim, "path", sim.path / "elsewhere")
        flags = f"-game={tester}/code/main.py", "-record=run", "-render=no", "-json"
        sim.run(*flags, "--", str(tester / "a.map"), code=3, HOME=str(tester))
        made = sim.json("pack", "run", "-out=../bug.zip", HOME=str(tester))
    assert [name for name, data in contents("bug.zip").items() if b"secret" in data] == []
    assert 'File "main.py"' in made["report"] and made["saves"] == ["~/.mygame/state.json"]
    found = sim.json("-game=bob/code/main.py", "-playback=bug.zip", code=3, HOME=str(developer))
    assert (found["crash_outcome"], found["compared"], "divergence" in found) == ("same", 5, False)


@pytest.mark.parametrize(
    "path", ["/home/ann/x", "/Users/ann/x", r"C:\Users\Ann Lee\x", r"C:\\Users\\ann\\x"]
)
def test_another_machines_home_folder_is_taken_out_too(sim, path):
    record(sim.game(f"raise ValueError({path!r}, '```')"), "run", frames=5)
    report = pack.pack(sim.recording, sim.path / "bug.zip").report
    assert "ann" not in report.lower().replace("cannot", "") and "````\nTraceback" in report


def test_a_home_folder_in_a_loops_input_is_taken_out_and_put_back(sim):
    given = {"load": f"{Path.home().as_posix()}/a.map"}
    with LoopRecorder("run", 0) as recorder:
        recorder.begin_frame(given)
    pack.pack(sim.recording, sim.path / "bug.zip")
    assert b'"<simreplay:home>/a.map"' in contents("bug.zip")["recording.simrec"]
    assert next(iter(LoopPlayback("bug.zip", 0))) == given


def test_a_home_folder_in_a_save_file_that_is_not_text_is_warned_of(sim):
    (sim.path / "save.bin").write_bytes(pickle.dumps("/home/ann/x"))
    sim.write(
        "main.py", "import pygame\nopen('save.bin').close()\npygame.init()\npygame.event.wait()"
    )
    sim.record("-game=main.py", frames=2)
    assert "save.bin holds a home folder" in sim.json("pack", "run")["warnings"][0]


def test_a_long_recording_is_thinned_to_fit_and_still_names_the_frame(sim, monkeypatch):
    game = sim.game("self.dust = [self.rng.random() + fault for _ in range(50)]")
    record(game, "run", frames=400, seed=1)
    monkeypatch.setattr(pack, "LARGEST", 20_000)
    made = pack.pack(sim.recording, sim.path / "bug.zip")
    assert made.size <= 20_000 and "To fit" in made.warnings[0]
    assert verify(game, "bug.zip").result == "match"
    monkeypatch.setenv("FAULT", "333")
    assert verify(game, "bug.zip").divergence.frame == 333


def test_what_is_no_pack_is_refused_by_its_cause(sim, monkeypatch):
    record(sim.game(), "run", frames=200)
    whole, path = sim.recording.read_bytes(), sim.path / "bug.zip"

    def zipped(files, method=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(path, "w", method) as archive:
            for name in files:
                archive.writestr(name, files[name])

    def refusal():
        with pytest.raises(UsageError) as error:
            read_info(path)
        return str(error.value)

    zipped({"bug/a.simrec": whole, "__MACOSX/bug/._a.simrec": b""})
    assert diff(path, "run") is None
    packed = path.read_bytes()
    for mangled in (packed[:-40], packed[:200] + b"?" + packed[201:], b"PK"):
        path.write_bytes(mangled)
        assert "is damaged" in refusal()
    for files, words in (
        ({"photo.png": b""}, "not a pack: it holds no"),
        ({"a.simrec": whole, "b.simrec": whole}, "holds 2"),
        ({"a.simrec": packed}, "not a simreplay recording"),
    ):
        zipped(files)
        assert words in refusal()
    zipped({"a.simrec": whole}, zipfile.ZIP_BZIP2)
    assert "another method" in refusal()
    zipped({"a.simrec": bytes(3 << 20)})
    monkeypatch.setattr(records, "MAX_UNPACKED", 2 << 20)
    assert "unpacks to 3 MiB, and the limit is 2 MiB" in refusal()


@pytest.mark.parametrize(
    ("out", "words"),
    [
        ("game.py/bug.zip", "is a file, not a folder"),
        ("bug.txt", "bug.zip"),
        ("run.zip", "would replace"),
    ],
)
def test_a_pack_that_cannot_be_written_leaves_nothing_and_harms_nothing(sim, out, words):
    record(sim.game(), "run", frames=5)
    source = pack.pack(sim.recording, sim.path / "run.zip")
    before = sorted(os.listdir()), contents("run.zip")
    with pytest.raises(UsageError, match=words):
        pack.pack(sim.path / source.pack, sim.path / out)
    assert (sorted(os.listdir()), contents("run.zip")) == before


def test_a_kind_of_record_that_pack_does_not_list_is_carried_in_its_place(sim, monkeypatch):
    record(sim.game(), "run", frames=3)
    records = records_of(sim.recording.read_bytes())
    at = [n for n, (kind, _) in enumerate(records) if kind == Kind.INPUT][1] + 1
    sim.recording.write_bytes(file_of([*records[:at], (99, b"new"), *records[at:]]))
    take = Recording._take  # as the reader will be, once it is taught the new kind
    monkeypatch.setattr(
        Recording, "_take", lambda self, kind, *x: kind == 99 or take(self, kind, *x)
    )
    pack.pack(sim.recording, sim.path / "run.zip")
    packed = records_of(zipfile.Path("run.zip", "recording.simrec").read_bytes())
    kinds = [kind for kind, _ in packed]
    assert (99, b"new") in packed and kinds[: kinds.index(99)].count(Kind.INPUT) == 2
    assert kinds[kinds.index(99) - 1 : kinds.index(99) + 2] == [Kind.INPUT, 99, Kind.STATE]
