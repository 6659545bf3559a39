import json
import textwrap

import pytest

from simreplay.playback import record, verify

START = """\
import os, sys, pygame
pygame.init()
screen, clock = pygame.display.set_mode((64, 48)), pygame.time.Clock()
"""


@pytest.fixture
def script(sim):
    """Writes game/main.py: these lines, and then a loop with these."""

    def write(before="", loop="pass"):
        body = textwrap.indent(textwrap.dedent(loop).strip("\n"), " " * 4)
        tail = f"frame = 0\nwhile True:\n    frame += 1\n{body}\n    pygame.display.flip()\n    clock.tick(50)\n"
        sim.write("game/main.py", f"{START}{textwrap.dedent(before)}\n{tail}")
        sim.write("pyproject.toml", '[tool.sim]\ngame = "game/main.py"\n')
        return "game/main.py"

    return write


@pytest.fixture
def matches(script):
    """Records a script whose own assertions must hold, and replays it."""

    def play(before="", loop="pass", frames=30, **options):
        game = script(before, loop)
        recorded = record(game, "run", frames=frames, seed=1, **options)
        assert recorded.crash is None, recorded.crash.traceback
        replayed = verify(game, "run")
        assert replayed.crash is None, replayed.crash.traceback
        assert (replayed.result, replayed.frames, replayed.hash) == ("match", frames, recorded.hash)
        return recorded

    return play


def said(printed):
    return [line[2:] for line in printed.splitlines() if line.startswith("= ")]


@pytest.fixture
def repeats(sim, script):
    """Records a script with `sim` and replays it. Returns its warnings, and its lines after `= `."""

    def play(before="", loop="pass", *flags, frames=30, typed="", between=None, **environment):
        script(f"ship = pygame.Rect(1, 2, 3, 4)\n{textwrap.dedent(before)}", loop)
        flags = f"-frames={frames}", "-record=run", "-monkey", "-render=no", "-seed=7", *flags
        out, printed = sim.run("-json", *flags, typed=typed, **environment)
        between and between()
        again, printed_again = sim.run("-json", "-playback=run", **environment)
        recorded, replayed = json.loads(out), json.loads(again)
        assert (replayed["result"], replayed["frames"]) == ("match", frames), replayed
        assert replayed.get("warnings") == recorded.get("warnings")
        assert said(printed_again) == said(printed)
        return recorded.get("warnings", []) + said(printed)

    return play
