import contextlib
from pathlib import Path

import pytest

from simreplay.engine import UsageError
from simreplay.playback import LoopRecorder, diff, record
from simreplay.playback.file.format import Kind
from simreplay.playback.file.recording import Recording
from simreplay.playback.run import environment
from simreplay.playback.tools.diff import DiffScope, compare_recordings

pytestmark = pytest.mark.usefixtures("sim")


def peer(name, fault="", frames=9, **options):
    state = {"ships": [{"x": 0, "hp": 9}], "noise": 0, "boss": {"hp": 5}}
    with LoopRecorder(f"{name}.simrec", state, **options) as recorder:
        for n in range(1, frames + 1):
            given = {"p1": [n % 2, 0]}
            exec(fault, {"n": n, "s": state, "given": given})
            recorder.begin_frame(given)
            state["ships"][0]["x"] += given["p1"][0]
            recorder.end_frame(state)


def compared(**scope):
    return compare_recordings(
        Path("a.simrec"), Path("b.simrec"), DiffScope(**scope), any_games=False
    )


def parting(**scope):
    found = compared(**scope)
    listed = found.divergence.differences if found.divergence else ()
    frame = found.divergence and found.divergence.frame
    return found.kind, frame, [(each.field, each.recorded, each.replayed) for each in listed]


@pytest.mark.parametrize("slim", ["", "a", "b"])
def test_only_and_ignore_choose_the_fields_whichever_side_is_slim(slim):
    peer("a", slim=slim == "a")
    peer("b", "s['noise'] += n > 1; s['ships'][0]['hp'] -= n == 6", slim=slim == "b")
    later = "state", 6, [("ships[0]['hp']", 9, 8)]
    assert parting() == ("state", 2, [("noise", 0, 1)])
    assert parting(ignore=("noise",)) == parting(only=("ships",)) == later
    assert parting(only=("boss", "ships[*]['x']")) == parting(frames=1) == (None, None, [])
    with pytest.raises(UsageError, match="-only=shipz matches no field"):
        parting(only=("shipz",))
    with pytest.raises(UsageError, match="nothing to compare"):
        parting(only=("ships",), ignore=("ships",))


def test_only_sees_the_loss_of_what_holds_its_field():
    peer("a")
    peer("b", "if n == 4: s['boss'] = None")
    assert parting(only=("boss['hp']",))[:2] == ("state", 4)


def test_two_slim_recordings_give_the_frame_and_no_fields():
    peer("a", slim=True)
    peer("b", "s['noise'] += n == 4", slim=True)
    assert parting() == ("state", 4, []) and not compared().divergence.is_complete


def test_different_input_is_told_from_different_state_and_from_length():
    peer("a")
    peer("b", "given['p1'][1] += n == 3; given['p1'][0] += n == 7")
    assert parting() == ("input", 3, [("<input>.p1[1]", 0, 1)]) and compared().state_frame == 7
    assert parting(input=False)[:2] == ("state", 7)
    peer("b", frames=5)
    assert parting()[:2] == ("length", 6) and parting(frames=5)[0] is None


def test_the_command_names_platform_and_code_and_refuses_other_games(sim, monkeypatch):
    record(sim.game(), "a", frames=9, seed=1)
    monkeypatch.setattr(environment, "this_platform", lambda: "Windows ARM64")
    record(sim.game("self.x += self.frame == 4"), "b", frames=9, seed=1)
    out = sim.run("diff", "a", "b", code=1)[0]
    for words in ("frame 4", "under the same input", "Windows ARM64 in B", "files: game.py"):
        assert words in out
    peer("other")
    assert "different games: game.py:Game and dict" in sim.refusal("diff", "a", "other.simrec")
    assert "needs two recordings" in sim.refusal("diff", "a")


def test_arguments_that_differ_only_in_where_they_are_split_are_told_apart(sim):
    sim.write("main.py", "import pygame\npygame.init()\npygame.event.wait()")
    flags = "-game=main.py", "-render=no", "-frames=1", "-seed=1"
    sim.run(*flags, "-record=a.simrec", "--", "big map")
    sim.run(*flags, "-record=b.simrec", "--", "big", "map")
    (change,) = compared().changes
    assert change.replace('"', "'") == "the arguments: 'big map' in A, big map in B"


@pytest.mark.parametrize("slim", ["", "a", "b"])
def test_only_covers_an_object_that_has_a_shorter_name_elsewhere(slim):
    alias = "s['me'] = s['ships'][0]; s['move'] = [0, 1, 0]"
    peer("a", alias, slim=slim == "a")
    peer("b", f"{alias}; s['me']['hp'] -= n == 6", slim=slim == "b")
    assert parting(only=("ships",)) == ("state", 6, [("ships[0]['hp']", 9, 8)])
    assert parting(only=("ships[*]['hp']",))[1] == 6
    peer("b", f"{alias}; s['move'] = [1, 0, 1]")
    assert parting(only=("*noise",))[0] is None


@pytest.mark.parametrize(
    ("only", "ignore", "words"),
    [
        ("grid[1]", (), "matches no field"),
        ("grid[2, 0]", (), "matches no field"),
        ("ships[*]['x']", ("*['x']",), "nothing to compare"),
        ("emit()", ("emit()",), "nothing to compare"),
    ],
)
def test_patterns_that_leave_nothing_to_compare_are_no_match(only, ignore, words):
    for name in "ab":
        peer(name, "import numpy; s['grid'] = numpy.zeros((2, 2))")
    assert parting(only=("grid[1, 1]",))[0] is None
    with pytest.raises(UsageError, match=words):
        parting(only=(only,), ignore=ignore)


def test_only_compares_messages_if_it_covers_them(sim):
    record(sim.game(), "./a.simrec", frames=9, seed=1)
    record(sim.game("if self.frame == 4: self.emit('HIT')"), "./b.simrec", frames=9, seed=1)
    assert parting(only=("emit()",))[1] == parting(only=("emit*",))[1] == 4
    assert parting(only=("x",))[0] is None


def test_what_either_run_did_not_compare_is_listed_beside_a_match(sim):
    record(sim.game(), "a", frames=3, seed=1)
    record(sim.game("import threading; self.lock = threading.RLock()"), "b", frames=3, seed=1)
    listed = [{"field": "lock", "what": "RLock", "count": 1}]
    assert sim.json("diff", "b", "b")["uncompared"] == listed
    assert "not compared: lock (RLock)" in sim.run("diff", "a", "b", code=1)[0]


def test_a_file_cut_before_frame_1_is_no_match(sim):
    peer("a")
    with contextlib.closing(Recording(Path("a.simrec"))) as whole:
        ends = [end for kind, _, _, end in whole.file.records() if kind == Kind.STATE]
    for end in (ends[0], ends[1] - 1):
        Path("cut.simrec").write_bytes(Path("a.simrec").read_bytes()[:end])
        for other in ("cut.simrec", "a.simrec"):
            with pytest.raises(UsageError, match=r"cut\.simrec is cut off before frame 1"):
                diff(other, "cut.simrec")
    assert "before frame 1" in sim.refusal("diff", "cut.simrec", "cut.simrec")
    Path("cut.simrec").write_bytes(Path("a.simrec").read_bytes()[: ends[1]])
    assert diff("cut.simrec", "cut.simrec") is None
