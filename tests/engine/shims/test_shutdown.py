TEXTS = """
count = 0

class Text:
    def __del__(self):
        global count
        count -= 1
        print("left:", count)
"""


def test_a_finalizer_finds_the_numbers_of_a_module_that_was_cleared_before_it(sim, script):
    sim.write("game/texts.py", TEXTS)
    script("import texts\ntitle = texts.Text()")
    out, err = sim.run("-frames=2", "-monkey", "-render=no")
    assert "left: -1" in out and "Exception ignored" not in err
