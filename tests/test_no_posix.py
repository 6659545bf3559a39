"""A little of what `make test-no-posix` does for all the tests."""

import subprocess
import sys
from pathlib import Path

import pytest

from simreplay.playback.model import command_lines
from simreplay.playback.process import death

NO_POSIX = str(Path(__file__).with_name("no_posix"))
PROBE = """
import importlib.machinery, os, signal, sys
def seen(): return hasattr(os, "fork"), hasattr(signal, "SIGKILL"), sys.platform == "win32"
assert seen() == (True, True, False)
__spec__ = importlib.machinery.ModuleSpec("simreplay.probe", None)
assert seen() == (False, False, True)
import msvcrt, resource
"""


def test_posix_is_taken_from_our_code_and_from_no_other():
    ran = subprocess.run(
        [sys.executable, "-c", PROBE], env={"PYTHONPATH": NO_POSIX}, capture_output=True, text=True
    )
    assert "No module named 'resource'" in ran.stderr


def test_without_posix_a_hang_in_c_is_recorded_with_its_line_and_its_cure_is_seen(sim):
    sim.game("if fault: sum(range(10**15))")
    crash = sim.record("-timeout=0.4", "-sync", code=3, FAULT="9", PYTHONPATH=NO_POSIX)["crash"]
    assert (crash["type"], crash["frame"], crash["line"]) == ("Hang", 9, 17)
    assert sim.json("-playback=run", PYTHONPATH=NO_POSIX)["crash_outcome"] == "survived"


@pytest.mark.parametrize(
    ("status", "words", "kind"),
    [
        (3, "Fatal Python error: Aborted", "SIGABRT"),
        (0xC0000005, "Windows fatal exception: access violation", "SIGSEGV"),
        (3, "", "Exit"),
    ],
)
def test_a_death_that_is_only_a_status_is_named_by_its_dump(tmp_path, status, words, kind):
    assert death.death(7, status, words, lambda _: False).type == kind


def test_a_command_to_paste_is_quoted_for_windows_there(monkeypatch):
    monkeypatch.setitem(vars(sys), "platform", "win32")
    words = ["sim", r"-game=C:\my game\a.py", r"é\run.simrec", "-level=a&b"]
    quoted = r'sim "-game=C:\my game\a.py" é\run.simrec "-level=a&b"'
    assert command_lines.command_line(words) == quoted
