import pytest

from simreplay.engine.hosts.script.monkey import mentioned

MENU = """
    def play(): ...
    def menu():
        while not any(e.key == pygame.K_F5 for e in pygame.event.get(pygame.KEYDOWN)):
            pygame.display.flip()
        play()
    pressed = [pygame.K_LEFT]
    menu()
"""


def test_the_monkey_takes_what_the_source_mentions_but_escape():
    source = b"K_LEFT, pg.K_a, K_ESCAPE, keyboard.space, keys.RETURN, keys.append\n  # K_z"
    assert mentioned([source]) == ["a", "left", "return", "space"]
    assert "mouse1" in mentioned([b"pygame.mouse.get_pos()"])


@pytest.mark.slow
def test_keys_and_buttons_that_quit_are_found_by_trial_and_the_older_recording_is_kept(sim, script):
    script()
    sim.record(frames=3)
    older = sim.recording.read_bytes()
    script(
        "moves = 0",
        """
        for event in pygame.event.get():
            moves += event.type == pygame.KEYDOWN and event.key == pygame.K_LEFT
            if event.type == pygame.KEYUP and event.key == pygame.K_q:
                sys.exit()
            if event.type == pygame.MOUSEBUTTONDOWN and event.pos[0] < 100:
                sys.exit()
        assert frame < 1500 or moves
        """,
    )
    result = sim.record("-mouse-area=0,0,600,40", frames=1500)
    assert (result["frames"], result["ending"]) == (1500, "frames")
    assert "q" in result["avoided"] and "left" not in result["avoided"]
    assert sim.json("-playback=run")["hash"] == result["hash"]
    assert (sim.path / "recordings/run.previous.simrec").read_bytes() == older


@pytest.mark.slow
def test_a_game_that_is_simply_over_costs_the_monkey_no_key(sim, script):
    script(loop="if pygame.event.get(pygame.KEYDOWN) and frame > 100: sys.exit()")
    result = sim.record(frames=999)
    assert (result["ending"], result.get("avoided")) == ("done", None)
    assert sim.json("-playback=run")["hash"] == result["hash"]


@pytest.mark.slow
def test_a_monkey_stuck_in_a_menu_is_not_hidden_by_the_match(sim, script):
    script(MENU)
    result = sim.record("-never=f5", "-coverage", frames=600)
    assert result["unreached"] == ["game/main.py:5 play"]
    assert result["coverage"] == {"reached": 1, "total": 2}
    assert "stopped changing" in sim.json("-playback=run")["warnings"][-1]


BUSY = """
    import random
    snow = [[n, 3 * n] for n in range(30)]
    choice, height, speed, place = 0, 0.0, 0.0, (0, 0)
"""
SCENERY = """
        blinks, shown = frame // 20 % 2 == 0, f"{pygame.time.get_ticks() // 1000} s"
        for flake in snow:
            flake[:] = (flake[0], flake[1] + 1) if flake[1] < 99 else (random.random(), 0)
        left = any(e.key == pygame.K_LEFT for e in pygame.event.get(pygame.KEYDOWN))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "is_stuck"),
    [
        ("choice = (choice + left) % 3", True),
        ("speed = -9 if left else speed + 0.5; height += speed", False),
        ("place = (place[0] + pygame.key.get_pressed()[pygame.K_LEFT], 0)", False),
    ],
)
def test_timers_and_snow_do_not_hide_a_menu_or_make_one_of_a_game(sim, script, answer, is_stuck):
    script(BUSY, f"{SCENERY}        {answer}")
    assert ("sim explore -until" in str(sim.record(frames=900).get("warnings"))) == is_stuck


@pytest.mark.parametrize("reads", ["", "inputs.held('left')"])
def test_a_class_game_that_reads_no_input_is_in_no_menu(sim, reads):
    update = f"def update(self, inputs, dt): self.n += 1; {reads}"
    sim.write("idle.py", f"class G:\n def __init__(self, setup): self.n = 0\n {update}")
    assert ("stuck" in str(sim.record("-game=idle.py:G", frames=400))) == bool(reads)


@pytest.mark.slow
def test_a_recorded_way_through_the_menu_hands_over_to_the_monkey(sim, script):
    play = """
        assert not pygame.key.get_pressed()[pygame.K_F5] or frame < 300
        pressed[0] += pygame.key.get_pressed()[pygame.K_LEFT]
    """
    script(MENU, play)
    sim.json("-record=intro", "-frames=200", "-monkey", "-render=no", "-keys=f5", "-seed=1")
    result = sim.json(
        "-playback=intro", "-monkey", "-record=run", "-frames=900", "-never=f5", "-coverage"
    )
    assert (result["result"], result["frames"], result["unreached"]) == ("ok", 900, [])
    assert "stopped changing" not in str(result) and sim.json("-playback=run")["compared"] == 900


@pytest.mark.parametrize(
    ("quits_on", "printed"),
    [("frame > 100", ["start"]), ("event.key == pygame.K_q", ["start", "start", "late"])],
)
def test_a_trial_prints_only_if_it_is_the_run_that_is_kept(sim, script, quits_on, printed):
    script(
        "print('start')",
        f"""
        if any({quits_on} for event in pygame.event.get(pygame.KEYDOWN)):
            sys.exit()
        if frame == 399:
            print("late")
        """,
    )
    out, _ = sim.run("-frames=400", "-monkey", "-render=no", "-seed=7", "-keys=q,a,b,c,d")
    assert [line for line in out.splitlines() if line in ("start", "late")] == printed
