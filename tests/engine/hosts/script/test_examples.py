"""Games that are not ours: the examples in pygame's and pymunk's wheels."""

import importlib.util
import re
import shutil
from pathlib import Path

import pytest

#: A constant of play, what it is changed to, and further flags.
EXAMPLES = {
    "pygame/aliens": (
        r"self\.rect\.top = self\.rect\.bottom \+ 1",
        "self.rect.top = self.rect.bottom + 2",
    ),
    "pygame/chimp": (r"self\.move = 18", "self.move = 17"),
    "pygame/stars": (r"(\* 1\.05|uniform\(-5, 5\))", r"\1 * 1.01"),
    "pymunk/platformer": (r"-1000", "-1001"),
    "pymunk/arrows": (r"drag_constant = 0\.0002", "drag_constant = 0.0003"),
    "pymunk/flipper": (r"40000", "40001"),
    "pymunk/box2d_pyramid": (r"mass = 1\.0", "mass = 1.5"),
    "pymunk/copy_and_pickle": (r"gravity = 0, 1000", "gravity = 0, 1001", "-never=l"),
}


@pytest.mark.parametrize("example", EXAMPLES)
@pytest.mark.slow
def test_an_example_matches_and_diverges_once_a_constant_is_changed(sim, example):
    library, name = example.split("/")
    old, new, *flags = EXAMPLES[example]
    folder = Path(importlib.util.find_spec(library).origin).parent / "examples"
    script = Path(shutil.copytree(folder, "examples"), f"{name}.py")
    before = sorted(script.parent.rglob("*"))
    recorded = sim.record(f"-game={script}", *flags, frames=250)
    assert recorded["frames"] == 250 or (recorded["ending"] == "done" and recorded["frames"] > 100)
    replayed = sim.json(f"-game={script}", "-playback=run")
    assert (replayed["result"], replayed["hash"]) == ("match", recorded["hash"])
    assert sorted(script.parent.rglob("*")) == before
    edited, count = re.subn(old, new, script.read_text(encoding="utf-8"))
    assert count
    script.write_text(edited, encoding="utf-8")
    assert sim.json(f"-game={script}", "-playback=run", code=1)["divergence"]["differences"]
