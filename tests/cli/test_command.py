import json
import os
import pkgutil
import subprocess
import sys

import pytest

from simreplay.cli import commands, main
from simreplay.cli.commands import check
from simreplay.cli.config import find_config
from simreplay.playback import record, verify
from simreplay.playback.diagnosis.check import Checked
from simreplay.playback.diagnosis.provocation import ConditionRow
from simreplay.playback.model import command_lines


@pytest.fixture
def refusal(sim, capfd):
    """Runs sim in this process, which is enough for what is refused before a game starts."""

    def run(*arguments):
        assert main(arguments) == 2
        out, err = capfd.readouterr()
        assert err.startswith("Error: ") and not out
        assert main([*arguments, "-json"]) == 2
        assert json.loads(capfd.readouterr().out) == {"result": "error", "message": err[7:-1]}
        return err

    return run


def test_the_sample_records_and_plays_back_on_a_level_and_timestep(sim):
    flags = "-frames=300 -record=functional_test -monkey -level=tower -render=no -vsync=no"
    assert "seed" in sim.run(*flags.split(), "-timestep=0.01566")[0]
    assert sim.run("-playback=functional_test", "-level=tower")[0].startswith(
        "MATCH on all 300 frames"
    )
    assert "-level=tower, not -level=meadow" in sim.refusal(
        "-playback=functional_test", "-level=meadow"
    )
    assert sim.json("info", "functional_test")["timestep"] == 0.01566


def test_flags_take_one_dash_or_two_and_equals_or_a_space(sim):
    sim.game()
    expected = sim.record()["hash"]
    spaced = "--frames 50 -monkey on --render false -seed 7 --timestep 1/60"
    assert sim.json(*spaced.split())["hash"] == expected
    assert sim.json("--frames=50", "--monkey=0", "-render=OFF", "--seed=7")["hash"] != expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-framez=1", "Did you mean '-frames'"),
        ("-frames", "needs a value"),
        ("-frames=0", "1 or more"),
        ("-frames -5", "1 or more"),
        ("-frames=1.5", "a whole number"),
        ("-seed=-1", "0 or more"),
        ("-timestep=0", "above 0"),
        ("-timestep=nan", "above 0"),
        ("-timestep=inf", "at most"),
        ("-timestep=fast", "or real"),
        ("-timeout=-1", "above 0"),
        ("-timeout=nan", "above 0"),
        ("-render=maybe", "yes|no|offscreen"),
        ("-monkey=maybe", "yes|no"),
        ("-ignore=", "needs a field"),
        ("-playback=run -record=other", "needs -monkey"),
        ("-playback=run -record=run -monkey", "would replace"),
        ("-keys=lefft", "Did you mean 'left'"),
        ("-mouse-area=1,2", "X,Y,WIDTH,HEIGHT"),
        ("-pixels", "is for a script"),
        ("-cwd=nowhere", "not a folder"),
        ("-compare=no", "is for playback"),
        ("-playback=nothing", "There is no recording recordings/nothing.simrec"),
        ("inf run", "Did you mean 'info'"),
        ("info", "Missing argument"),
        ("info run -frames=1", "sim info has no flag -frames"),
    ],
)
def test_a_wrong_call_gets_one_message(refusal, arguments, message):
    assert message in refusal(*arguments.split())


def test_an_error_with_no_arguments_at_all_gets_one_message(sim, refusal):
    (sim.path / "pyproject.toml").write_text("[tool.sim]\ngame = 'missing.py'")
    assert "There is no game file" in refusal()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"GIF89a and so on", "not a simreplay recording"),
        (b"\x89SIMREC\n\x09\x00", "Upgrade"),
    ],
)
def test_a_file_that_cannot_be_read_gets_one_message(sim, refusal, data, message):
    (sim.path / "x.simrec").write_bytes(data)
    assert message in refusal("-playback=x.simrec")
    assert message in refusal("info", "x.simrec")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tool.sim]\ngmae = 'a'", "Did you mean 'game'"),
        ("[tool.sim]\nframes = 5", "no key 'frames'"),
        ("[tool.sim]\nignore = 'a'", "a list"),
        ("[tool.sim]\ntimeout = 0", "above 0"),
        ("[tool.sim]\ncwd = 'nowhere'", "not a folder"),
        ("[tool.sim", "pyproject.toml is not valid TOML"),
        ("[tool.sim]\ntimeout =\xa05", "line 2 has a non-breaking space"),
    ],
)
def test_a_wrong_setting_gets_one_message(sim, refusal, text, message):
    sim.write("pyproject.toml", text)
    assert message in refusal("-render=no", "-frames=1")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_nearest_settings_are_read_as_windows_saves_them(sim, encoding):
    sim.game("self.noise = os.urandom(4); open('art.txt')")
    sim.write("data/art.txt", "")
    text = '#é|[tool.sim]|game = "game.py:Game"|cwd = "data"|ignore = ["noise"]|[tool.sim.other]'
    (sim.path / "pyproject.toml").write_bytes(text.replace("|", "\r\n").encode(encoding))
    sim.write("below/here", "")
    sim.path /= "below"
    assert sim.record()["recording"] == "recordings/run.simrec"
    assert sim.json("-playback=run")["result"] == "match"


def test_settings_in_a_code_page_are_read_as_western_and_other_text_is_refused(sim, refusal):
    path = sim.path / "pyproject.toml"
    sim.write("données/art.txt", "")
    others = '[project]\ndescription = "Игра Ѓ"\n'.encode("cp1251")  # cp1252 lacks the last byte
    path.write_bytes(others + '[tool.sim]\ncwd = "données"'.encode("cp1252"))
    assert find_config().cwd.name == "données"
    path.write_bytes("[tool.sim]".encode("utf-16-le"))
    assert "pyproject.toml is not UTF-8 text. Save it" in refusal("-render=no", "-frames=1")


def test_a_broken_map_is_named_by_line_and_column(sim):
    sim.write("cave.txt", "P.?.E\n#####\n")
    assert "line 1, column 3" in sim.refusal("-level=map:cave", "-render=no", "-frames=1")


@pytest.mark.parametrize("where", ["-in-process=no", "-in-process"])
def test_json_is_all_that_is_on_standard_output(sim, where):
    sim.game("print('python'); os.write(1, b'raw'); self.y = float('nan') if fault else b'a'")
    sim.record()
    out, err = sim.run("-playback=run", "-json", where, code=1, FAULT="2")
    result = json.loads(out, parse_constant=pytest.fail)
    assert "python" in err and "raw" in err
    assert result["divergence"]["differences"] == [
        {"field": "y", "recorded": "b'a'", "replayed": "nan"}
    ]
    assert (result["result"], result["game"], result["frames"]) == ("diverged", "game.py:Game", 2)


def test_a_desync_reads_as_frame_fields_input_and_next_step(sim):
    sim.game("self.hp, self.speed = 40 - 5 * fault, 1.0 + fault * 2**-52", "controls = []")
    sim.record("-timestep=0.5")
    assert sim.run("-playback=run", code=1, FAULT="9")[0].splitlines() == [
        "DESYNC at frame 9 of 50 (4.50 s)",
        "  hp                    recorded 40    replayed 35",
        "  speed                 recorded 1.0   replayed 1.0000000000000002"
        "   (off by 2.22e-16, 1 ulp)",
        "  input on that frame   none",
        "  game game.py:Game, seed 7",
        "  changed since the recording: the environment variable FAULT: not set then, set now",
        "next: sim explain run",
    ]


def test_info_lists_what_was_not_compared_even_if_it_came_and_went(sim):
    sim.game("import threading; self.lock = threading.RLock() if self.frame == 5 else None")
    assert sim.record()["uncompared"] == [{"field": "lock", "what": "RLock", "count": 1}]
    assert "lock (RLock)" in sim.run("info", "run")[0]


@pytest.mark.slow
@pytest.mark.posix("pseudo-terminals")
def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(sim):
    sim.game("import time; time.sleep(0.02)")
    ours, theirs = os.openpty()
    sim.run("-frames=60", "-render=no", popen={"stderr": theirs})
    assert "of 60" in os.read(ours, 1 << 16).decode()
    assert sim.run("-frames=60", "-render=no")[1] == ""


def test_help_has_examples_and_no_commands_help_loads_a_heavy_library():
    code = (
        "import sys; from simreplay.cli import main; from simreplay.cli.commands import COMMANDS\n"
        "calls = [['--help'], ['-version'], *([name, '--help'] for name in COMMANDS)]\n"
        "assert not any(map(main, calls))\n"
        "assert not {'pygame', 'pymunk', 'numpy'} & set(sys.modules)"
    )
    shown = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "Examples:" in shown and "-record=NAME" in shown and "\nsimreplay 0." in shown
    assert all(f"Usage: sim {name} " in shown for name in commands.COMMANDS)


def test_a_call_imports_no_command_but_its_own():
    code = (
        "import sys; from simreplay.cli import main\n"
        "main(['info', '-fields', '-json', '-help'])\n"
        "print([name.split('.')[-1] for name in sys.modules if '.cli.commands.' in name])"
    )
    shown = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert shown.endswith("['root', 'info']\n")


def test_every_module_in_the_commands_folder_is_in_the_table():
    modules = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    assert modules == {"root", *commands.COMMANDS}


def test_checks_table_has_a_row_for_a_slim_recording_that_can_name_no_field(sim, monkeypatch):
    game = sim.game("self.xs = [self.rng.random() * (1 + fault / 3) for _ in range(300)]")
    record(game, "run", frames=3, slim=True)
    monkeypatch.setenv("FAULT", "2")
    replay = verify(game, "run")
    shown = check.to_text(
        Checked(replay, (ConditionRow("unchanged", "failed", failed=replay),)), []
    )
    assert "FAILED   frame 2: more than a slim recording can name" in shown


@pytest.mark.slow
def test_the_demo_records_matches_and_catches_and_explains_a_desync(sim):
    found = sim.json("demo")
    steps = found["steps"]
    assert {"result", "game", "steps"} <= {*found}
    assert [step["result"] for step in steps] == ["ok", "match", "ok", "diverged", "diverged"]
    assert steps[-1]["cause"]["kind"] == "unseeded-random"
    assert "random.Random()" in steps[-1]["cause"]["origins"][0]["source"]
    assert os.listdir(sim.path) == []


def test_a_command_to_paste_is_quoted_for_windows_there(monkeypatch):
    monkeypatch.setitem(vars(sys), "platform", "win32")
    words = ["sim", r"-game=C:\my game\a.py", r"é\run.simrec", "-level=a&b"]
    quoted = r'sim "-game=C:\my game\a.py" é\run.simrec "-level=a&b"'
    assert command_lines.command_line(words) == quoted
