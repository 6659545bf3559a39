import pytest

WIDGETS = """
class Key:
    def __init__(self, *parts):
        self.parts = parts

    def __eq__(self, other):
        return self.parts == other

    def __hash__(self):
        return hash(self.parts)


def digest(*parts):
    return hash(parts)
"""

GAME = """
import widgets

class Font:
    def render(self):
        pass

font, other = Font(), Font()
drawn = [widgets.digest(x) for x in (None, font, Font, font.render, frozenset([font]))]
assert len({*drawn}) == len(drawn) and widgets.digest(font) == drawn[1] != widgets.digest(other)
assert widgets.digest(1, "a") == hash((1, "a"))
assert {(None, font): 1}[widgets.Key(None, font)]
"""


@pytest.mark.slow
def test_a_hash_that_a_library_keeps_holds_no_address(sim, script):
    sim.write("site-packages/widgets.py", WIDGETS)
    script(GAME)
    sim.environment["PYTHONPATH"] = str(sim.path / "site-packages")
    sim.record(frames=5)
    assert sim.json("-playback=run")["result"] == "match"
    sim.run("check", "run")
