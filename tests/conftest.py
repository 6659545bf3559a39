"""Runs the real `sim` command, in a scratch folder, on games written there."""

import collections
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time

import pytest

SIM = [sys.executable, "-P", "-c", "import sys, simreplay.cli; sys.exit(simreplay.cli.main())"]

IS_WINDOWS = sys.platform == "win32"
PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1])) and kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""

WALKER = """
import os

class Game:
    controls = ["left", "right"]

    def __init__(self, setup):
        self.rng, self.emit = setup.rng, setup.emit
        self.frame = self.x = 0
        self.trail = []

    def update(self, inputs, dt):
        self.frame += 1
        self.x += inputs.held("right") - inputs.held("left")
        self.trail = [*self.trail[-3:], self.rng.random() * dt]
        fault = os.environ.get("FAULT") == str(self.frame)
"""


def pytest_addoption(parser):
    parser.addoption(
        "--cases",
        choices=("quick", "slow", "rest", "all"),
        default="quick",
        help="quick leaves out `slow` tests and most `sampled` cases. rest runs just those, "
        "and slow just the `slow` tests, with every fourth case.",
    )


def pytest_collection_modifyitems(config, items):
    """A test that is named on the command line is always run."""
    cases, seen, unsampled = config.getoption("cases", "quick"), collections.Counter(), set()
    if cases == "all" or any("::" in argument for argument in config.args):
        return
    for item in items:
        mark = item.get_closest_marker("sampled")
        if mark or (cases == "slow" and item.get_closest_marker("slow")):
            unsampled |= {item} if seen[item.function] % (mark.args[0] if mark else 4) else set()
            seen[item.function] += 1
    slow = {item for item in items if item.get_closest_marker("slow")}
    rest = slow | unsampled
    chosen = {"quick": {*items} - rest, "slow": slow - unsampled, "rest": rest}[cases]
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = [item for item in items if item in chosen]


def pytest_runtest_setup(item):
    if IS_WINDOWS and (mark := item.get_closest_marker("posix")):
        pytest.skip(f"Windows has no {mark.args[0]}")


class Folder:
    def __init__(self, path):
        self.path = path
        self.environment = {
            k: v for k, v in os.environ.items() if not k.startswith(("SDL_", "DISPLAY", "WAYLAND"))
        }

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(text), encoding="utf-8")

    def game(self, update="pass", members=""):
        """Writes game.py:Game, with these lines at the end of its update and of its class."""
        update, members = textwrap.dedent(update), textwrap.dedent(members)
        self.write(
            "game.py",
            WALKER + textwrap.indent(update, " " * 8) + "\n" + textwrap.indent(members, " " * 4),
        )
        self.write("pyproject.toml", '[tool.sim]\ngame = "game.py:Game"\n')
        return "game.py:Game"

    def start(self, *arguments, popen=None, **environment):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        if "HOME" in environment:
            environment.setdefault("USERPROFILE", environment["HOME"])
        return subprocess.Popen(
            [*SIM, *arguments],
            cwd=self.path,
            env=self.environment | environment,
            text=True,
            **pipes | (popen or {}),
        )

    def start_apart(self, *arguments, **environment):
        """As in a terminal of its own, for `press_ctrl_c`."""
        apart = {"start_new_session": True}
        if IS_WINDOWS:
            apart = {"creationflags": subprocess.CREATE_NO_WINDOW}
        return self.start(*arguments, popen=apart, **environment)

    @staticmethod
    def press_ctrl_c(process):
        if IS_WINDOWS:
            subprocess.run([sys.executable, "-c", PRESS_CTRL_C, str(process.pid)], check=True)
        else:
            os.killpg(process.pid, signal.SIGINT)

    def run(self, *arguments, code=0, typed="", popen=None, **environment):
        """What sim printed, on standard output and then standard error."""
        process = self.start(*arguments, popen=popen, **environment)
        out, err = process.communicate(typed, timeout=120)
        assert process.returncode == code, (out, err)
        return out, err

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "-json", **options)[0])

    def record(self, *arguments, frames=50, **options):
        flags = f"-frames={frames}", "-record=run", "-monkey", "-render=no", "-seed=7"
        return self.json(*flags, *arguments, **options)

    def refusal(self, *arguments, **options):
        out, err = self.run(*arguments, code=2, **options)
        assert err.startswith("Error: ") and "Traceback" not in err and not out, out + err
        return err

    @property
    def recording(self):
        return self.path / "recordings" / "run.simrec"

    @staticmethod
    def wait_until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)


@pytest.fixture
def sim(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Folder(tmp_path)


@pytest.fixture
def need():
    def check(*programs):
        missing = [program for program in programs if not shutil.which(program)]
        if missing:
            is_required = os.environ.get("CI") and not IS_WINDOWS
            (pytest.fail if is_required else pytest.skip)(f"needs {', '.join(missing)}")

    return check


@pytest.fixture
def screen_size():
    return "320x200"


@pytest.fixture
def screen(sim, need, screen_size):
    """A virtual screen. It is called with words for xdotool, and gives what that printed."""
    need("Xvfb", "xdotool")
    reader, writer = os.pipe()
    options = "-displayfd", str(writer), "-screen", "0", f"{screen_size}x24", "-nolisten", "tcp"
    command = ["Xvfb", "-noreset", *options]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        with os.fdopen(reader) as number:
            sim.environment["DISPLAY"] = f":{number.readline().strip()}"
        sim.environment["SDL_AUDIODRIVER"] = "dummy"
        yield lambda *words: subprocess.run(
            ["xdotool", *words], env=sim.environment, capture_output=True, text=True
        ).stdout.strip()
        server.terminate()
