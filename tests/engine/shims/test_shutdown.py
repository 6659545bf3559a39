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


def test_unregistering_an_exit_function_removes_that_one_and_no_other(sim, script):
    script("""
        import atexit, functools
        atexit.unregister(atexit.register(functools.partial(print, "= cancelled")))
        atexit.register(functools.partial(print, "= wanted")), atexit.unregister(print)""")
    out, _ = sim.run("-frames=2", "-monkey", "-render=no")
    assert "= wanted" in out and "= cancelled" not in out


def test_a_run_ends_though_an_audio_callback_is_at_work(sim, script):
    script("""
        from pygame._sdl2 import INIT_AUDIO, audio, init_subsystem
        pygame.mixer.quit(), init_subsystem(INIT_AUDIO)
        def fill(*_): ship.append(sum(range(500_000)))
        ship, name = [], audio.get_audio_device_names(False)[0]
        device = audio.AudioDevice(name, False, 44100, audio.AUDIO_S16, 1, 256, 0, fill)
        device.pause(0)
        while not ship: pass""")
    assert sim.record(frames=20)["result"] == "ok"
