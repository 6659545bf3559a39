"""Each script prints the same under sim as under plain Python, and its recording matches."""

import subprocess
import sys
import textwrap

import pytest

START = """\
import copy, datetime, inspect, io, pickle, time, wave
import pygame
from pygame.mixer import Channel, Sound, music

def say(*values):
    print("=", *values)

def attempt(call, *arguments, **options):
    try:
        say(call(*arguments, **options))
    except Exception as error:
        say(type(error).__name__, error)

def silence(seconds):
    with wave.open(data := io.BytesIO(), "wb") as out:
        out.setparams((1, 2, 22050, 0, "NONE", ""))
        out.writeframes(bytes(2 * int(22050 * seconds)))
    return io.BytesIO(data.getvalue())

pygame.init()
pygame.display.set_mode((32, 32))
pygame.display.flip()
"""


def said(printed):
    return [line for line in printed.splitlines() if line.startswith("= ")]


@pytest.fixture
def alike(sim):
    def check(lines, *, zone="UTC0", flags=("-render=no",)):
        sim.write("main.py", START + textwrap.dedent(lines) + "\npygame.display.flip()\n")
        dummies = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "TZ": zone}
        plain = subprocess.run(
            [sys.executable, "main.py"],
            env=sim.environment | dummies,
            capture_output=True,
            text=True,
        )
        assert said(plain.stdout) and not plain.returncode, plain.stderr
        recorded, _ = sim.run("-game=main.py", "-record=run", "-frames=999", *flags, **dummies)
        assert said(recorded) == said(plain.stdout)
        replayed, _ = sim.run("-game=main.py", "-playback=run", TZ="JST-9")
        assert said(replayed) == said(plain.stdout) and "MATCH" in replayed

    return check


def test_a_shim_has_the_name_the_type_and_the_pickle_of_the_real_thing(alike):
    alike("""
        for thing in (
            pygame.time.get_ticks, pygame.time.delay, pygame.event.get, pygame.display.flip,
            pygame.key.get_pressed, pygame.mouse.get_pos, music.play, time.time, time.sleep,
            datetime.datetime, datetime.date, pygame.time.Clock, Sound, open,
        ):
            say(thing.__name__, thing.__module__, type(thing).__name__)
        for thing in time.time, time.localtime, datetime.datetime, datetime.date(2020, 1, 2):
            say(pickle.dumps(thing), pickle.loads(pickle.dumps(thing)) == thing)
        say(type(datetime.datetime.now()) is datetime.datetime, type(datetime.date.today()))
        say(type(pygame.time.Clock()), type(Channel(0)), type(Sound(silence(0.1))))
        attempt(pickle.dumps, pygame.time.Clock())
        attempt(copy.deepcopy, pygame.time.Clock())
    """)


def test_a_shim_refuses_what_the_real_function_refuses(alike):
    alike("""
        attempt(pygame.time.delay, 1000 / 60)
        attempt(pygame.time.wait, "1")
        attempt(pygame.time.set_timer, pygame.USEREVENT, 1.5)
        attempt(pygame.time.Clock().tick, "60")
        attempt(pygame.time.get_ticks, 1)
        attempt(time.sleep, -1)
        attempt(time.sleep, "1")
        attempt(time.time, 1)
        attempt(pygame.event.post, 5)
        attempt(pygame.event.get, "x")
        attempt(pygame.mouse.get_pressed, 4)
        attempt(pygame.mouse.set_pos, "a")
        attempt(pygame.key.set_repeat, -1)
        attempt(pygame.joystick.Joystick, 3)
        attempt(Channel, 99)
        attempt(music.play)
        attempt(music.fadeout, time=1)
        attempt(Sound(silence(0.1)).play, 1, 2, 3, 4)
        pygame.quit()
        for call in pygame.event.get, pygame.key.get_pressed, pygame.mixer.get_busy:
            attempt(call)
        pygame.init(), pygame.display.set_mode((32, 32))
    """)


def test_shutting_a_module_forgets_what_it_was_doing(alike):
    alike("""
        music.load(silence(1)), music.play(-1), Sound(silence(1)).play(-1)
        pygame.mixer.quit(), pygame.mixer.init()
        say(music.get_busy(), pygame.mixer.get_busy(), Channel(0).get_sound())
        pygame.event.set_blocked(pygame.KEYDOWN)
        pygame.quit(), pygame.display.init()
        pygame.event.set_blocked(pygame.KEYUP)
        pygame.display.quit(), pygame.display.init(), pygame.display.set_mode((32, 32))
        say(pygame.event.get_blocked(pygame.KEYDOWN), pygame.event.get_blocked(pygame.KEYUP))
    """)


def test_a_sound_of_no_length_does_not_play_and_an_end_event_names_its_channel(alike):
    alike("""
        say(Sound(buffer=b"").play(), pygame.mixer.get_busy())
        Channel(3).set_endevent(pygame.USEREVENT), Channel(3).play(Sound(silence(0.05)))
        pygame.time.wait(600)
        say([event.code for event in pygame.event.get(pygame.USEREVENT)])
    """)


@pytest.mark.parametrize(
    "lines",
    [
        "music.load(silence(0.2)), music.queue(silence(9)), music.play()",
        "music.load(silence(0.2)), music.play(), music.queue(silence(9)), music.stop()",
        "music.load(silence(9)), music.play(), music.queue(silence(9)), music.fadeout(100)",
        "music.load(silence(9)), music.play(start=8.8)",
        "music.load(silence(9)), music.play(start=8.7), music.rewind()",
        "music.load(silence(9)), music.play(), music.set_pos(8.8)",
    ],
)
@pytest.mark.slow
def test_music_plays_for_as_long_as_it_really_would(alike, lines):
    alike(f"{lines}\npygame.time.wait(1500)\nsay(music.get_busy())")


def test_a_switch_a_restart_and_a_scheduler_act_as_they_would(alike):
    alike("""
        import sched
        pygame.mouse.set_visible(False), pygame.time.Clock().tick(float("inf"))
        say(pygame.mouse.get_visible())
        timers, began = sched.scheduler(time.time, time.sleep), time.time()
        timers.enter(1, 0, lambda: say(round(time.time() - began))), timers.run()
        pygame.quit(), pygame.init(), pygame.display.set_mode((32, 32))
        say(pygame.time.get_ticks() < 900)
    """)


LOCAL_TIMES = """
    for seconds in 1_700_000_000, 1_720_000_000, 1_729_989_000, 1_729_992_600:
        moment = datetime.datetime.fromtimestamp(seconds)
        say(repr(moment), moment.timestamp(), repr(moment.astimezone()), time.ctime(seconds))
        local = time.localtime(seconds)
        say(local, time.mktime(local), time.strftime("%c %z %Z", local))
        say(datetime.date.fromtimestamp(seconds), moment.astimezone(datetime.UTC))
    say(time.mktime((2024, 14, 1, 0, 0, 0, 0, 0, -1)), time.timezone, time.tzname)
    say(time.strptime(time.strftime("%Y %Z", local), "%Y %Z").tm_year)
    say(datetime.date.today() == datetime.datetime.now().date())
    say(round(datetime.datetime.now().timestamp() - time.time()))
"""


def test_local_time_is_a_persons_zone_both_ways_and_replays_in_another(alike, screen):
    alike(LOCAL_TIMES, zone="CET-1CEST,M3.5.0,M10.5.0/3", flags=())


@pytest.mark.posix("`TZ` variable that names the zone")
def test_local_time_is_utc_both_ways_when_nobody_plays(alike):
    alike(LOCAL_TIMES)
