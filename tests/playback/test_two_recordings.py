from pathlib import Path

import pytest

from simreplay.engine import UsageError
from simreplay.playback import LoopRecorder, record, surroundings
from simreplay.playback.two_recordings import Scope, compare_recordings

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
    return compare_recordings(Path("a.simrec"), Path("b.simrec"), Scope(**scope), any_games=False)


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
    monkeypatch.setattr(surroundings, "this_platform", lambda: "Windows ARM64")
    record(sim.game("self.x += self.frame == 4"), "b", frames=9, seed=1)
    out = sim.run("diff", "a", "b", code=1)[0]
    for words in ("frame 4", "under the same input", "Windows ARM64 in B", "files: game.py"):
        assert words in out
    peer("other")
    assert "different games: game.py:Game and dict" in sim.refusal("diff", "a", "other.simrec")
    assert "needs two recordings" in sim.refusal("diff", "a")


def test_arguments_that_differ_only_in_where_they_are_split_are_told_apart(sim):
    sim.write("main.py", "import pygame\npygame.event.wait()")
    flags = "-game=main.py", "-render=no", "-frames=1", "-seed=1"
    sim.run(*flags, "-record=a.simrec", "--", "big map")
    sim.run(*flags, "-record=b.simrec", "--", "big", "map")
    (change,) = compared().changes
    assert change.replace('"', "'") == "the arguments: 'big map' in A, big map in B"
