"""`sim check -restore`, on games whose saves are right and on games whose saves are wrong."""

import shutil
from pathlib import Path

import pytest

from simreplay.playback.diagnosis.conditions import CONDITIONS
from simreplay.playback.diagnosis.restoring.scratch import scratch_variables
from simreplay.playback.diagnosis.restoring.source_search import suggested_restore

HERE = Path(__file__).parent
SKIP = f"-skip={','.join({condition.kind for condition in CONDITIONS})}"
DUEL, SCRIPT = "saved_games.py:Duel", "saved_script.py"


@pytest.fixture
def flags(sim):
    for name in ("saved_games.py", "physics_games.py", SCRIPT):
        shutil.copy(HERE / name, sim.path)

    def make(game, restore):
        given = [f"-restore={restore}"] * bool(restore)
        return "check", f"-game={game}", "-frames=20", "-seed=1", SKIP, *given

    return make


def rows(found):
    return {row["name"]: row["result"] for row in found["conditions"]}


@pytest.mark.parametrize(
    ("game", "restore"),
    [
        (DUEL, "pickle"),
        (DUEL, "save,load"),
        (DUEL, "save,from_data"),
        (DUEL, "write,read"),
        (SCRIPT, "save,load"),
        (SCRIPT, "write,read"),
        ("saved_games.py:Autosaves", "write_and_confirm,read"),
        ("saved_games.py:Ends", "save,load"),
    ],
)
@pytest.mark.sampled(4)
def test_a_game_that_saves_all_that_it_has_passes(sim, flags, game, restore):
    found = rows(sim.json(*flags(game, restore)))
    assert found["rollback"] == found["late join"] == "passed"
    assert not (sim.path / "slot.sav").exists()


@pytest.mark.parametrize(
    ("game", "restore", "fault", "field"),
    [
        (DUEL, "save,load_no_flash", "left-out", "flash"),
        (DUEL, "save_apart,load", "altered", "party['a']"),
        (DUEL, "save_sorted,load", "altered", "party"),
        (DUEL, "save_with_a_draw,load", "save-changes-game", "rng"),
        (DUEL, "save_shallow,load", "shared", "hits[0]"),
        (SCRIPT, "save,load_no_score", "left-out", "saved_script.score"),
        ("saved_games.py:Ends", "save,load_not_done", "left-out", "done"),
        ("saved_games.py:GlobalDice", "copy", "left-out", "random"),
        ("physics_games.py:LateBonus", "pickle", "left-out", "bonus"),
        ("physics_games.py:HiddenWind", "pickle", "later", "camera"),
        ("physics_games.py:HiddenDamage", "save,load", "later", "wounds"),
    ],
)
@pytest.mark.sampled(4)
def test_a_wrong_save_is_named_with_its_field(sim, flags, game, restore, fault, field):
    found = sim.json(*flags(game, restore), code=1)
    assert (found["cause"]["kind"], found["restore"]["fault"]) == ("save-restore", fault)
    assert field in [each["field"] for each in found["divergence"]["differences"]]


@pytest.mark.slow
def test_a_field_that_differs_long_after_the_load_has_its_line_and_its_origin(sim, flags):
    text, _ = sim.run(*flags("saved_games.py:SlowFuse", "pickle"), "-rollback=3", code=1)
    assert "DESYNC at frame 15, after a rollback" in text and "# fault" in text
    assert "it comes from fuse, which is not compared" in text


def test_a_deep_copy_that_shares_an_object_is_not_told_to_copy_deeply(sim, flags):
    text, _ = sim.run(*flags("saved_games.py:Closes", "copy"), code=1)
    assert "Use a bound method" in text and "deepcopy" not in text


@pytest.mark.slow
def test_what_only_a_new_game_lacks_fails_the_late_join(sim, flags):
    found = sim.json(*flags("saved_games.py:BuiltOnce", "save,load"), code=1)
    assert (rows(found)["rollback"], rows(found)["late join"]) == ("passed", "failed")
    assert (found["cause"]["kind"], found["crash"]["type"]) == ("save-restore", "TypeError")


@pytest.mark.parametrize(
    ("game", "restore"), [("Chain", "copy"), ("Stack", "pickle"), ("Stack", "save,load")]
)
@pytest.mark.sampled(3)
def test_hidden_contacts_are_told_from_a_forgotten_field(sim, flags, game, restore):
    cause = sim.json(*flags(f"physics_games.py:{game}", restore), code=1)["cause"]
    assert cause["kind"] == "physics-cache" and cause["write"]["in_step"]


def test_the_cure_for_hidden_contacts_works(sim, flags):
    assert rows(sim.json(*flags("physics_games.py:Cured", "pickle")))["late join"] == "passed"


@pytest.mark.slow
def test_a_slim_recording_can_be_checked_and_a_load_that_keeps_the_save_is_pointed_out(sim, flags):
    sim.record(f"-game={DUEL}", "-slim", frames=20)
    found = sim.json("check", "run", f"-game={DUEL}", SKIP, "-restore=save,adopt")
    assert found["restore"]["kept"] and rows(found)["rollback"] == "passed"


@pytest.mark.parametrize(
    ("game", "restore", "words"),
    [
        (DUEL, "save,laod", "no method 'laod'. Did you mean 'load'?"),
        (DUEL, "pikle", "Did you mean 'pickle'?"),
        (DUEL, "load,save", "load() needs an argument"),
        (DUEL, "save_a_lambda,load", "cannot be pickled, because of data['hooks'][0]"),
        (DUEL, "save,load_json", "json.loads(data)"),
        ("saved_games.py:WithFont", "pickle", "because of party['hud'][0]"),
        (SCRIPT, "pickle", "is a script"),
        (SCRIPT, "save,lod", "no function 'lod'. Did you mean 'load'?"),
        (SCRIPT, "save,score", "no function 'score'"),
    ],
)
@pytest.mark.sampled(9)
def test_a_save_or_load_that_does_not_work_is_refused(sim, flags, game, restore, words):
    assert words in sim.refusal(*flags(game, restore))


@pytest.mark.slow
def test_a_load_that_never_returns_is_reported(sim, flags):
    found = sim.json(*flags(DUEL, "save,load_for_ever"), "-frames=2", "-timeout=1", code=1)
    assert found["crash"]["type"] == "Hang"


def test_a_plain_check_suggests_the_flag(sim, flags):
    assert "pass -restore=save,load" in sim.run(*flags("saved_games.py:Ends", None))[0]


@pytest.mark.parametrize(
    ("members", "suggested"),
    [
        (["save_state(self)", "load_state(self, data)"], "save_state,load_state"),
        (["to_dict(self)", "from_dict(cls, data)"], "to_dict,from_dict"),
        (["__getstate__(self)"], "pickle"),
        (["__deepcopy__(self, memo)"], "copy"),
        (["save_score(self)", "load_score(self)"], None),
        (["load(self, level)"], None),
        (["save(self, path)", "load(self, path)"], None),
    ],
)
def test_only_a_game_that_saves_itself_gets_the_suggestion(tmp_path, members, suggested):
    file = tmp_path / "game.py"
    file.write_text("class Game:\n" + "".join(f"    def {each}: ...\n" for each in members))
    assert suggested_restore([file], "Game") == suggested


def test_a_variable_that_lasts_from_frame_to_frame_is_not_scratch():
    source = b"""
def main():
    dt = 0
    while True:
        score = 0
        while playing:
            for event in events():
                score += dt
            pygame.display.flip()
            dt = clock.tick()
"""
    assert scratch_variables(source, "game") == ["main().dt", "main().event"]
