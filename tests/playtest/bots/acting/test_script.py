import inspect
import random
from importlib import resources

import pytest

from simreplay.engine import UsageError
from simreplay.playtest.bots.acting.behaviours import RunScript
from simreplay.playtest.bots.acting.commands import BotCommands
from simreplay.playtest.bots.acting.script import parse_script, read_script
from simreplay.playtest.bots.settings import Goal

PLATFORMER = "simreplay.sample_game.game:Platformer"
GYM = sorted(resources.files("simreplay.sample_game").joinpath("gym").iterdir())
SCRIPT = """# café
go to a
expect TOUCHED a
do right 2 times   # past the door
wait 0.5
wait until near 40, 0 within 1 timeout 1
expect no DIED
achieve EXIT
"""


def scripted(text):
    return RunScript(parse_script(text, "walk.txt"))


def test_a_script_runs_line_by_line(maze, play, driver):
    assert play("P.aA..X", scripted(SCRIPT)).status == "PASS"
    assert driver.frame == 2 * 6 - 1 + 30


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("go to X", "FAILED_UNREACHABLE"),
        ("wait until near X timeout 0.1", "FAILED_TIMEOUT"),
        ("expect EXIT timeout 0.1", "FAILED_STUCK"),
        ("expect no TOUCHED", "FAILED_STUCK"),
    ],
)
def test_a_line_that_fails_is_named(maze, play, line, status):
    report = play("Pa#..X", scripted(f"do right\n\n{line}"))
    assert (report.status, report.line, report.progress) == (status, 3, 0.5)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("goto X", "no command 'goto'. Did you mean 'go to'"),
        ("do rihgt", "no move 'rihgt'. Did you mean 'right'"),
        ("go to Y", "no entity 'Y'"),
        ("go to 1, 2, 3", "not a point"),
        ("wait untl near X", "Write it as: wait SECONDS"),
        ("wait -1", "not a number"),
        ("expect EXTI", "Did you mean 'EXIT'"),
        ("expect no DEID", "Did you mean 'DIED'"),
        ("level other", "must be the first"),
    ],
)
def test_a_typo_is_named_by_its_line(maze, play, line, words):
    with pytest.raises(UsageError, match=f"walk.txt, line 2: .*{words}"):
        play("P.X", scripted(f"wait 0\n{line}"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_script_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (path := tmp_path / "a.txt").write_bytes(SCRIPT.replace("\n", " \t\r\n").encode(encoding))
    assert read_script(path).commands == parse_script(SCRIPT, "a.txt").commands


def test_any_text_gives_a_script_or_a_refusal():
    rng, words, read = random.Random(1), [*SCRIPT.split(" "), ":", "1e9", "\0", "٣", ","], 0
    for _ in range(3000):
        try:
            read += bool(parse_script(" ".join(rng.choices(words, k=rng.randrange(5))), "a"))
        except UsageError as error:
            assert str(error).startswith(("a, line", "a has no commands"))
    assert read > 5


def test_the_fixture_has_the_same_commands_between_a_tests_own_steps(maze, driver):
    game = driver.start(level="P.aA..#X")
    driver.bot.go_to("a")
    driver.press("right")
    driver.bot.do("right")
    driver.bot.wait_until_near((40, 0), within=1)
    assert game.at == (4, 0) and driver.sent("TOUCHED")
    with pytest.raises(AssertionError, match=r"(?s)FAILED_UNREACHABLE.*never reached: X"):
        driver.bot.achieve("EXIT")


@pytest.mark.sampled(3)
@pytest.mark.parametrize("script", GYM, ids=lambda path: path.stem)
def test_the_samples_gym_scripts_pass(driver, script):
    driver.start(PLATFORMER, level=read_script(script).level)
    driver.bot.run(script)
    assert driver.frame > 10


@pytest.mark.parametrize(
    ("line", "method", "arguments"),
    [
        ("go to Way out", "go_to", {"where": "Way out"}),
        ("GO TO (1.5, -2) within 3", "go_to", {"where": (1.5, -2), "within": 3}),
        ("go to Coin#2 # the second", "go_to", {"where": "Coin#2"}),
        ("wait until near 7, timeout 2 s", "wait_until_near", {"where": "7", "seconds": 2}),
        ("wait .5 seconds", "wait", {"seconds": 0.5}),
        ("do long jump 3 times", "do", {"name": "long jump", "times": 3}),
        ("achieve TOUCHED Big lever", "achieve", {"goal": Goal("TOUCHED", "Big lever")}),
        ("expect no DIED", "expect_none", {"goal": Goal("DIED")}),
        ("expect EXIT:Gate timeout 4", "expect", {"goal": Goal("EXIT", "Gate"), "seconds": 4}),
    ],
)
def test_a_line_becomes_a_call(line, method, arguments):
    script = parse_script(f"level gym\n\n{line}", "a")
    (command,) = script.commands
    assert (script.level, command.line) == ("gym", 3)
    assert (command.method, command.arguments) == (method, arguments)
    inspect.signature(getattr(BotCommands, method)).bind(None, **arguments)
