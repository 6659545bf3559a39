"""Each cause in several forms. The file of a class game names its cause."""

import ast
from pathlib import Path

import pytest

from simreplay.playback.diagnosis.conditions import CONDITIONS

GAMES = Path(__file__).parent / "games"


def classes(file):
    return [node for node in ast.parse(file.read_text()).body if isinstance(node, ast.ClassDef)]


FAULTS = [(file, node) for file in sorted(GAMES.glob("*_faults.py")) for node in classes(file)]
#: For each cause that a script can have, three ways to define `strike`.
SCRIPTS = {
    "hash-order": [
        """
        deck = {"ace", "king", "queen", "jack", "ten", "nine", "eight"}
        def strike():
            return list(deck)""",
        """
        def strike():
            return hash("meadow")""",
        """
        def strike():
            return {"a", "b", "c", "d", "e", "f", "g", "h"}.difference("a").pop()""",
    ],
    "address-order": [
        """
        group = pygame.sprite.Group(Unit(number) for number in range(9))
        def strike():
            return [unit.number for unit in set(group)]""",
        """
        def strike():
            return [unit.number for unit in sorted(map(Unit, range(9)), key=id)]""",
        """
        def strike():
            return repr(Knot())""",
    ],
    "file-order": [
        """
        def strike():
            return [entry.name for entry in os.scandir("rooms")]""",
        """
        def strike():
            return glob.glob("rooms/*.txt")[0]""",
        """
        def strike():
            return next(os.walk("rooms"))[2]""",
    ],
    "threads": [
        """
        def strike():
            done = []
            threads = [threading.Thread(target=done.append, args=(n,)) for n in range(3)]
            [thread.start() for thread in threads], [thread.join() for thread in threads]
            return done""",
        """
        def strike():
            loaded = []
            threading.Thread(target=loaded.append, args=(1,)).start()
            return len(loaded)""",
        """
        def strike():
            with futures.ThreadPoolExecutor(4) as pool:
                jobs = [pool.submit(abs, number) for number in range(4)]
                return [job.result() for job in futures.as_completed(jobs)]""",
    ],
    "gc-timing": [
        """
        def strike():
            units = [Unit(number) for number in range(300)]
            alive = weakref.WeakSet(units)
            for unit in units:
                unit.me = unit
            del unit, units
            litter = [[] for _ in range(5000)]
            return len(alive) + len(litter)""",
        """
        def strike():
            target = weakref.ref(Knot())
            litter = [[] for _ in range(5000)]
            return target() is None and len(litter)""",
        """
        def strike():
            freed = []
            for number in range(500):
                weakref.finalize(Knot(), freed.append, number)
            return len(freed)""",
    ],
}
SCRIPT = """
        import glob, os, tempfile, threading, weakref, pygame
        from concurrent import futures
        class Knot:
            def __init__(self):
                self.me = self
        class Unit(pygame.sprite.Sprite):
            def __init__(self, number):
                super().__init__()
                self.number = number
        {}
        def main():
            pygame.display.set_mode((32, 32))
            for frame in range(1000):
                if frame == 10:
                    value = strike()  # fault
                pygame.display.flip()
        main()
"""


def check(sim, game, kind):
    # The search for the cause still tries all of these. Only their rows are left out, for speed.
    skip = "-skip=" + ",".join({condition.kind for condition in CONDITIONS} - {kind})
    found = sim.json("check", f"-game={game}", "-frames=30", "-seed=3", skip, code=1)
    cause = found["cause"]
    assert (found["result"], cause["kind"]) == ("failed", kind)
    line = (sim.path / cause["file"]).read_text().splitlines()[cause["line"] - 1]
    assert line.endswith("# fault"), cause
    return cause


@pytest.mark.parametrize(("file", "node"), FAULTS, ids=[node.name for _, node in FAULTS])
@pytest.mark.sampled(3)
def test_a_class_games_fault_is_named_with_its_line_and_its_source(planted, file, node):
    before = sorted(planted.path.iterdir())
    kind = file.stem.removesuffix("_faults").replace("_", "-")
    cause = check(planted, f"{file.name}:{node.name}", kind)
    assert node.lineno <= cause["line"] <= node.end_lineno
    own_lines = file.read_text().splitlines()[node.lineno : node.end_lineno]
    if node.name == "MadeOnImport" or any(line.endswith("# origin") for line in own_lines):
        assert cause["origins"][0]["source"].endswith("# origin"), cause
    if kind == "uninitialised-memory":
        assert ("kept in the state" in cause["advice"]) == (
            node.name in ("AddedTo", "BareConstructor")
        )
    assert sorted(planted.path.iterdir()) == sorted([*before, planted.path / "recordings"])


@pytest.mark.parametrize(("kind", "form"), [(kind, n) for kind in SCRIPTS for n in range(3)])
@pytest.mark.slow
@pytest.mark.sampled(2)
def test_a_scripts_fault_is_named_with_its_line(planted, kind, form):
    planted.write("main.py", SCRIPT.format(SCRIPTS[kind][form]))
    assert check(planted, "main.py", kind)["write"]["fields"][0].startswith("main().value")


@pytest.mark.parametrize("name", [node.name for node in classes(GAMES / "healthy.py")[1:]])
@pytest.mark.slow
@pytest.mark.sampled(2)
def test_a_healthy_class_game_raises_no_alarm(planted, name):
    skip = "hash-order" * (name != "SetsAndGarbage")  # each of its replays is a new process
    found = planted.json("check", f"-game=healthy.py:{name}", "-frames=15", f"-skip={skip}")
    others = {row["name"] for row in found["conditions"] if row["result"] != "passed"}
    assert others == {"other levels first", "global generators", *["hash seed"] * bool(skip)}
    expected = ["healthy.FRAMES_SEEN", "healthy.SetsAndGarbage.made"] * (name == "SetsAndGarbage")
    assert found.get("loose_state", []) == expected
    assert not {"recordings", "log.txt"} & {path.name for path in planted.path.iterdir()}


@pytest.mark.slow
def test_a_healthy_script_passes_and_its_skipped_conditions_are_listed(planted):
    healthy = """
        import random, time
        def strike():
            with open("score.txt", "a+") as file:
                file.write("x")
                file.seek(0), sorted(os.listdir())
                return file.read(), time.time(), random.Random().random(), tempfile.mktemp()"""
    planted.write("main.py", SCRIPT.format(healthy))
    rows = planted.json("check", "-game=main.py", "-frames=15")["conditions"]
    skipped = {row["name"] for row in rows if row["result"] == "skipped" and row["note"]}
    assert skipped == {
        "drawing",
        "fast display",
        "second run",
        "other seeds first",
        "other levels first",
        "global generators",
        "shifted clock",
        "slowed clock",
        "fresh generators",
        "files left behind",
    }
    assert {row["result"] for row in rows} == {"passed", "skipped"}
