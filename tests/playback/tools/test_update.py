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
