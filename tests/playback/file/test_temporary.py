import os
import subprocess
import sys
import tempfile

import pytest

LISTENER = """
import os
from simreplay.playback.process.connection import ChildConnection
waiting = ChildConnection(dict, print)
os._exit(0)
"""


@pytest.mark.parametrize("command", [["-monkey", "-render=no"], ["check"]])
def test_a_later_run_removes_the_temporary_folder_of_a_killed_one_and_no_other(sim, command):
    sim.game("if fault: os.system('echo > began'); import time; time.sleep(60)")
    sim.write("tmp/simreplay-checkout/notes.txt", "mine")
    temporary = sim.path / "tmp"
    sim.environment["TMPDIR"] = str(temporary)
    running = sim.start(*command, FAULT="1")
    try:
        sim.wait_until((sim.path / "began").exists)
        in_use = {*temporary.iterdir()}
        sim.record(frames=1)
        assert {*temporary.iterdir()} == in_use and len(in_use) == 2
    finally:
        running.kill()
        running.communicate(timeout=60)
    sim.record(frames=1)
    assert [*temporary.iterdir()] == [temporary / "simreplay-checkout"]


def test_a_later_run_removes_the_socket_of_a_process_that_was_killed_as_it_listened(sim):
    sim.game()
    with tempfile.TemporaryDirectory() as temporary:  # a socket's path must be short
        sim.environment["TMPDIR"] = temporary
        subprocess.run([sys.executable, "-c", LISTENER], env=sim.environment, check=True)
        assert os.listdir(temporary)
        sim.record(frames=1)
        assert not os.listdir(temporary)
