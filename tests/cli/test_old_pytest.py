"""The plugin under real old versions of pytest, which each test run installs."""

import os
import subprocess
import sys

import pytest

from simreplay.playback import record

UNRELATED = """
import pytest

@pytest.fixture
def sim():
    return 3

def test_passes(sim):
    assert sim == 3

def test_fails(sim):
    assert sim == 4
"""
USES = {
    "recordings": ("pytest.ini", "[pytest]\ntestpaths = checks\nsim_recordings = golden"),
    "fixture": ("checks/test_game.py", "def test(sim): sim.start(); sim.step()"),
    "gameplay": ("checks/HIT.TOML", 'recording = "../golden/RUN.SIMREC"\nmode = "raw"'),
}


@pytest.fixture(scope="module", params=["6.2.5", "7.0.1"])
def run_pytest(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pytest")
    install = "-m", "pip", "install", "--quiet", f"--target={folder}", f"pytest=={request.param}"
    subprocess.run([sys.executable, *install], check=True)
    # Our plugin alone: the others that are installed here may need a newer pytest.
    environment = os.environ | {"PYTHONPATH": str(folder), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def run():
        flags = "-p", "simreplay.cli.pytest_plugin", "--assert=plain", "--strict-config"
        command = [sys.executable, "-m", "pytest", *flags]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    run.version = request.param
    return run


@pytest.mark.slow
def test_an_old_pytest_runs_a_project_that_does_not_use_the_plugin(sim, run_pytest):
    sim.write("test_other.py", UNRELATED)
    for name in ("ruff.toml", "broken.toml", "stray.simrec"):
        sim.write(name, "line-length = [")
    code, out = run_pytest()
    assert code == 1 and f"pytest-{run_pytest.version}" in out and "1 failed, 1 passed" in out, out


@pytest.mark.parametrize("use", USES)
def test_pytest_7_runs_what_uses_the_plugin_and_pytest_6_says_once_that_it_is_too_old(
    sim, run_pytest, use
):
    record(sim.game("self.emit('HIT')"), "golden/RUN.SIMREC", frames=1, seed=1)
    sim.write("checks/test_other.py", "def test(): pass")
    sim.write(*USES[use])
    code, out = run_pytest()
    if run_pytest.version < "7":
        assert code in (2, 4) and "needs pytest 7.0 or later" in out and "Traceback" not in out, out
    else:
        assert code == 0 and "2 passed" in out, out
