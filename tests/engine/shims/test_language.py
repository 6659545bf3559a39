"""A replay finds the language and the text files' ways of its recording's machine."""

import locale
import os
from dataclasses import replace

import pytest

from simreplay.engine.input.machine import Machine, this_machine
from simreplay.playback import record, verify
from simreplay.playback.run import session

C_LOCALES = dict.fromkeys(["LC_ALL", "LC_CTYPE", "LC_NUMERIC", "LC_MONETARY"], "C")
GERMAN = Machine(
    system="win32",
    encoding="cp1252",
    locale_encoding="cp1252",
    variables={"LANGUAGE": "de"},
    default_locale=("de_DE", "cp1252"),
    first_locales=C_LOCALES,
    user_locales=dict.fromkeys(C_LOCALES, "xx_XX.cp1252"),
    conventions='{"decimal_point": ",", "thousands_sep": ".", "grouping": [3, 0]}',
)


@pytest.fixture
def replayed_from(sim, monkeypatch):
    """Records a game as if on this machine, and replays it here with REPLAY set."""

    def play(game, machine):
        with monkeypatch.context() as patch:
            patch.setattr(session, "this_machine", lambda: machine)
            record(game, "run", frames=2)
        monkeypatch.setenv("REPLAY", "1")
        before = this_machine(), os.linesep, locale.setlocale(locale.LC_ALL)
        found = verify(game, "run")
        assert (this_machine(), os.linesep, locale.setlocale(locale.LC_ALL)) == before
        assert found.result == "match", found.crash and found.crash.traceback

    return play


def test_a_script_gets_a_locale_and_an_encoding_that_this_machine_lacks(script, replayed_from):
    checks = r"""
        import locale, pathlib
        if "REPLAY" in os.environ:
            assert locale.getdefaultlocale() == ("de_DE", "cp1252") and "LANG" not in os.environ
            assert locale.getlocale() == (None, None) and locale.str(1.5) == "1.5"
            assert locale.setlocale(locale.LC_ALL, "") == "xx_XX.cp1252"
            assert locale.format_string("%.1f", 1234.5, True) == "1.234,5"
            locale.setlocale(locale.LC_NUMERIC, "C")
            assert locale.str(1.5) == "1.5" and locale.getlocale() == ("xx_XX", "cp1252")
            pathlib.Path("a.txt").write_text("é\n")
            open("b.txt", "w", encoding="utf-8", newline="").write("é\n")
            assert open("a.txt", "rb").read() == b"\xe9\r\n" and open("b.txt").read() == "Ã©\n"
            if hasattr(pygame, "system"):
                assert pygame.system.get_pref_locales() == [{"language": "de", "country": "DE"}]
    """
    replayed_from(script(checks), GERMAN)


def test_a_class_games_real_files_keep_this_machines_encoding(sim, replayed_from):
    update = """
        if "REPLAY" in os.environ:
            assert os.environ["LANGUAGE"] == "de"
            open("a.txt", "w").write("é\\n")
    """
    replayed_from(sim.game(update), replace(GERMAN, encoding="cp437"))
    assert (sim.path / "a.txt").read_bytes() == f"é{os.linesep}".encode(this_machine().encoding)


def test_a_recording_chooses_no_other_variable_no_path_and_no_codec(script, replayed_from):
    variables = {"LD_PRELOAD": "evil", "LANGUAGE": "../evil", "LANG": "/evil", "LC_ALL": "\0"}
    checks = """
        assert not [value for value in os.environ.values() if "evil" in value]
        assert open("main.py").encoding != "unicode_escape"
    """
    replayed_from(script(checks), replace(GERMAN, variables=variables, encoding="unicode_escape"))


def test_a_headless_runs_language_is_recorded_and_no_other_variable_is(sim, script):
    script("language = os.environ.get('LANGUAGE'), os.environ.get('LC_MESSAGES')")
    sim.record(frames=2, LANGUAGE="de:fr", TOKEN="hunter2")
    assert b"hunter2" not in sim.recording.read_bytes()
    assert sim.json("-playback=run", LC_MESSAGES="C")["result"] == "match"
