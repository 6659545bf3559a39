import json

import pytest

from simreplay.engine import UsageError
from simreplay.playback import diff, record, verify
from simreplay.playback.run import environment


@pytest.fixture
def replay(sim, monkeypatch):
    """Records a game, and replays it with `fault` true on one frame."""

    def play(update, fault, members="", render="no", **options):
        game = sim.game(update, members)
        record(game, "run", frames=600, seed=1, render=render)
        monkeypatch.setenv("FAULT", str(fault))
        return verify(game, "run", **options)

    return play


def fields(result):
    return result.divergence.frame, [found.field for found in result.divergence.differences]


@pytest.mark.parametrize("frame", [1, 255, 256, 257, 600])
def test_the_first_frame_and_field_that_differ_are_named(replay, frame):
    result = replay("self.trail[0] += fault", frame)
    assert (result.result, result.frames, fields(result)) == (
        "diverged",
        frame,
        (frame, ["trail[0]"]),
    )
    found = result.divergence.differences[0]
    assert found.replayed == found.recorded + 1


def test_frame_zero_is_compared(replay):
    assert fields(replay("pass", 0, "def state(self): return {'on': os.environ.get('FAULT')}")) == (
        0,
        ["on"],
    )


def test_a_difference_that_lasts_one_frame_of_a_quiet_field_is_caught(replay):
    assert fields(replay("self.glitch = fault", 400)) == (400, ["glitch"])


def test_a_message_that_differs_is_a_divergence(replay):
    result = replay("if self.frame == 9: self.emit('HIT', 'Orc' if fault else 'Bat', 'Player')", 9)
    assert fields(result) == (9, ["emit()"])
    assert result.divergence.differences[0].replayed == "[HIT Orc by Player]"


@pytest.mark.parametrize(
    ("update", "frame"),
    [("self.done = fault", 7), ("self.done = self.frame == 7 and not fault", 7)],
)
def test_a_game_that_ends_on_another_frame_diverges_though_its_state_hides_it(
    replay, update, frame
):
    assert fields(replay(update, 7, "def state(self): return [self.x]")) == (frame, ["done"])


def test_ignore_at_playback_applies_to_both_sides_and_to_nothing_else(replay):
    update = "self.noise = os.urandom(4); self.x += fault"
    assert fields(replay(update, 300, ignore=["noise"])) == (300, ["x"])
    assert verify("game.py:Game", "run", ignore=["noise", "x"]).result == "match"


def test_the_recordings_own_ignore_patterns_hold_and_are_reported(sim):
    game = sim.game("self.noise = os.urandom(4)")
    recorded = record(game, "run", frames=9, ignore=["noise", "nosie"])
    assert "The ignore pattern 'nosie' matched no field." in recorded.warnings
    result = verify(game, "run")
    assert (result.result, result.ignored) == ("match", ("noise", "nosie"))


def test_a_game_with_no_state_is_warned_of(sim):
    assert (
        "next to no fields"
        in record(sim.game(members="def state(self): pass"), "run", frames=1).warnings[0]
    )


def test_the_first_nan_in_a_body_gets_one_warning_with_its_frame_and_field(sim):
    game = sim.game("""
        import pymunk
        self.ball = pymunk.Body(1, 1)
        self.ball.velocity = 0, float("nan" if self.frame >= 4 else 0)
    """)
    warning = "ball.velocity.y is NaN on frame 4."
    assert record(game, "run", frames=9).warnings.count(warning) == 1
    result = verify(game, "run")
    assert (result.result, result.warnings) == ("match", (warning,))
    assert sim.json("info", "run")["warnings"] == [warning]


def test_a_changed_library_or_platform_is_named_beside_a_divergence_only(sim, monkeypatch):
    game = sim.game("self.x += fault")
    with monkeypatch.context() as patch:
        older = environment.versions() | {"pymunk": "5.0"}
        patch.setattr(environment, "versions", lambda: older)
        patch.setattr(environment, "this_platform", lambda: "Unix vax")
        record(game, "run", frames=9)
    assert verify(game, "run").changes == ()
    monkeypatch.setenv("FAULT", "3")
    changes = " | ".join(verify(game, "run").changes)
    assert "pymunk: 5.0 then" in changes and "vax then" in changes and "code" not in changes


@pytest.mark.slow
def test_the_same_seed_gives_the_same_run_and_playback_restores_the_hash_seed(sim):
    sim.game("self.order = ''.join(set('abcdefghij'))")
    first = sim.record(PYTHONHASHSEED="1")
    assert sim.record(PYTHONHASHSEED="2")["hash"] == first["hash"] != sim.record("-seed=8")["hash"]
    assert sim.json("-playback=run", PYTHONHASHSEED="3")["result"] == "match"
    in_process = sim.json("-playback=run", "-in-process", code=1, PYTHONHASHSEED="3")
    assert "hash seed" in in_process["changes"][0]


def test_a_drawn_recording_that_diverges_undrawn_is_told_to_draw(sim):
    sim.game(members="def draw(self, surface): self.rng.random()")
    sim.record("-render=offscreen")
    assert "Try -render=offscreen." in sim.run("-playback=run", code=1)[0]
    assert sim.json("-playback=run", "-render=offscreen")["result"] == "match"


def test_compare_no_plays_the_input_and_claims_no_match(sim):
    sim.game("self.x = os.urandom(1)[0]")
    sim.record()
    result = sim.json("-playback=run", "-compare=no")
    assert (result["result"], result["frames"]) == ("ok", 50)


def test_a_shortened_playback_says_so(sim):
    sim.game()
    sim.record()
    assert sim.run("-playback=run", "-frames=20")[0].startswith(
        "MATCH on the first 20 frames of 50"
    )


@pytest.mark.slow
def test_break_opens_the_debugger_before_that_update_and_the_time_out_rests(sim):
    sim.game()
    sim.record()
    typed = "p 'at', self.frame\nimport time; time.sleep(2.5)\nc\n"
    out, err = sim.run("-playback=run", "-break=20", "-timeout=1", "-json", typed=typed)
    assert "('at', 19)" in err and json.loads(out)["result"] == "match"
    assert (
        sim.run("-playback=run", "-break=20", typed="q\n", code=130)[0].count("STOPPED at frame 19")
        == 1
    )


def test_another_game_is_refused_with_the_flag_to_pass(sim):
    record(sim.game(), "run", frames=1)
    sim.write("other.py", "open('ran', 'w')")
    with pytest.raises(UsageError, match=r"Pass -game=game\.py:Game if you trust"):
        verify("other.py:Game", "run")
    assert not (sim.path / "ran").exists()


def test_two_recordings_part_in_state_in_input_or_in_length(sim, monkeypatch):
    game = sim.game("self.x += fault", "def state(self): return {'x': self.x}")
    for name, frames, timestep in (
        ("a", 20, None),
        ("same", 20, None),
        ("short", 9, None),
        ("slow", 20, 1),
    ):
        record(game, name, frames=frames, seed=1, timestep=timestep)
    monkeypatch.setenv("FAULT", "5")
    record(game, "faulty", frames=20, seed=1)
    found = [diff("a", other) for other in ("faulty", "short", "slow")]
    assert [(d.frame, d.differences[0].field) for d in found] == [
        (5, "x"),
        (10, "<frames>"),
        (1, "<input>"),
    ]
    assert diff("a", "same") is None and diff("a", "faulty", ignore="x") is None


def test_the_plain_paths_replay_what_the_fast_ones_recorded(sim):
    recorded = sim.record(frames=100)
    replayed = sim.json("-playback=run", SIMREPLAY_PLAIN="1")
    assert (replayed["result"], replayed["hash"]) == ("match", recorded["hash"])


def test_garbage_is_collected_on_the_same_frames_in_playback(sim):
    sim.game("""
        import weakref
        self.alive = getattr(self, "alive", None) or weakref.WeakSet()
        for _ in range(7):
            self.alive.add(unit := type(self).__new__(type(self)))
            unit.itself = unit
        self.most = max(getattr(self, "most", 0), len(self.alive))
        self.count = len(self.alive)
        assert self.most < 500
    """)
    sim.record(frames=1200)
    assert sim.json("-playback=run")["result"] == "match"


@pytest.mark.posix("`fork`")
def test_a_fork_that_comes_back_into_the_loop_does_not_write(sim):
    sim.game("if self.frame == 5 and os.fork(): os.wait()")
    sim.record()
    assert sim.json("-playback=run")["compared"] == 50


def test_ignoring_everything_is_warned_of(replay):
    assert replay("pass", 0, ignore=["*"]).warnings == ("Every field is ignored.",)
