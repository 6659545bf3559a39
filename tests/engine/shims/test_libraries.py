"""In a script, clocks, entropy, ids and temporary names repeat, whoever asks for them."""

import sys

import pytest

LIBRARY = """
import datetime, os, random, secrets, tempfile, time, uuid
import numpy

def ask(expression):
    return eval(expression)
"""
ASKED = (
    *(
        "time.time()",
        "time.perf_counter_ns()",
        "os.name == 'nt' or time.clock_gettime(time.CLOCK_MONOTONIC)",
    ),
    *("datetime.datetime.now()", "time.strftime('%c %Z')", "os.urandom(4)", "secrets.token_hex()"),
    *("random.Random().random()", "numpy.random.default_rng().random()"),
    *("hash((None, ask, random.choice, 'text', 1))", "hash((ask,)) != hash((time,))"),
    *("uuid.uuid4()", "uuid.uuid1()", "tempfile.mkdtemp()", "tempfile.NamedTemporaryFile().name"),
)


@pytest.fixture
def library(sim):
    sim.write("site-packages/library.py", LIBRARY)
    sim.environment["PYTHONPATH"] = str(sim.path / "site-packages")


def test_what_a_library_asks_of_the_machine_repeats(repeats, library):
    loop = f"seen = [*map(library.ask, {ASKED})]\nframe < 3 and print('=', seen)"
    first, second = repeats("import library", loop)
    assert first != second


def test_a_librarys_sleep_takes_game_time(repeats, library):
    loop = "frame == 2 and print('=', library.ask('[time.time(), time.sleep(500), time.time()]'))"
    began, _, ended = eval(repeats("import library", loop)[0])
    assert round(ended - began) == 500


def test_a_library_does_not_shift_the_games_own_numbers_or_time(repeats, library):
    loop = "frame == 9 and print('=', os.urandom(4), random.Random().random(), time.time())"
    asks = "\nlibrary.ask('[os.urandom(9), random.Random(), [time.time() for _ in range(99)]]')"
    set_up = "import library, random, time"
    assert repeats(set_up, loop) == repeats(set_up, loop + asks)


def test_a_librarys_look_up_of_the_machine_is_live_and_takes_no_game_time(sim, script, library):
    words = [sys.executable, "-c", "import time; time.sleep(0.3); exit('= ran')"]
    ask = f"__import__('subprocess').run({words}, timeout=9)"
    script(f"import library\nlibrary.ask({ask!r})\nassert pygame.time.get_ticks() < 50")
    sim.record()
    assert "= ran" in sim.run("-playback=run")[1]


def test_a_temporary_folder_that_a_person_left_behind_has_its_name_in_a_replay(sim, script, screen):
    script("import tempfile\nfolder = tempfile.mkdtemp()")
    sim.write("temp/keep", "")
    sim.run("-record=run", "-frames=3", TMPDIR=str(sim.path / "temp"))
    assert sim.json("-playback=run", TMPDIR=str(sim.path / "temp"))["result"] == "match"


def test_a_module_that_is_looked_for_before_it_is_imported_still_gets_its_shims(repeats):
    repeats(
        "import importlib.util; importlib.util.find_spec('uuid'); import uuid; one = uuid.uuid1()"
    )
