"""The tests in the installed pygame's wheel must pass in a script game as they do without sim."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pygame
import pytest

MODULES = ["event", "time", "key", "mouse", "joystick", "mixer", "mixer_music", "display"]
DOCS = Path(__file__).parents[3] / "docs/scripts.md"


def passed(printed):
    return {json.loads(name) for name in re.findall(r"^passed (.*)", printed, re.MULTILINE)}


@pytest.mark.parametrize("module", MODULES)
@pytest.mark.slow
def test_sim_breaks_only_the_tests_that_the_docs_name(sim, module):
    shutil.copy(Path(pygame.__file__).parent / f"tests/{module}_test.py", sim.path)
    shutil.copy(Path(__file__).with_name("pygame_suite.py"), sim.path)
    plain = subprocess.run(
        [sys.executable, "pygame_suite.py", f"{module}_test"],
        env=sim.environment | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"},
        input="",
        capture_output=True,
        text=True,
        check=True,
    )
    hosted, _ = sim.run(
        "-game=pygame_suite.py", "-render=no", "-frames=100000", "--", f"{module}_test"
    )
    excused = re.findall(rf"^\| `{module}_test` \| `(\w+)`", DOCS.read_text("utf-8"), re.MULTILINE)
    broken = {name.rpartition(".")[2] for name in passed(plain.stdout) - passed(hosted)}
    assert passed(plain.stdout) and broken <= {*excused}, hosted
