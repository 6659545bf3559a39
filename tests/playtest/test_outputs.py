"""Each command that writes, where writing fails and where names are awkward."""

import ctypes
import os

import pytest

from simreplay.playback import record

LEVEL = "-level=PaAX"
#: What each writes goes in the folder `out`. The test is one that fails, and so leaves files.
COMMANDS = {
    "record": ["-record=out/é 1.simrec", "-level=PAaX", "-frames=300", "-monkey", "-render=no"],
    "pack": ["pack", "run", "-out=out/é 1.zip"],
    "bot": ["bot", LEVEL, "-out=out/é 1.png"],
    "levels": ["levels", LEVEL, "-jobs=1", "-out=out/é 1"],
    "test": ["test", "é 1.toml", "-out=out/é 1"],
}
TEST = 'level = "PAaX"\nmode = "adaptive"\nobjectives = [{ type = "EXIT" }]\n'
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


@pytest.fixture
def project(sim, maze, monkeypatch):
    """In a folder with a space and an accent."""
    sim.path /= "mon jeu é"
    maze()
    monkeypatch.chdir(sim.path)
    (sim.path / "game.py").rename(sim.path / "héros 1.py")
    settings = '# café\n\n[tool.sim]\n\ngame = "héros 1.py:Game"\n'
    for name, text in (("pyproject.toml", settings), ("é 1.toml", TEST)):
        (sim.path / name).write_bytes(text.replace("\n", " \t\r\n").encode("utf-8-sig"))
    (sim.path / "out").mkdir()
    record("héros 1.py:Game", "run", frames=5, level="PaAX")


def refused(sim, command, **popen):
    err = sim.run(*COMMANDS[command], code=2, popen=popen)[1]
    assert err.startswith("Error: ") and err.count("\n") <= 2, err
    return err


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.sampled(5)
def test_spaces_and_accents_will_do_in_every_name_and_windows_line_ends_in_settings(
    sim, project, command
):
    sim.run(*COMMANDS[command], code=int(command == "test"))
    [made] = (sim.path / "out").iterdir()
    assert made.stem == "é 1"
    if command in ("record", "pack"):
        assert sim.json(f"-playback=out/{made.name}")["result"] == "match"


@pytest.mark.parametrize("command", sorted(COMMANDS))
@pytest.mark.parametrize("room", [6000, 300])
@pytest.mark.sampled(10)
def test_a_full_disk_gets_one_message(sim, project, command, room):
    resource = pytest.importorskip("resource")
    room = min(room, 300) if command == "pack" else room
    err = refused(
        sim, command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert "Free some" in err


def obey_permissions():
    if os.getuid() == 0:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.sampled(5)
@pytest.mark.posix("permission bits on folders")
def test_a_read_only_folder_gets_one_message(sim, project, command):
    (sim.path / "out").chmod(0o555)
    assert "a folder that you can write to" in refused(sim, command, preexec_fn=obey_permissions)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.sampled(5)
def test_a_closed_pipe_gets_one_message_and_not_the_exit_code_of_a_desync(sim, project, command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        assert "Cannot print the output" in refused(sim, command, stdout=pipe)
