"""Another player's machine: healthy twins, scripts, and what has changed since a recording."""

import contextlib
import os
import struct
import textwrap
import zipfile

import pygame
import pytest

from simreplay.playback.diagnosis.conditions import CONDITIONS
from simreplay.playback.diagnosis.conditions.machine.source import catches, may_end_game
from simreplay.playback.file.recording import Recording

ONLY_MACHINE = "-skip=" + ",".join({each.kind for each in CONDITIONS} - {"machine"})
ROWS = [each.name for each in CONDITIONS if each.kind == "machine"]
IMPORTS = "import datetime, gettext, locale, multiprocessing, os, random, time, pygame"
SCRIPT = """
{}
pygame.init()
{}
screen = pygame.display.get_surface() or pygame.display.set_mode((32, 32))
for frame in range(1000):
    if frame == 3:
{}
    pygame.display.flip()
"""
#: A game that keeps what each row tells it, and whose play follows from none of it.
KEEPS = """
    locale.setlocale(locale.LC_ALL, "")
    me.words = gettext.translation("game", "locales", fallback=True)
    me.code, me.locale = os.environ.get("LANGUAGE"), locale.getlocale()
    me.table = {"de": {"start": "Anfang"}}.get(me.code, {})
    me.title = me.table.get("start", "Start")
    me.workers, me.offset = os.cpu_count(), time.timezone
    me.desktop = pygame.display.get_desktop_sizes()[0]
    me.width, me.is_wide = pygame.display.Info().current_w, me.desktop[0] > 1500
    me.has_sound = bool(pygame.mixer.get_init())
    me.sounds = {"hit": pygame.mixer.Sound(buffer=bytes(4000))} if me.has_sound else {}
    try:
        me.jump = pygame.mixer.Sound(buffer=bytes(4000))
    except pygame.error:
        me.jump = None
"""
SHOWS = """
    me.label = me.words.gettext("Score") + locale.format_string(" %.2f", 1234.5, grouping=True)
    me.clock = time.strftime("%H:%M", time.localtime(86400))
    me.channel = me.jump and me.jump.play()
    me.roll = random.random()
"""


def write_script(sim, start, strike):
    start, strike = textwrap.dedent(start), textwrap.indent(textwrap.dedent(strike), " " * 8)
    sim.write("main.py", SCRIPT.format(IMPORTS, start, strike))
    return "main.py"


def write_class(sim, start, strike):
    start, strike = (textwrap.indent(textwrap.dedent(x), " " * 8) for x in (start, strike))
    members = f"    def __init__(me, setup):\n{start}\n    def update(me, inputs, dt):\n{strike}"
    sim.write("game.py", f"{IMPORTS}\nclass Game:\n{members}\n")
    return "game.py:Game"


def write_catalog(sim, word, german):
    """A .mo file of one word."""
    head = struct.pack("<7I", 0x950412DE, 0, 1, 28, 36, 0, 0)
    tables = struct.pack("<4I", len(word), 44, len(german), 45 + len(word))
    sim.write("locales/de/LC_MESSAGES/game.mo", "")
    texts = f"{word}\0{german}\0".encode()
    (sim.path / "locales/de/LC_MESSAGES/game.mo").write_bytes(head + tables + texts)


def check(sim, game, code=0):
    return sim.json("check", f"-game={game}", "-frames=6", "-seed=3", ONLY_MACHINE, code=code)


def rows(found):
    return {row["name"]: row for row in found["conditions"] if row["name"] in ROWS}


@pytest.mark.parametrize("write", [write_class, pytest.param(write_script, marks=pytest.mark.slow)])
def test_a_game_may_keep_and_show_what_its_machine_tells_it(sim, write):
    write_catalog(sim, "Score", "Punkte")
    me = '\n    me = type("Me", (), {})()' * (write is write_script)
    found = rows(check(sim, write(sim, me + KEEPS, SHOWS)))
    assert [(row["result"], row.get("note")) for row in found.values()] == [("passed", None)] * 5


def test_a_game_that_would_only_stop_without_sound_or_a_catalog_passes(sim):
    write_catalog(sim, "Score", "Punkte")
    sim.environment["LANGUAGE"] = "de"
    start = """
        gettext.translation("game", "locales")
        me.lives = 3 if pygame.mixer.get_init() else 5
        me.length = pygame.mixer.Sound(buffer=bytes(4000)).get_length()"""
    check(sim, write_class(sim, start, "me.lives += 1"))


FAULTS = {
    "language": (
        "_ = gettext.translation('game', 'locales', fallback=True).gettext",
        "len(_('A'))",
    ),
    "screen size": (
        "wide = pygame.display.set_mode((0, 0), pygame.FULLSCREEN)",
        "wide.get_width()",
    ),
    "time zone": ("pass", "datetime.datetime.now().hour"),
    "number of cores": ("pass", "multiprocessing.cpu_count()"),
    "no sound device": ("pass", "pygame.mixer.get_init() and random.random()"),
}


@pytest.mark.parametrize("row", FAULTS)
@pytest.mark.slow
@pytest.mark.sampled(2)
def test_a_script_fails_the_one_row_and_the_line_that_asked_is_named(sim, row):
    write_catalog(sim, "A", "Ein")
    start, value = FAULTS[row]
    found = check(sim, write_script(sim, start, f"value = {value}"), code=1)
    assert [name for name, each in rows(found).items() if each["result"] == "failed"] == [row]
    assert found["cause"]["kind"] == "machine"
    assert found["cause"]["origins"][0]["source"] in (start, f"value = {value}")


@pytest.mark.skipif(not hasattr(pygame, "system"), reason="only pygame-ce has get_pref_locales")
@pytest.mark.slow
def test_the_preferred_locales_follow_the_language(sim):
    line = "value = [x['language'] for x in pygame.system.get_pref_locales()].count('de')"
    cause = check(sim, write_script(sim, "", line), code=1)["cause"]
    assert (cause["kind"], cause["origins"][0]["source"]) == ("machine", line)


@pytest.mark.parametrize(
    ("handler", "goes_on"),
    [
        ("except pygame.error: sound = None", True),
        ("except (OSError, pygame.error): pass", True),
        ("except OSError: pass", False),
        ("except pygame.error: sys.exit()", False),
        ("except pygame.error: raise SystemExit", False),
        ("finally: pass", False),
    ],
)
def test_a_handler_counts_only_if_the_game_goes_on(tmp_path, handler, goes_on):
    (tmp_path / "game.py").write_text(f"try:\n    load()\n{handler}\nplay()\n")
    assert catches(str(tmp_path / "game.py"), 2, ["error"]) is goes_on
    assert not catches(str(tmp_path / "game.py"), 4, ["error"])


def test_a_line_whose_test_can_end_the_game_is_told_from_one_that_cannot(tmp_path):
    (tmp_path / "game.py").write_text("if not on():\n    sys.exit()\nif on():\n    play()\n")
    assert [may_end_game(str(tmp_path / "game.py"), line) for line in (1, 3)] == [True, False]


READS = """
    dict(os.environ), os.environ.copy(), os.getenv("SAME")
    if self.frame == 4:
        speed = os.getenv("SPEED", "slow")
        self.x += len(speed)
"""


def test_a_changed_variable_is_named_with_its_line_and_its_value_is_not_stored(sim):
    sim.game(READS)
    sim.record(frames=6, SPEED="breakneck", SAME="1", UNREAD="1")
    with contextlib.closing(Recording(sim.recording)) as recording:
        assert {*recording.variables} == {"FAULT", "SAME", "SPEED"}
    assert b"breakneck" not in sim.recording.read_bytes()
    now = {"SPEED": "fast", "SAME": "1", "UNREAD": "2"}
    cause = sim.json("explain", "run", code=1, **now)["cause"]
    origin = cause["origins"][0]
    assert (cause["kind"], origin["what"]) == ("machine", "the environment variable SPEED")
    assert origin["source"].startswith("speed = os.getenv")
    sim.json("pack", "run", "-out=bug.zip")
    with contextlib.closing(Recording(sim.path / "bug.zip")) as pack:
        assert len(pack.variables["SPEED"]) == 2
    with zipfile.ZipFile(sim.path / "bug.zip") as archive:
        assert b"breakneck" not in archive.read("recording.simrec")
    assert sim.json("-playback=bug.zip", code=1, **now)["changes"] == [
        "the environment variable SPEED: one value then, another now"
    ]


@pytest.mark.parametrize(
    ("source", "kind", "words"),
    [
        ("os.cpu_count() + int(os.environ", "machine", "Set it as it was"),
        ("int(os.environ.copy()", "unknown", "copies or lists the environment at game.py:6"),
    ],
)
@pytest.mark.slow
@pytest.mark.sampled(1)
def test_a_changed_variable_is_not_taken_for_something_else(sim, source, kind, words):
    line = f"me.x = {source}.get('BOOST', 0))"
    game = "-game=" + write_class(sim, "me.x = 0", line)
    sim.record(game, frames=3)
    cause = sim.json("explain", "run", game, code=1, BOOST="5")["cause"]
    assert cause["kind"] == kind and words in cause["advice"]


@pytest.mark.posix("TZ")
def test_diff_names_the_language_the_zone_and_a_variable(sim):
    sim.game(READS)
    sim.record(frames=6, TZ="EAST-9", LANGUAGE="de")
    sim.recording.rename(sim.recording.with_name("first.simrec"))
    sim.record(frames=6, TZ="WEST+8", LANGUAGE="fr", SPEED="quick")
    zone, language, variable = sim.json("diff", "first", "run", code=1)["changes"]
    assert zone == "the time zone: UTC+09:00 in A, UTC-08:00 in B"
    assert language.startswith("the language: de ") and " in A, fr " in language
    assert variable == "the environment variable SPEED: not set in A, set in B"


@pytest.mark.posix("TZ")
@pytest.mark.slow
def test_explain_names_a_zone_that_is_not_the_recordings(sim):
    game = "-game=" + write_class(sim, "me.offset = time.timezone", "pass")
    sim.record(game, frames=3, TZ="EAST-9")
    cause = sim.json("explain", "run", game, code=1, TZ="UTC0")["cause"]
    assert (cause["kind"], cause["origins"][0]["what"]) == ("machine", "the time zone")
    change = "changed since the recording: the time zone: UTC+09:00 then, UTC+00:00 now"
    assert change in cause["evidence"]


@pytest.mark.skipif(len(getattr(os, "sched_getaffinity", lambda _: ())(0)) < 2, reason="one core")
def test_a_playback_names_other_cores_only_if_the_game_asks(sim):
    one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
    for update, named in ("self.x += fault", 0), ("self.x = len(os.sched_getaffinity(0))", 1):
        sim.game(update)
        sim.record(frames=3, popen=one_core)
        changes = sim.json("-playback=run", code=1, FAULT="2")["changes"]
        assert sum(each.startswith("the number of cores: 1 of ") for each in changes) == named
