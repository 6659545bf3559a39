"""`sim explore`, through its command."""

import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

DEEP_GAMES = Path(__file__).with_name("deep_games.py")

#: A name, a small button, and a long walk. Escape quits, and each start is saved.
QUEST = """
import pathlib, sys
import pygame

class Level:
    def __init__(self):
        self.player = pygame.Rect(10, 50, 8, 8)

def main():
    pygame.init()
    screen, clock = pygame.display.set_mode((320, 200)), pygame.time.Clock()
    name, button, level, ticks = "", None, None, 0
    while True:
        ticks += 1
        for event in pygame.event.get():
            if event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE:
                sys.exit()
            if event.type == pygame.TEXTINPUT:
                name += event.text
            if event.type == pygame.KEYDOWN and event.key == pygame.K_RETURN and len(name) > 2:
                button = pygame.Rect(301, 187, 6, 6)
            if event.type == pygame.MOUSEBUTTONDOWN and button and button.collidepoint(event.pos):
                save = pathlib.Path("save.txt")
                assert save.read_text() == "mine", "another run's save"
                save.write_text(name)
                level, button, name = Level(), None, ""
                return play(level, screen, clock)
        screen.fill("navy")
        pygame.display.flip()
        clock.tick(60)

def play(level, screen, clock):
    while True:
        pygame.event.get()
        keys = pygame.key.get_pressed()
        level.player.x += 3 * (keys[pygame.K_RIGHT] - keys[pygame.K_LEFT])
        if level.player.x > 700:
            raise KeyError("<b>no castle</b>")
        screen.fill("green")
        pygame.display.flip()
        clock.tick(60)

def never_called():
    return 1

main()
"""
FAR = "if self.x > 12:\n    {}"


def explore(sim, *flags, code=0, **environment):
    """A search ends as soon as it succeeds, but a longer budget lets it shrink for longer."""
    return sim.json("explore", "-seed=1", "-budget=50", "-jobs=1", *flags, code=code, **environment)


def quest(sim):
    sim.write("main.py", QUEST)
    sim.write("save.txt", "mine")
    return "-game=main.py"


@pytest.mark.posix("fork")
def test_a_crash_behind_typing_a_small_button_and_a_walk_is_found_and_handed_back(sim):
    game = quest(sim)
    found = explore(sim, game, "-failures=1", "-jobs=2", code=3)
    (failure,) = found["failures"]
    assert failure["title"] == "KeyError: '<b>no castle</b>'"
    assert any(step.get("name") == "right" for step in failure["steps"])
    for name in (failure["recording"], failure["pack"]):
        assert sim.json(game, f"-playback={name}", code=3)["crash_outcome"] == "same"
    assert (sim.path / "save.txt").read_text() == "mine" and "warnings" not in found
    assert (found["coverage"]["reached"], found["coverage"]["total"]) == (3, 4)

    page = (sim.path / found["report"]).read_text()
    assert "never_called" in page and "<b>no castle" not in page and "data:image/jpeg" in page
    report = [sys.executable, "-m", "coverage", "json", "-o", "-"]
    report = subprocess.check_output([*report, f"--data-file={found['coverage_data']}"])
    missing = json.loads(report)["files"]["main.py"]["missing_lines"]
    assert {QUEST.splitlines()[line - 1].strip() for line in missing} <= {"return 1", "sys.exit()"}


@pytest.mark.posix("fork")
@pytest.mark.slow
def test_a_goal_in_a_script_is_a_way_through_the_menus_that_the_next_search_starts_from(sim):
    game = quest(sim)
    found = explore(sim, game, "-until=level.player.x > 100", "-budget=25")
    assert sim.json(game, f"-playback={found['reached']}")["result"] == "match"
    assert found["goal"]["details"].startswith("level.player.x is 10")
    again = explore(sim, game, "-until=play().level.player.x > 50", "-budget=25")
    assert again["resumed"] == 1 and again["frames"] < found["frames"]


@pytest.mark.parametrize(
    ("fault", "flags", "code", "kind", "title"),
    [
        ("self.x = -999", ["-assert=x > -900"], 1, "assert", "x > -900 is broken"),
        ("while True: pass", ["-timeout=0.5"], 3, "hang", "A frame never ends"),
        ("os.abort()", [], 3, "crash", "SIGABRT"),
        ("os._exit(0)", [], 3, "crash", "Exit"),
        ("self.body.velocity = float('nan'), 0", [], 1, "nan", "body.velocity.x is not finite"),
        (
            "t = __import__('threading').Thread(target=lambda: 1 / 0); t.start(); t.join()",
            [],
            1,
            "thread",
            "A thread died of Zero",
        ),
        ("self.is_bad = True", [], 3, "crash", "ZeroDivisionError"),
    ],
    ids=["assertion", "hang", "abort", "exit", "nan", "thread", "draw"],
)
@pytest.mark.posix("fork")
@pytest.mark.sampled(4)
def test_each_kind_of_failure_is_confirmed_and_shrunk(sim, fault, flags, code, kind, title):
    start = "if self.frame == 1:\n    import pymunk; self.body = pymunk.Body(1, 1)\n"
    draw = "is_bad, size = False, (32, 32)\ndef draw(self, surface):\n    1 / (not self.is_bad)"
    sim.game(start * (kind == "nan") + FAR.format(fault), draw if "is_bad" in fault else "")
    budget = "-budget=20" if kind == "hang" else "-budget=100"  # a hang uses all its time to shrink
    (failure,) = explore(sim, "-failures=1", budget, *flags, code=code)["failures"]
    assert (failure["kind"], failure["title"][: len(title)]) == (kind, title)
    assert failure["frame"] <= 14 or kind == "hang"  # each try of that takes its time-out
    timeout = [flag for flag in flags if "timeout" in flag]
    played = sim.json(f"-playback={failure['recording']}", *timeout, code=3 * (code == 3))
    assert played.get("crash_outcome", played["result"]) in ("same", "match")


def test_with_no_fork_it_goes_back_by_replay(sim):
    sim.game()
    found = explore(sim, "-until=x == 9", "-budget=20", SIMREPLAY_PLAIN="1")
    assert sim.json(f"-playback={found['reached']}")["frames"] == found["goal"]["frame"]
    again = explore(sim, "-until=x == 9", "-budget=20")  # which starts from that finding
    assert again["reached"] == found["reached"]


@pytest.mark.slow
def test_an_environment_is_explored(sim):
    pytest.importorskip("gymnasium")
    found = explore(sim, "-env=FrozenLake-v1", "-until=reward > 0", "-budget=25")
    assert sim.json("-env=FrozenLake-v1", f"-playback={found['reached']}")["result"] == "match"


@pytest.mark.slow
@pytest.mark.posix("fork")
@pytest.mark.parametrize("name", ["Crates", "Manor", "Vault", "Flutter", "Farm"])
@pytest.mark.sampled(5)
def test_a_deep_crash_of_another_kind_is_found(sim, name):
    sim.write("deep_games.py", source := DEEP_GAMES.read_text())
    flags = f"-game=deep_games.py:{name}", "-failures=1", "-jobs=2", "-budget=70"
    crash = explore(sim, *flags, code=3)["failures"][0]["crash"]
    assert source.splitlines()[crash["line"] - 1].endswith("# fault")


def test_ctrl_c_keeps_what_was_found_and_leaves_no_process(sim):
    sim.game(FAR.format("raise KeyError"))
    process = sim.start_apart("explore", "-json", "-jobs=2")
    sim.wait_until(lambda: [*sim.path.glob("found/crash-*.simrec")])
    children = psutil.Process(process.pid).children(recursive=True)
    sim.press_ctrl_c(process)
    found = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 3 and found["interrupted"]
    assert (sim.path / found["failures"][0]["pack"]).exists()
    assert json.loads((sim.path / "found/inputs.json").read_text())["inputs"]
    assert not psutil.wait_procs(children, timeout=20)[1]


PROMPT = """
import pygame
def make():
    room = "hall"
    def obey(command):
        nonlocal room
        if command == "go North":
            room = "cave"
    return obey
pygame.init()
pygame.display.set_mode((64, 64))
obey, text = make(), ""
while True:
    pygame.display.flip()
    if (event := pygame.event.wait()).type == pygame.KEYDOWN:
        if event.key == pygame.K_RETURN:
            obey(text)
        text = "" if event.key == pygame.K_RETURN else text + event.unicode
"""


@pytest.mark.posix("fork")
@pytest.mark.slow
def test_it_types_what_the_code_compares_with_and_a_goal_may_be_in_a_closure(sim):
    sim.write("main.py", PROMPT)
    until = "-until=main.obey.<closure>.room == 'cave' and room != 'hall'"
    found = explore(sim, "-game=main.py", until, "-budget=25")
    assert found["goal"]["details"] == "main.obey.<closure>.room is 'cave', room is 'cave'"
    assert "another game" in sim.refusal("explore")
    explore(sim, "-game=main.py", "-until=room == 'attic'", "-budget=3", code=1)
    assert [path.name for path in sim.path.glob("found/goal*")] == ["goal.previous.simrec"]


def test_a_failure_that_does_not_replay_is_not_reported(sim):
    """Only a process that is being searched has the marks."""
    sim.game(FAR.format("assert '__simreplay_lines__' not in __builtins__"))
    found = explore(sim, "-budget=5")
    assert found["failures"] == [] and "in a new process did not" in found["warnings"][0]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-assert=x >"], "is not a Python expression"),
        (["-until=(x := 3)"], "use =="),
        (["-assert=trial != []"], "no field 'trial' was there. Did you mean 'trail'?"),
        (["-assert=frame < 9 or rng.gem"], "no field 'gem'"),
        (["-until=1 / (frame - 5) > 9"], "raised ZeroDivisionError on frame 5"),
        (["-budget=0.000001"], "ran out before the game had started"),
        (["-out=."], "holds index.html, which no search made"),
        (["-jobs=0"], "-jobs must be"),
    ],
)
@pytest.mark.sampled(2)
def test_bad_input_gets_its_cause(sim, flags, words):
    sim.game()
    sim.write("index.html", "mine")
    assert words in sim.refusal("explore", *flags)
    assert (sim.path / "index.html").read_text() == "mine"


def test_a_game_that_does_not_replay_is_sent_to_sim_explain(sim):
    sim.game("self.luck = os.getpid()")
    out, said = sim.run("explore", code=2)  # on a slow machine, progress comes before the error
    assert "\nError: " in f"\n{said}" and "Traceback" not in said and not out
    assert "does not replay" in said and "frame 1, in luck" in said
    assert "sim explain found/does-not-replay.simrec -game=game.py:Game" in said
