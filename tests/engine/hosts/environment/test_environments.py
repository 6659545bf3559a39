import shutil
import sys
from pathlib import Path

import pytest

from simreplay.engine import UsageError
from simreplay.engine.loading.spec import GameSpec
from simreplay.playback.diagnosis.conditions import CONDITIONS
from simreplay.playback.model.settings import Settings
from simreplay.playback.process.launch import InProcess, launch
from simreplay.playback.run.driver import Driver
from simreplay.playtest import check_env

ENVS = Path(__file__).with_name("envs.py")


@pytest.fixture(autouse=True)
def envs(sim):
    shutil.copy(ENVS, sim.path)


def run(env, driver=None, **settings):
    game = GameSpec.parse_environment(env)
    return launch(Settings(game=game, **{"render": "no"} | settings), driver, InProcess()).result


def record(env):
    return run(env, frames=30, monkey=True, seed=7, record=Path("run.simrec").absolute())


def replay(env, driver=None, **settings):
    return run(env, driver, playback=Path("run.simrec").absolute(), **settings)


def all_but(*kinds):
    return sorted({condition.kind for condition in CONDITIONS} - {*kinds})


class Used(Driver):
    """Plays another seed first, and then replays with other global generators."""

    def play(self, context):
        host = context.host
        with host.starting_with(1, None):
            inputs = (frame.input for frame in context.recording if frame.input)
            context.play(context.new_run(inputs, []))
        host.outside.generators.offset = 1
        return super().play(context)


@pytest.mark.parametrize(
    "env",
    [
        *(f"envs.py:{name}" for name in ("Walk", "Walk-v0", "wrapped", "SeedsGlobals", "Race")),
        "envs.py:SeedsSpace",
        *("envs.py:Old", "CartPole-v1", "Blackjack-v1", "LunarLander-v3", "classic/tictactoe-v3"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_healthy_environment_matches_when_new_and_when_used_and_drawn(env):
    recorded = record(env)
    assert (recorded.result, recorded.frames) == ("ok", 30)
    assert replay(env).result == "match"
    assert replay(env, Used(), render="offscreen", frames=12).result == "match"


@pytest.mark.parametrize("name", ["Forgets", "Caches", "GlobalInStep", "GlobalInInit"])
def test_a_faulty_environment_diverges_when_used(name):
    record(f"envs.py:{name}")
    assert replay(f"envs.py:{name}").result == "match"
    fields = [x.field for x in replay(f"envs.py:{name}", Used()).divergence.differences]
    assert "observation[0]" in fields and "<outputs>" not in fields


def test_state_that_no_observation_shows_is_compared():
    record("envs.py:Timed")
    assert [x.field for x in replay("envs.py:Timed").divergence.differences] == ["env.when"]


def test_a_render_that_draws_from_the_environments_generator_diverges_at_once():
    record("envs.py:RenderDraws")
    assert replay("envs.py:RenderDraws", render="offscreen").divergence.frame == 1


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ("CartPol-v1", "No environment is registered as CartPol-v1. Did you mean 'CartPole-v1'"),
        ("envs.py", "names no environment. Pass -env=ID"),
        ("envs.py:Wlak", "neither defines nor registers Wlak. Did you mean 'Walk'"),
        ("envs.py:raises", r"cannot be made: ValueError: no lake\n  at envs.py:\d+"),
        ("envs.py:nothing", "gave None, and not an environment"),
        ("envs.py:vector", "is a vector of environments"),
        ("envs.py:made", "is a Walk. Name an environment's class"),
        ("absent:Lake-v0", "No module named 'absent'\nCheck -env"),
    ],
)
def test_what_is_no_environment_is_refused_with_the_next_step(env, message):
    with pytest.raises(UsageError, match=message):
        record(env)


def test_an_id_needs_gymnasium(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(UsageError, match=r"needs Gymnasium.*\nInstall gymnasium where"):
        record("CartPole-v1")


def test_a_recording_never_chooses_the_environment():
    record("envs.py:Walk")
    with pytest.raises(UsageError, match=r"Pass -env=envs\.py:Walk if you trust"):
        replay("CartPole-v1")


def test_the_key_env_names_the_environment_but_not_beside_a_game(sim):
    sim.write("pyproject.toml", '[tool.sim]\nenv = "envs.py:Race"\n')
    assert sim.record(frames=5)["game"] == "envs.py:Race"
    assert "Leave one out" in sim.refusal("-env=CartPole-v1", "-game=envs.py:Walk")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("GlobalInStep", "global-random"),
        ("GlobalInInit", "global-random"),
        ("GlobalUnseen", "global-random"),
        ("Forgets", "leftover-state"),
        ("DropsSeed", "unseeded-random"),
        ("Unseeded", "unseeded-random"),
        ("Samples", "unseeded-random"),
        ("Timed", "wall-clock"),
        ("RenderDraws", "draw-changes-state"),
    ],
)
@pytest.mark.slow
@pytest.mark.sampled(8)
def test_a_check_names_the_cause_and_the_line(sim, name, cause):
    flags = f"-env=envs.py:{name}", "-frames=5", f"-skip={','.join(all_but(cause))}"
    found = sim.json("check", *flags, code=1)["cause"]
    assert found["kind"] == cause
    assert ENVS.read_text().splitlines()[found["line"] - 1].endswith("# fault")
    assert ("self.action_space.seed(" in found["advice"]) == (name == "Samples")


@pytest.mark.slow
def test_a_crash_is_shrunk_to_the_actions_that_matter(sim):
    sim.record("-env=envs.py:Falls", code=3)
    out, _ = sim.run("shrink", "run", "-env=envs.py:Falls", "-record=small")
    assert "take the action 2 for 3 frames" in out
    assert "next: sim -env=envs.py:Falls -playback=small -break=3" in out


@pytest.mark.parametrize("is_healthy", [False, True])
@pytest.mark.slow
@pytest.mark.sampled(2)
def test_check_env_takes_a_lambda_and_a_local_class(is_healthy):
    import gymnasium

    class Local(gymnasium.Env):
        action_space = gymnasium.spaces.Discrete(2)

        def __init__(self, forgets):
            self.forgets, self.total = forgets, 0

        def reset(self, *, seed=None, options=None):
            self.total *= self.forgets
            return 0, {}

        def step(self, action):
            self.total += 1
            return self.total, 0, False, False, {}

    options = {"frames": 3, "skip": all_but("leftover-state")}
    if is_healthy:
        check_env(lambda: Local(forgets=False), **options)
    else:
        with pytest.raises(AssertionError, match=r"CAUSE leftover-state(.|\n)*self.total \+= 1"):
            check_env(lambda: Local(forgets=True), **options)
    assert not Path("recordings").exists()


def test_check_env_refuses_an_environment_that_is_made_already():
    with pytest.raises(UsageError, match="Pass its class, or a function"):
        check_env(object())
