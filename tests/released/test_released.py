"""What a release has made or offered keeps working. Nothing in this folder may be made again."""

import contextlib
import importlib
import json
import shutil
import subprocess
import tomllib
from pathlib import Path

import click
import pygame
import pytest

from simreplay.cli import config, main
from simreplay.cli.commands import COMMANDS, load
from simreplay.cli.commands.root import sim as command
from simreplay.engine import Inputs, Setup
from simreplay.engine.input.inputs import Controls
from simreplay.engine.messages import Emitter
from simreplay.playback import LoopPlayback
from simreplay.playback.diagnosis.conditions import CONDITIONS
from simreplay.playback.file.recording import Recording
from simreplay.playback.file.values import Values
from simreplay.playtest.gameplay import test_file
from simreplay.statediff.compare.decode import decode
from simreplay.statediff.namespaces import LastVariables, Variables
from simreplay.statediff.origins import class_name

HERE = Path(__file__).parent
SURFACE = tomllib.loads((HERE / "surface.toml").read_text(encoding="utf-8"))
EVERY_CAUSE = ",".join(condition.kind for condition in CONDITIONS)
#: The frames, the last hash, and the number of messages.
RECORDINGS = {
    "class.simrec": (30, "f31390dc65c8d261", 3),
    "script.simrec": (30, "0153675b3364f008", 0),
    "loop.simrec": (30, "1e15b2d5cc8c9007", 0),
    "slim.simrec": (30, "f31390dc65c8d261", 3),
    "crashed.simrec": (24, "88e6ef5acd9e4f76", 2),
    "pack.zip": (24, "88e6ef5acd9e4f76", 2),
}


@pytest.fixture
def released(sim):
    for path in (*HERE.glob("format-1/*"), HERE / "hopper.py"):
        shutil.copy(path, sim.path)
    sim.write("pyproject.toml", '[tool.sim]\ngame = "hopper.py:Hopper"')
    sim.write("kept/coin.toml", 'recording = "../class.simrec"')


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recording_of_format_1_opens_whole(name):
    with contextlib.closing(Recording(HERE / "format-1" / name)) as recording:
        frames, messages = [*recording], sum(recording.messages.values())
        assert (recording.frames, f"{recording.hash:016x}", messages) == RECORDINGS[name]
        assert len(frames) == recording.inputs + 1 and recording.ending
        assert bool(recording.crash) == (recording.frames == 24)
        values = Values(recording)
        for number in () if recording.header.slim else range(recording.frames + 1):
            assert values[number].hash == frames[number].hash and decode(values[number].data)


def test_a_loop_of_format_1_replays():
    world = {"x": 0}
    with LoopPlayback(HERE / "format-1/loop.simrec", world) as playback:
        for moves in playback:
            world["x"] += moves["p1"]
            playback.end_frame(world)
    assert playback.hash == RECORDINGS["loop.simrec"][1]


def test_a_script_replays_under_the_rules_that_it_was_recorded_under(released, sim):
    shutil.copy(HERE / "shims.py", sim.path)
    assert sim.json("info", "shims.simrec")["rules"] == 1
    assert sim.json("-game=shims.py", "-playback=shims.simrec")["hash"] == "e216f7585f952ed1"
    assert "integer" in sim.record("-game=shims.py", code=3)["crash"]["message"]


def test_a_function_that_a_script_holds_looks_as_it_did_when_it_was_recorded(released, sim):
    shutil.copy(HERE / "holder.py", sim.path)
    assert sim.json("-game=holder.py", "-playback=holder.simrec")["hash"] == "fcc192793d48d298"


def _keys(value, prefix=""):
    if isinstance(value, list):
        return {key for item in value for key in _keys(item, prefix)}
    items = value.items() if isinstance(value, dict) else ()
    return {each for key, item in items for each in (prefix + key, *_keys(item, f"{prefix}{key}."))}


def _commit_a_change():
    commit = "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-am", "A change"
    for words in ("init",), ("add", "hopper.py"), commit:
        subprocess.run(["git", *words], capture_output=True, check=True)
    game = Path("hopper.py")
    game.write_bytes(game.read_bytes().replace(b"% 10", b"% 9"))
    subprocess.run(["git", *commit], capture_output=True, check=True)


@pytest.mark.parametrize("call", SURFACE["json"])
def test_a_command_keeps_its_exit_code_and_json_keys(released, call, capfd, monkeypatch, need):
    """Those that play a recording of format 1 also show that it still replays."""
    code, *keys = SURFACE["json"][call].split()
    if "FAULT" in call:
        monkeypatch.setenv("FAULT", "1")
    if call.startswith("view"):
        monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
        monkeypatch.setattr("pygame.event.get", lambda: [pygame.event.Event(pygame.QUIT)])
    if call.startswith("bisect"):
        need("git")
        _commit_a_change()
    words = call.removeprefix("FAULT").replace("=ALL", f"={EVERY_CAUSE}").split()
    assert main([*words, "-json"]) == int(code)
    assert {*keys} <= _keys(json.loads(capfd.readouterr().out))


def test_every_command_has_its_json_keys_listed():
    """The demo takes too long to run twice, so its own test holds its keys."""
    called = {call.removeprefix("FAULT").split()[0] for call in SURFACE["json"]}
    assert {*COMMANDS} - called == {"demo"}


def test_no_public_name_flag_or_setting_is_taken_away_or_added_unlisted():
    commands = {"sim": command, **{name: load(name) for name in COMMANDS}}
    found = {
        "names": {p: importlib.import_module(f"simreplay.{p}").__all__ for p in SURFACE["names"]},
        "flags": {
            name: [each.opts[0][2:] for each in one.params if isinstance(each, click.Option)]
            for name, one in commands.items()
        },
        "settings": {"sim": config._KEYS, **config._COMMANDS, "test": test_file.KEYS},
    }
    for part, groups in found.items():
        listed = {name: sorted(words.split()) for name, words in SURFACE[part].items()}
        assert {name: sorted(group) for name, group in groups.items()} == listed


def test_the_tools_classes_have_their_released_names_in_a_snapshot_wherever_they_live(monkeypatch):
    kinds = {
        "messages.Emitter": Emitter,
        "namespaces.Variables": Variables,
        "namespaces.LastVariables": LastVariables,
        "game.Setup": Setup,
        "inputs.Inputs": Inputs,
        "inputs.Controls": Controls,
        "loop_playback.LoopPlayback": LoopPlayback,
    }
    for name, kind in kinds.items():
        monkeypatch.setattr(kind, "__module__", "moved")
        assert class_name(kind) == name
