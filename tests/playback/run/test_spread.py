def follow(sim, frames):
    sim.record(frames=frames)
    return sim.json("-playback=run", "-keep-going", code=1, FAULT="10")


def test_a_divergence_that_heals_is_seen_to_on_its_very_frame(sim):
    sim.game("self.heat = max(0, getattr(self, 'heat', 0) - 1) + 333 * fault")
    found = follow(sim, 400)
    assert (found["divergence"]["frame"], found["frames"]) == (10, 400)
    first, *_, last_apart, healed = found["spread"]
    assert first == {
        "frame": 10,
        "count": 1,
        "fields": ["heat"],
        "largest": {"field": "heat", "error": 333},
    }
    assert (last_apart["frame"], last_apart["largest"]["error"]) == (342, 1)
    assert healed == {"frame": 343, "count": 0}
    assert "It heals on frame 343" in sim.run("-playback=run", "-keep-going", code=1, FAULT="10")[0]


def test_a_divergence_that_spreads_is_followed_to_the_last_frame(sim):
    sim.game(
        """
        old = getattr(self, "wave", {n: 0.0 for n in range(80)})
        self.wave = {n: old[n] or 2 * old.get(n - 1, fault / 2) for n in old}
        """
    )
    rows = follow(sim, 300)["spread"]
    assert [row["count"] for row in rows[:3]] == [1, 2, 3] and len(rows) < 200
    assert (rows[-1]["frame"], rows[-1]["count"]) == (300, 80)
    assert rows[-1]["largest"] == {"field": "wave[79]", "error": 2.0**79}


def test_it_changes_nothing_for_a_match_and_needs_a_playback(sim):
    sim.game()
    sim.record()
    assert sim.json("-playback=run", "-keep-going") == sim.json("-playback=run")
    assert "needs -playback" in sim.refusal("-keep-going", "-frames=1")
