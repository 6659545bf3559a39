"""One replay varies many conditions, and each row must still be true of its own."""

import pytest

from simreplay.playback.diagnosis.conditions import CONDITIONS


def only(*kinds):
    return "-skip=" + ",".join({condition.kind for condition in CONDITIONS} - {*kinds})


def results(found):
    rows = (row for row in found["conditions"] if row["result"] != "skipped")
    return {row["name"]: (row["result"], row.get("frame")) for row in rows}


def test_two_faults_each_fail_their_own_row_and_no_other(sim):
    sim.game(
        """
        import time
        if self.frame == 3: self.trail = os.listdir("rooms")
        if self.frame == 6: self.x = time.time()
        """
    )
    for name in "abc":
        sim.write(f"rooms/{name}", "")
    found = sim.json("check", "-frames=9", only("file-order", "gc-timing"), "-seed=1", code=1)
    # The clock fails the unchanged replay too, but later than the listing does.
    assert results(found) == {
        "unchanged": ("failed", 6),
        "folder order": ("failed", 3),
        "garbage collection": ("failed", 6),
    }


def test_a_condition_that_shared_a_replay_with_a_guilty_one_is_tried_again_without_it(sim):
    sim.game(
        "if self.frame == 400: self.x = len(self.seen); self.seen.append(1)",
        "seen = []\ndef draw(self, surface): self.x += self.frame == 2",
    )
    kinds = only("draw-changes-state", "leftover-state", "gc-timing")
    rows = results(sim.json("check", "-frames=401", kinds, code=1))
    assert rows["drawing"] == ("failed", 3) and rows["second run"] == ("failed", 400)
    assert rows["garbage collection"] == ("passed", None)


def test_a_fault_that_needs_two_conditions_has_a_row_of_its_own(sim):
    update = "self.x = self.was_drawn[0] and type(id).__name__ != 'builtin_function_or_method'"
    sim.game(update, "was_drawn = [False]\ndef draw(self, _): self.was_drawn[0] = True")
    found = sim.json("check", "-frames=3", only("draw-changes-state", "address-order"), code=1)
    failed = [name for name, (result, _) in results(found).items() if result == "failed"]
    assert failed == ["several at once"] == [found["condition"]]


@pytest.mark.parametrize(
    "draw",
    [
        "surface.fill('red' if self.frame == 5 else 'black'); self.x += surface.get_at((1, 1)).r",
        "self.x += self.frame == 5 and surface.fill('red').width",
    ],
)
@pytest.mark.sampled(2)
def test_clipping_hides_no_fault_that_depends_on_what_was_painted(sim, draw):
    sim.game(members=f"def draw(self, surface): {draw}")
    found = sim.json("check", "-frames=9", only("draw-changes-state"), code=1)
    assert results(found)["drawing"] == ("failed", 6)


def test_a_level_that_leaves_something_for_another_is_found(sim):
    members = """
        levels, gravity = ["hills", "cave", "moon"], 9
        def __init__(self, setup):
            self.rng, self.frame, self.x, self.trail = setup.rng, 0, 0, []
            if setup.level == "moon":
                Game.gravity = 1
    """
    sim.game("self.x += self.gravity", members)
    found = sim.json("check", "-frames=3", only("leftover-state"), code=1)
    assert results(found) == {
        "unchanged": ("passed", None),
        "second run": ("passed", None),
        "other seeds first": ("passed", None),
        "other levels first": ("failed", 1),
    }
    assert found["cause"]["kind"] == "leftover-state"
