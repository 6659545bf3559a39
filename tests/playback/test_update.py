def test_messages_that_are_ignored_do_not_hold_up_an_update(sim):
    sim.game("self.emit('NOISE', os.urandom(4).hex())")
    sim.record("-ignore=emit()", frames=3)
    game = sim.path / "game.py"
    game.write_text(game.read_text().replace("self.trail = []", "self.trail, self.added = [], 1"))
    sim.run("update", "run")
    assert sim.json("-playback=run")["result"] == "match"
