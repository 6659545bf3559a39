"""A recording of format 1 keeps its verdict, frame and field, beside format 2."""

import shutil
from pathlib import Path

import pytest

from simreplay.engine.maths.fingerprints import fingerprint
from simreplay.playback import verify

HERE = Path(__file__).parent
SAMPLE = sorted(HERE.glob("sample/*.simrec"))
SINE = "63e23cd5"  # of the machine that recorded those
FAULT = (10, "bag['coins'][2]", 10, 11)


@pytest.fixture(autouse=True)
def copies(sim):
    for path in (*HERE.glob("format-1/*"), HERE / "hopper.py", HERE / "script.py"):
        shutil.copy(path, sim.path)
    sim.write("pyproject.toml", '[tool.sim]\ngame = "hopper.py:Hopper"')


def first_difference(told):
    found = told["divergence"]["differences"][0]
    return told["divergence"]["frame"], found["field"], found["recorded"], found["replayed"]


def converted(sim, name, *flags, **environment):
    shutil.copy(name, "new.simrec")
    sim.run("update", "new.simrec", *flags, **environment)
    assert sim.json("info", "new.simrec")["format"] == 2
    return "new.simrec"


@pytest.mark.parametrize("name", ["class.simrec", "slim.simrec"])
def test_it_matches_and_a_planted_fault_is_named(sim, name):
    assert sim.json(f"-playback={name}")["hash"] == "f31390dc65c8d261"
    assert first_difference(sim.json(f"-playback={name}", code=1, FAULT="1")) == FAULT


@pytest.mark.parametrize("path", SAMPLE, ids=lambda path: path.stem)
@pytest.mark.sampled(3)
def test_a_level_of_the_sample_matches_where_its_maths_and_libraries_are_as_they_were(path):
    found = verify("simreplay.sample_game.game:Platformer", path)
    if found.divergence and (found.foreign or fingerprint("sin") != SINE):
        pytest.skip("it was recorded with another machine's maths, or other libraries")
    assert found.result == "match"


def test_a_planted_fault_in_a_script_is_named(sim):
    assert sim.json("-game=script.py", "-playback=script.simrec")["result"] == "match"
    script = Path("script.py")
    script.write_text(script.read_text().replace("0, [], 0", "5, [], 0"))
    told = sim.json("-game=script.py", "-playback=script.simrec", code=1)
    assert first_difference(told)[:2] == (1, "script.x")


@pytest.mark.parametrize(
    ("name", "game"),
    [
        ("class.simrec", "hopper.py:Hopper"),
        ("script.simrec", "script.py"),
        *((path, "simreplay.sample_game.game:Platformer") for path in SAMPLE[:1]),
    ],
    ids=["class", "script", "sample"],
)
@pytest.mark.slow
def test_update_converts_it_and_diff_finds_the_two_formats_equal(sim, name, game):
    assert sim.json("info", str(name))["format"] == 1
    new = converted(sim, name, f"-game={game}")
    assert sim.json(f"-game={game}", f"-playback={new}")["result"] == "match"
    for sides in ((str(name), new), (new, str(name))):
        assert sim.json("diff", *sides)["result"] == "match"


def test_diff_names_a_change_between_the_two_formats(sim):
    new = converted(sim, "class.simrec", "-force", FAULT="1")
    assert first_difference(sim.json("diff", "class.simrec", new, code=1)) == FAULT
    assert first_difference(sim.json("diff", new, "class.simrec", code=1)) == (*FAULT[:2], 11, 10)


@pytest.mark.parametrize("name", ["class.simrec", "slim.simrec"])
def test_update_does_not_convert_one_whose_values_have_changed(sim, name):
    sim.run("update", name, code=1, FAULT="1")
    assert Path(name).read_bytes() == (HERE / "format-1" / name).read_bytes()


@pytest.mark.slow
def test_a_slim_one_must_be_converted_for_diff_and_stays_slim(sim):
    new = converted(sim, "slim.simrec")
    assert sim.json("info", new)["slim"]
    assert first_difference(sim.json(f"-playback={new}", code=1, FAULT="1")) == FAULT
    assert "sim update slim.simrec" in sim.refusal("diff", "slim.simrec", new)
