"""How `sim` starts: its early child, and Ctrl-C and `kill -9` in the middle."""

import json
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import psutil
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
@pytest.mark.posix("process groups to signal")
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
@pytest.mark.posix("process groups to signal")
def test_a_run_killed_as_it_starts_loses_no_earlier_recording_and_leaves_no_process(kills):
    script = Path(__file__).parents[2] / "benchmarks" / "kills.py"
    # With this seed, the second and third kill fall in start-up.
    subprocess.run([sys.executable, script, f"--kills={kills}", "--seed=7"], check=True)


#: A sitecustomize that notes each child's process id, and can kill the parent in its imports.
NOTER = """
import os, sys

def kill(event, arguments):
    if event == "import" and arguments[0] == "click" and "KILL" in os.environ:
        while not os.path.exists("children"):
            pass
        os.kill(os.getpid(), 9)

if "-m" in sys.orig_argv:
    with open("children", "a") as file:
        file.write(f"{os.getpid()} ")
else:
    sys.addaudithook(kill)
"""


@pytest.fixture
def children(sim):
    """Returns the ids of the children that have started since it was last called."""
    sim.game("print('hello')")
    sim.write("site/sitecustomize.py", NOTER)
    sim.environment |= {"PYTHONPATH": "site", "TMPDIR": str(sim.path / "site")}

    def take():
        noted = sim.path / "children"
        found = [*map(int, noted.read_text().split())] if noted.exists() else []
        noted.unlink(missing_ok=True)
        return found

    return take


@pytest.mark.parametrize("more", [[], ["-seed=3"], ["--seed", "3", "-json"]])
@pytest.mark.posix("early child")
def test_the_early_child_is_the_one_that_plays_and_has_the_seeds_hash_seed(sim, children, more):
    sim.run("-frames=1", "-record=run", "-render=no", *more)
    assert len(children()) == 1
    played = sim.json("-playback", "run")
    assert played["result"] == "match" and len(children()) == 1
    again = sim.json("-frames=1", "-render=no", f"-seed={played['seed']}")
    assert again["hash_seed"] == played["hash_seed"]


def test_a_wrong_guess_changes_nothing(sim, children):
    out, err = sim.run("-frames=1", "-render=no", "-json=no")
    assert out.startswith("hello\n") and not err
    seed = sim.record()["hash_seed"]
    (sim.path / "recordings" / "other.simrec.simrec").write_bytes(b'"hash_seed":5')
    sim.recording.rename("other.simrec")
    assert sim.json("-playback=other.simrec")["hash_seed"] == seed
    assert not any(map(psutil.pid_exists, children()))


@pytest.mark.parametrize(
    ("flags", "code", "more"),
    [
        (["-frames=0"], 2, {}),
        (["-json", "info", "none"], 2, {}),
        (["-frames=1"], -9, {"KILL": "1"}),
    ],
)
@pytest.mark.posix("early child")
def test_an_early_child_that_is_not_needed_leaves_nothing_behind(sim, children, flags, code, more):
    out, err = sim.run(*flags, code=code, **more)  # which waits for all that hold its pipes
    assert "hello" not in out + err and "Traceback" not in err
    assert not [*sim.path.glob("site/simreplay-*")]
    assert more or not any(map(psutil.pid_exists, children()))


def test_a_run_imports_nothing_slow_that_it_does_not_need(sim):
    slow = {"numpy", "psutil", "click", "importlib.metadata", "simreplay.playback.api"}
    sim.game(f"import sys; assert not (found := {slow} & set(sys.modules)), found")
    assert sim.record()["result"] == "ok"
    assert sim.json("-playback=run")["result"] == "match"
