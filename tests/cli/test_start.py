"""Ctrl-C and `kill -9` while `sim` is still starting."""

import json
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

#: A sitecustomize that presses Ctrl-C, for the whole group, as a module is first imported.
PRESSER = """
import os, sys

def press(event, arguments):
    if event == "import" and arguments[0] == {module!r} and ("-m" in sys.orig_argv) == {in_child}:
        os.killpg(0, 2)

sys.addaudithook(press)
"""


@pytest.mark.parametrize(("module", "in_child"), [("click", False), ("xxhash", True)])
def test_ctrl_c_during_the_imports_gives_no_traceback_and_writes_nothing(sim, module, in_child):
    sim.game()
    sim.write("site/sitecustomize.py", PRESSER.format(module=module, in_child=in_child))
    # A shell's background job has Ctrl-C ignored, and its children would inherit that.
    restore_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    flags = "-record=run", "-frames=9", "-render=no", "-json"
    running = sim.start(
        *flags, popen={"start_new_session": True, "preexec_fn": restore_ctrl_c}, PYTHONPATH="site"
    )
    out, err = running.communicate(timeout=60)
    assert "interrupted" in out.lower() and json.loads(out) and "Traceback" not in err
    assert not sim.recording.exists()


@pytest.mark.parametrize("kills", [3, 30])
@pytest.mark.sampled(2)
def test_a_run_killed_as_it_starts_loses_no_earlier_recording_and_leaves_no_process(kills):
    script = Path(__file__).parents[2] / "benchmarks" / "kills.py"
    # With this seed, the second and third kill fall in start-up.
    subprocess.run([sys.executable, script, f"--kills={kills}", "--seed=7"], check=True)
