"""Input, time, randomness and audio, as a script sees them. The scripts hold the assertions."""

import datetime
import random
import time

import pygame
import pytest

from simreplay.engine.input.inputs import Controls
from simreplay.engine.shims.answers import Answers
from simreplay.engine.shims.devices.joysticks import Joysticks
from simreplay.engine.shims.game_clock import GameClock


def test_polled_keys_and_the_mouse_agree_with_the_events(matches):
    matches(
        "held, buttons, place, seen = set(), set(), (0, 0), set()",
        """
        for event in pygame.event.get():
            seen.add(event.type)
            if event.type == pygame.KEYDOWN:
                held.add(event.key)
                assert event.key != pygame.K_a or event.unicode == "aA"[bool(event.mod & pygame.KMOD_SHIFT)]
            elif event.type == pygame.KEYUP:
                held.remove(event.key)
            elif event.type == pygame.MOUSEBUTTONDOWN:
                buttons.add(event.button)
            elif event.type == pygame.MOUSEBUTTONUP:
                buttons.remove(event.button)
            elif event.type == pygame.MOUSEMOTION:
                place = event.pos
        keys = pygame.key.get_pressed()
        assert all(keys[key] == (key in held) for key in (pygame.K_LEFT, pygame.K_a, pygame.K_LSHIFT))
        assert keys[:].count(True) == len(held) and not keys[pygame.K_ESCAPE]
        assert bool(pygame.key.get_mods() & pygame.KMOD_LSHIFT) == keys[pygame.K_LSHIFT]
        assert pygame.mouse.get_pos() == place and screen.get_rect().collidepoint(place)
        assert pygame.mouse.get_pressed() == (1 in buttons, False, 3 in buttons)
        assert frame < 500 or len(seen) == 6
        """,
        frames=500,
    )


def test_the_queue_can_be_posted_to_peeked_filtered_blocked_and_waited_on(matches):
    matches(
        """
        from pygame.event import Event, clear, get, peek, poll, post, set_allowed, set_blocked, wait
        A, B = pygame.USEREVENT, pygame.USEREVENT + 1
        assert post(Event(A, n=1)) and post(Event(B)) and post(Event(A, n=2))
        assert peek(B) and [event.n for event in get(A)] == [1, 2] and not peek([A])
        assert poll().type == B and not poll()
        set_blocked(None)
        set_allowed(A)
        assert not post(Event(B)) and pygame.event.get_blocked(B) and post(Event(A))
        clear()
        start = pygame.time.get_ticks()
        assert not wait(100) and 100 <= pygame.time.get_ticks() - start < 130
        pygame.time.set_timer(A, 100, loops=2)
        assert [wait(150).type for _ in range(3)] == [A, A, pygame.NOEVENT]
        """,
        frames=60,
    )


def test_a_held_key_repeats_only_when_asked_to(matches):
    matches(
        "downs = ups = 0",
        """
        if frame == 300:
            assert 0 < ups <= downs <= ups + 1
            pygame.key.set_repeat(20, 20)
        downs += sum(event.key == pygame.K_x for event in pygame.event.get(pygame.KEYDOWN))
        ups += len(pygame.event.get(pygame.KEYUP))
        assert frame < 900 or downs > 2 * ups
        """,
        frames=900,
    )


def test_a_joystick_is_there_when_the_monkey_is_given_its_controls(sim, script):
    script(
        "stick, moved = pygame.joystick.Joystick(0), 0",
        """
        for event in pygame.event.get(pygame.JOYAXISMOTION):
            moved += 1
            assert event.value == stick.get_axis(event.axis)
        assert frame < 400 or (moved and stick.get_numaxes() > 1)
        """,
    )
    sim.record("-keys=joy0.axis1,joy0.button2", frames=400)
    assert sim.json("-playback=run")["result"] == "match"


def test_a_hat_and_a_button_give_pygames_events():
    events = []
    Joysticks(events.append, Answers(), int).update(
        Controls(frozenset({"joy1.hat0.left", "joy1.hat0.up", "joy1.button12"}))
    )
    assert [(event.type, event.joy) for event in events] == [
        (pygame.JOYBUTTONDOWN, 1),
        (pygame.JOYHATMOTION, 1),
    ]
    assert (events[0].button, events[1].value) == (12, (-1, 1))


def test_every_clock_keeps_game_time_however_it_was_imported(matches):
    matches(
        """
        import dataclasses, time
        from datetime import date, datetime
        from time import perf_counter as counter, sleep
        @dataclasses.dataclass
        class Stamp:
            at: float = dataclasses.field(default_factory=time.time)
        def read():
            return [pygame.time.get_ticks() / 1000, Stamp().at, counter(), datetime.now().timestamp()]
        before = read()
        sleep(3600)
        pygame.time.delay(500)
        assert [round(b - a, 2) for a, b in zip(before, read())] == [3600.5] * 4
        stamps = [date.today(), time.strftime("%c"), datetime.now(), time.time_ns(), time.localtime()[:]]
        assert isinstance(datetime.min, datetime) and date.today().year == 2023
        """,
        "assert frame < 15 or (clock.get_time(), clock.get_fps(), clock.get_rawtime()) == (20, 50, 1)",
    )


def test_a_library_gets_game_time_and_all_is_undone_afterwards(sim, matches):
    sim.write("site-packages/library.py", "import time\ndef now(): return time.time()")
    before = time.time, datetime.datetime, random.seed, open, pygame.display.flip, pygame.time.Clock
    matches(
        f"sys.path.append({str(sim.path / 'site-packages')!r})\nimport library\nassert library.now() < {time.time()}"
    )
    assert before == (
        time.time,
        datetime.datetime,
        random.seed,
        open,
        pygame.display.flip,
        pygame.time.Clock,
    )


@pytest.mark.parametrize(
    "waiting",
    [
        "while pygame.time.get_ticks() < 300: pass",
        "while not pygame.event.get(pygame.KEYUP): pass",
        "while pygame.event.poll().type != pygame.KEYUP: clock.tick(30)",
        "while not pygame.key.get_pressed()[pygame.K_SPACE]: pygame.event.pump()",
        "pygame.mixer.Sound(buffer=bytes(40000)).play()\nwhile pygame.mixer.get_busy(): pass",
    ],
)
def test_a_loop_that_waits_without_drawing_comes_to_its_end(sim, matches, waiting):
    matches(waiting, frames=200)
    assert "main.frame" in sim.json("info", "run", "-fields")["field_names"]


def test_tasks_that_sleep_wake_in_their_order_and_nothing_waits(matches):
    matches("""
        import asyncio
        woke = []
        async def nap(seconds):
            await asyncio.sleep(seconds)
            woke.append(pygame.time.get_ticks() // 1000)
        async def main():
            await asyncio.gather(nap(3000), nap(1000), nap(2000))
        asyncio.run(main())
        assert woke == [1000, 2000, 3000]
    """)


def test_a_persons_frame_is_as_long_as_it_really_was():
    clock = GameClock(time.sleep, Answers())
    clock.start_frame(0.001)
    time.sleep(0.03)
    assert clock.measured_dt() >= 0.025 > clock.scheduled_dt(1 / 60)


def test_randomness_that_is_asked_of_the_system_follows_the_seed(matches, script):
    from simreplay.playback import record

    draws = """
        import numpy, random, secrets, uuid
        random.seed(); numpy.random.seed()
        drawn = [random.random(), random.Random().random(), random.SystemRandom().random(), uuid.uuid4()]
        drawn += [numpy.random.rand(), numpy.random.default_rng().random(), secrets.token_hex(), os.urandom(4)]
        assert random.Random().random() != random.Random().random() and random.Random(1).random() < 0.135
    """
    assert matches(draws).hash != record(script(draws), "run", frames=30, seed=2).hash


def test_sounds_and_music_end_by_game_time(matches):
    matches(
        """
        import io, wave
        rate, _, channels = pygame.mixer.get_init()
        second = pygame.mixer.Sound(buffer=bytes(2 * rate * channels))
        with wave.open(tune := io.BytesIO(), "wb") as file:
            file.setparams((1, 2, rate, 0, "NONE", ""))
            file.writeframes(bytes(4 * rate))
        pygame.mixer.music.load(io.BytesIO(tune.getvalue()))
        pygame.mixer.music.set_endevent(pygame.USEREVENT + 1)
        pygame.mixer.music.play()
        channel = second.play()
        channel.set_endevent(pygame.USEREVENT)
        assert second.play(-1).get_sound() is second and second.get_num_channels() == 2
        ends, tune = [], None
        """,
        """
        now = pygame.time.get_ticks()
        ends += [round(now, -2) for event in pygame.event.get() if event.type >= pygame.USEREVENT]
        assert abs(now - 1000) < 30 or channel.get_busy() == (now < 1000)
        assert abs(now - 2000) < 30 or pygame.mixer.music.get_busy() == (now < 2000)
        assert frame < 150 or (ends == [1000, 2000] and pygame.mixer.get_busy())
        """,
        frames=150,
    )


def test_a_loop_that_presents_many_times_a_pass_still_runs_at_its_own_rate(matches):
    matches(
        "start = 0",
        """
        for _ in range(9):
            pygame.display.update(screen.get_rect())
        start = pygame.time.get_ticks() if frame == 2 else start
        assert frame != 12 or 200 <= pygame.time.get_ticks() - start <= 201
        """,
        frames=150,
    )


def test_the_shims_behave_like_the_real_things(matches):
    matches("""
        import pickle
        from datetime import datetime
        class Hud:
            now = pygame.time.get_ticks
        assert Hud().now() == 16
        assert repr(pickle.loads(pickle.dumps(datetime.now()))).startswith("datetime.datetime(2023")
        pygame.mouse.set_cursor(pygame.SYSTEM_CURSOR_HAND)
        groups = [pygame.sprite.Group() for _ in range(30)]
        assert pygame.sprite.Sprite(*groups[::-1]).groups() == groups
        pygame.time.set_timer(pygame.USEREVENT, 1)
        pygame.event.set_blocked(pygame.KEYUP)
        pygame.quit(), pygame.init(), pygame.display.set_mode((9, 9)), pygame.time.wait(9)
        assert not pygame.event.get() and not pygame.event.get_blocked(pygame.KEYUP)
    """)


def test_a_games_module_that_is_named_like_a_library_is_given_seeded_randomness(sim, matches):
    sim.write("game/random_events.py", "import random\nluck = random.Random().random()")
    matches("import random_events", frames=3)
