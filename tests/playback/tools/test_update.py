def test_messages_that_are_ignored_do_not_hold_up_an_update(sim):
    sim.game("self.emit('NOISE', os.urandom(4).hex())")
    sim.record("-ignore=emit()", frames=3)
    game = sim.path / "game.py"
    game.write_text(game.read_text().replace("self.trail = []", "self.trail, self.added = [], 1"))
    sim.run("update", "run")
    assert sim.json("-playback=run")["result"] == "match"


def test_a_key_added_to_the_dict_that_is_the_state_is_an_added_field(sim):
    source = (
        "class Game:\n"
        "    def __init__(self, setup): self.n = 0\n"
        "    def update(self, inputs, dt): self.n += 1\n"
        "    def state(self): return {'n': self.n}\n"
    )
    (sim.path / "game.py").write_text(source)
    sim.run("-game=game.py:Game", "-frames=3", "-record=run", "-render=no", "-monkey")
    (sim.path / "game.py").write_text(source.replace("self.n}", "self.n, 'lives': 3}"))
    assert "lives" in sim.run("update", "run", "-game=game.py:Game")[0]
    assert sim.json("-playback=run", "-game=game.py:Game")["result"] == "match"


def test_ctrl_c_does_not_replace_a_recording_with_the_part_that_was_played(sim):
    sim.game("import time; time.sleep(0.05 * bool(os.environ.get('SLOW')))")
    sim.record(frames=400)
    game, before = sim.path / "game.py", sim.recording.read_bytes()
    game.write_text(game.read_text().replace("self.trail = []", "self.trail, self.added = [], 1"))
    (temporary := sim.path / "tmp").mkdir()
    running = sim.start_apart("update", "run", SLOW="1", TMPDIR=str(temporary))
    sim.wait_until(lambda: any(temporary.glob("*/fresh.simrec")))
    sim.press_ctrl_c(running)
    out, _ = running.communicate(timeout=60)
    assert (running.returncode, out, sim.recording.read_bytes()) == (130, "", before)
