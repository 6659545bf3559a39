"""What a class game is promised, and what it is told when it does not fit."""

import random
import sys

import numpy
import pytest

from simreplay.engine import UsageError
from simreplay.playback import record, verify


def log(sim):
    return (sim.path / "log").read_text().split()


def test_draw_is_called_once_after_each_capture_and_only_when_rendering(sim):
    game = sim.game(
        members="""
        size = (32, 16)
        def state(self):
            print("capture", file=open("log", "a"))
            return self.x
        def draw(self, surface):
            print(f"draw{surface.get_width()}", file=open("log", "a"))
    """
    )
    record(game, "run", frames=2, render="offscreen")
    verify(game, "run")
    assert log(sim) == ["capture", "draw32"] * 3 + ["capture"] * 3


def test_members_are_looked_up_on_the_class_and_not_the_instance(sim):
    game = sim.game("self.state, self.ignore, self.draw = 'menu', ['x'], 3; self.x += fault")
    record(game, "run", frames=9, render="offscreen")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAULT", "5")
        assert verify(game, "run").divergence.differences[0].field == "x"


@pytest.mark.parametrize("ending", ["self.done = self.frame == 5", "self.frame == 5 and exit()"])
def test_a_game_can_end_its_run(sim, ending):
    game = sim.game(ending)
    results = record(game, "run", frames=99), verify(game, "run")
    assert [(r.result, r.frames, r.ending) for r in results] == [
        ("ok", 5, "done"),
        ("match", 5, "done"),
    ]


def test_a_done_that_is_not_a_flag_ends_nothing(sim):
    assert record(sim.game("self.done = ['quest']"), "run", frames=9).frames == 9


def test_the_global_generators_are_seeded_compared_and_put_back(sim, monkeypatch):
    sim.write(
        "game.py",
        """
        import os, random, numpy
        AT_IMPORT = random.random()
        class Game:
            def __init__(self, setup):
                self.drawn = [AT_IMPORT, random.random(), numpy.random.rand()]
            def update(self, inputs, dt):
                eval(os.environ.get("FAULT", "0"))
            def state(self):
                return self.drawn
    """,
    )
    before = random.getstate(), numpy.random.get_state()[1].tolist()
    hashes = [record("game.py:Game", "run", frames=3, seed=seed).hash for seed in (2, 1, 1)]
    assert hashes[0] != hashes[1] == hashes[2]
    assert (random.getstate(), numpy.random.get_state()[1].tolist()) == before
    for name in ("random", "numpy.random"):
        monkeypatch.setenv("FAULT", f"{name}.random()")
        assert [d.field for d in verify("game.py:Game", "run").divergence.differences] == [name]


def test_setup_and_inputs_may_be_kept_and_the_game_copied(sim):
    game = sim.game("""
        import copy, pickle
        self.inputs, self.before = inputs, getattr(self, "inputs", None)
        copy.deepcopy(self).emit("COPIED")
        pickle.loads(pickle.dumps(self.emit))("LOST")
    """)
    record(game, "run", frames=30)
    assert verify(game, "run").result == "match"
    assert sim.json("info", "run")["messages"] == {"COPIED": 30}


def test_levels_default_to_the_first_and_admit_families(sim):
    game = sim.game(members="levels = ['easy', 'hard']\nlevel_families = ['maze']")
    levels = [
        record(game, "run", frames=1, level=level).level for level in (None, "hard", "maze:7")
    ]
    assert levels == ["easy", "hard", "maze:7"]
    with pytest.raises(UsageError, match=r"no level 'hrad'\. Did you mean 'hard'\?\n.*maze:NAME"):
        record(game, "run", frames=1, level="hrad")


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ("update = None", "no update method"),
        ("def update(self): pass", r"update\(self, inputs, dt\)"),
        ("def __init__(self): pass", r"__init__\(self, setup\)"),
        ("def draw(self): pass", r"draw\(self, surface\)"),
        ("controls = ['jump']", "Game.controls: Unknown input 'jump'"),
        ("controls = 'left right'", "must be a list of strings"),
        ("size = 32", r"\(width, height\)"),
        ("def update(self, i, dt): i.held('spcae')", r"(?s)Did you mean 'space'.*at game.py:\d+"),
        ("def update(self, i, dt): self.emit('HIT', self)", "takes names"),
        ("def broken(:", "cannot be imported: SyntaxError"),
        ("import no_such_library", r"(?s)at game.py:\d+.*Install no_such_library"),
        ("exit()", "cannot be imported: SystemExit"),
    ],
)
def test_a_game_that_does_not_fit_is_told_why(sim, members, message):
    with pytest.raises(UsageError, match=message):
        record(sim.game(members=members), "run", frames=1, render="offscreen")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gaem.py:Game", "Did you mean 'game.py'"),
        ("game.py:Gaem", "Did you mean 'Game'"),
        ("game.py:os", "not a class"),
        ("game.py", "without showing a frame"),
        ("game.py:", "names no game"),
        ("ga\0me.py:Game", "is no path of a file"),
        pytest.param(
            "~no-such-user/game.py:Game",
            "is no path of a file",
            marks=pytest.mark.posix("look-up of a user"),
        ),
        ("no.such:Game", "cannot be imported"),
    ],
)
def test_a_wrong_name_for_the_game_is_told_why(sim, name, message):
    sim.game()
    with pytest.raises(UsageError, match=message):
        record(name, "run", frames=1)


def test_a_class_can_be_given_itself(sim):
    class Counter:
        def __init__(self, setup):
            self.n = 0

        def update(self, inputs, dt):
            self.n += 1

    path = sys.path.copy()
    record(Counter, "run", frames=5)
    assert (verify(Counter, "run").result, sys.path) == ("match", path)
