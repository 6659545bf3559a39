"""No cure advises what the game already does."""

import textwrap

import pytest

from simreplay.playback.diagnosis.causes import Remark, SourceLine
from simreplay.playback.diagnosis.conditions import CONDITIONS, KINDS
from simreplay.playback.diagnosis.cures import Clues, cure_for
from simreplay.playback.diagnosis.origins import Origins
from simreplay.playback.diagnosis.tracing.places import Place

#: The kind, the source with the origin on its first line, the set, and words of the cure.
CASES = [
    ("hash-order", "order = sorted(words, key=len)", "words", "leaves ties"),
    ("hash-order", "found = list(words)\nfound.sort(key=len)", "words", "leaves ties"),
    ("hash-order", "found = list(words), sorted(others)", "words", None),
    ("hash-order", "seed = hash(name)", "", "crc32"),
    ("address-order", "target = min(units, key=distance)", "units", "key of min()"),
    ("address-order", "order = sorted(units, key=id)", "", "counter"),
    ("file-order", "names = sorted(os.listdir(), key=len)", "", "leaves ties"),
    ("file-order", "names = os.listdir()\nx = names[0]\nnames.sort()", "", "in spite of sort()"),
    ("file-order", "rows = sorted(os.walk('.'))", "", "in place"),
    ("file-order", "names = os.listdir()\nsorted(others)", "", None),
    ("wall-clock", "now = time.time()\nself.age += dt", "", "self.age"),
    ("wall-clock", "random.seed(time.time())", "", "seed"),
    ("wall-clock", "now = time.time()", "", None),
    ("unseeded-random", "dice = random.Random()\nrng = setup.rng", "", "this Random()"),
    ("unseeded-random", "random.seed()\nrandom.random()", "", "Remove that call"),
    ("unseeded-random", "dice = random.Random()", "", None),
    ("threads", "worker.start()\nworker.join()", "", "on which it is waited for"),
    ("threads", "worker.start()\n', '.join(names)\npygame.time.wait(1)", "", None),
    ("gc-timing", "alive = weakref.WeakSet()", "", "Use a plain one"),
    ("uninitialised-memory", "x = numpy.divide(a, b, where=b)", "", "`out`"),
]


@pytest.mark.parametrize(("kind", "source", "subject", "words"), CASES)
def test_the_cure_fits_the_source(tmp_path, kind, source, subject, words):
    file = tmp_path / "game.py"
    file.write_text(textwrap.dedent(source))
    origin = Remark("", SourceLine.at(Place(str(file), 1, "")), subject=subject)
    cure = cure_for(KINDS[kind], Clues(None, Origins((origin,))))
    assert words in cure and cure != KINDS[kind].advice if words else cure == KINDS[kind].advice


@pytest.mark.slow
def test_joined_threads_are_told_what_they_share_and_not_to_wait(planted):
    skip = "-skip=" + ",".join({condition.kind for condition in CONDITIONS} - {"threads"})
    game = "-game=threads_faults.py:OneGenerator"
    cause = planted.json("check", game, "-frames=12", skip, code=1)["cause"]
    assert cause["origins"][0]["what"] == "self.rng, which 2 threads draw from"
    assert "generator of its own" in cause["advice"] and "Wait" not in cause["advice"]


DICE = """
import random

class Game:
    def __init__(self, setup):
        self.dice, self.x = random.Random(1), 0

    def roll(self):
        return self.dice.random()

    def update(self, inputs, dt):
        self.x += STEP if self.x > 9 else 1

    def draw(self, screen):
        self.roll()
"""


@pytest.mark.parametrize(
    ("step", "cure"), [("self.roll()", "dice is the simulation's"), ("1", "List dice in `ignore`")]
)
@pytest.mark.slow
def test_a_field_that_update_uses_through_a_helper_is_not_to_be_ignored(sim, step, cure):
    sim.write("dice.py", DICE.replace("STEP", step))
    skip = ",".join({condition.kind for condition in CONDITIONS} - {"draw-changes-state"})
    found = sim.json("check", "-game=dice.py:Game", "-frames=3", f"-skip={skip}", code=1)
    assert found["cause"]["advice"].startswith(cure)
