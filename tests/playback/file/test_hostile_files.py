"""What a stranger's recording or pack cannot do. An audit hook watches each process of `sim`."""

import json
import os
import pickle
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest
from fuzzing import file_of, full_state, records_of, zipped

from simreplay.playback import record
from simreplay.playback.file.format import Kind
from simreplay.statediff import snapshot

CODES = "\x1b]0;title\x07\x9b2J\r\u202e"
HOOK = """
import json, os, sys
log = os.open(f"{os.environ['AUDIT']}-{os.getpid()}", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
EVENTS = {"open", "import", "compile", "pickle.find_class", "subprocess.Popen", "os.system",
          "os.mkdir", "os.rename", "os.remove", "os.listdir", "os.scandir", "os.symlink"}

def hook(event, given):
    if event in EVENTS:
        told = [each if type(each) is int else str(each) for each in given[:3 - (event != "open")]]
        os.write(log, json.dumps([os.getpid(), event, *told]).encode() + b"\\n")

sys.addaudithook(hook)
"""
GAME = """
class Game:
    def __init__(self, setup):
        self.emit, self.frame = setup.emit, 0

    def update(self, inputs, dt):
        self.frame += 1
        self.emit("STEPPED", entity="me")
"""
SCRIPT = """
import os, pygame
pygame.display.set_mode((8, 8))
names = os.listdir("saves")
found = [open(f"saves/{name}").read() for name in names if os.path.isfile(f"saves/{name}")]
open("saves/slot", "w").write("new")
import library
while True:
    pygame.event.get()
    pygame.display.flip()
"""
DRIVER = """
import json, sys
from simreplay.cli.entry import run
json.dump([run(command.split()) for command in sys.argv[1:]], open("codes.json", "w"))
"""
#: Each with its exit code, which shows that the file was read and not refused.
COMMANDS = {
    "info game.simrec -messages -fields": 0,
    "info game.zip -messages": 0,
    "info script.zip -json": 0,
    "-playback=game.zip -game=game.py:Game": 1,
    "-playback=game.simrec": 2,
    "-playback=script.zip -game=script.py -compare=no": 0,
    "diff game.zip sound-game.simrec": 1,
    "pack game.simrec -out=out.zip": 0,
    "pack script.zip -out=out.zip": 0,
    "test -init game.zip -game=game.py:Game": 0,
    "test game.toml -mode=raw": 1,
}


class Bait:
    """Unpickled, it would leave a file."""

    def __reduce__(self):
        return exec, ("open('ran', 'w')  # evil",)


def hostile(data, outside):
    """Every text in it names code or a path, or holds escape sequences."""
    code, bait = "open('ran', 'w')  # evil", pickle.dumps(Bait())
    paths = ["../outside/secret", str(outside / "secret"), "~/secret", "saves/../../outside/new"]
    names = dict.fromkeys(["evil", "evil.py", code, CODES, *paths], CODES)
    kind = type("Evil" + CODES, (), {"__module__": "evil"})
    state = full_state(snapshot({"frame": CODES, CODES: kind(), code: bait}).data)
    (_, header), *rest = records_of(data)
    header = json.loads(header) | dict.fromkeys(("code", "logic", "versions"), names)
    header |= dict.fromkeys(("level", "platform", "created"), CODES) | {"ignore": [CODES + code]}
    header |= {"game": f"evil.py:{CODES}", "build": f"--output={outside}/new{CODES}"}
    note = {"warnings": [CODES], "uncompared": [{"field": CODES, "what": CODES, "count": 1}]}
    crash = dict.fromkeys(("type", "message", "function", "traceback"), CODES)
    crash |= {"frame": 4, "file": paths[1], "line": 1}
    said = [[CODES, code, paths[0], "evil", CODES, [0.0, 0.0], True]]
    new = {Kind.STATE: state, Kind.MESSAGES: json.dumps(said).encode()}
    saves = dict.fromkeys([*paths, "library.py", "saves/slot", CODES], code.encode()) | {"b": bait}
    return file_of(
        [
            (Kind.HEADER, json.dumps(header).encode()),
            (Kind.NOTE, json.dumps(note | {"code": names, "versions": names}).encode()),
            *((Kind.SAVE, json.dumps(name).encode() + b"\0" + saves[name]) for name in saves),
            *((k, new.get(k, old)) for k, old in rest if k not in (Kind.END, Kind.NOTE, Kind.SAVE)),
            (Kind.CRASH, json.dumps(crash).encode()),
        ]
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    root = tmp_path_factory.mktemp("stranger").resolve()
    work, outside, scratch = root / "work", root / "outside", root / "scratch"
    files = {"work/game.py": GAME, "work/script.py": SCRIPT, "work/library.py": ""}
    files |= {"work/evil.py": "open('ran', 'w')", "work/saves/slot": "mine"}
    files |= {"outside/secret": "private", "hook/sitecustomize.py": HOOK, "scratch/kept": ""}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    record(f"{work}/game.py:Game", work / "sound-game.simrec", frames=3, seed=1)
    data = hostile((work / "sound-game.simrec").read_bytes(), outside)
    (work / "game.simrec").write_bytes(data)
    (kind, header), *rest = records_of(data)
    header = json.loads(header) | {"game_class": "", "game_stem": "script", "level": None}
    script = file_of([(kind, json.dumps(header).encode()), *rest])
    for name, inner in (("game.zip", data), ("script.zip", script)):
        members = {"../outside/new.simrec": inner, f"{outside}/secret": b"", "library.py": b"evil"}
        (work / name).write_bytes(zipped(members))
    before = contents(root)
    environment = dict.fromkeys(("TMPDIR", "TEMP"), str(scratch))
    environment |= dict.fromkeys(("HOME", "USERPROFILE"), str(outside))
    environment |= {"AUDIT": str(root / "audit"), "PYTHONPATH": str(root / "hook")}
    environment |= {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUTF8": "1"}
    command = [sys.executable, "-P", "-c", DRIVER, *COMMANDS]
    done = subprocess.run(command, cwd=work, env=os.environ | environment, capture_output=True)
    printed = (done.stdout + done.stderr).decode().replace(os.linesep, "\n")
    assert done.returncode == 0 and "Traceback" not in printed, printed
    assert json.loads((work / "codes.json").read_text()) == [*COMMANDS.values()], printed
    events = [json.loads(x) for log in root.glob("audit-*") for x in log.read_text().splitlines()]
    assert len({process for process, *_ in events}) > 3, "the game's processes were not watched"
    changed = {path for path, data in contents(root).items() if before.get(path) != data}

    def of(*names):
        return [given for _, event, *given in events if event in names]

    return SimpleNamespace(root=root, work=work, printed=printed, changed=changed, of=of)


def test_a_strangers_file_runs_no_code(seen):
    assert not [path for path in seen.changed if path.name == "ran"]
    assert not [file for source, file in seen.of("compile") if "# evil" in source]
    calls = seen.of("subprocess.Popen", "os.system")
    assert calls and not [given for given in calls if re.search("evil|outside", str(given))]
    assert ["builtins", "exec"] not in seen.of("pickle.find_class")


def test_a_strangers_file_imports_no_module(seen):
    modules = {name for name, _ in seen.of("import")}
    assert "library" in modules and not [name for name in modules if "evil" in name]
    assert not [path for path, *_ in seen.of("open") if "evil" in str(path)]


def test_a_strangers_file_reads_nothing_that_it_names(seen):
    paths = [str(path) for path, *_ in seen.of("open", "os.listdir", "os.scandir")]
    assert any(path.endswith("script.py") for path in paths) and "private" not in seen.printed
    assert not [path for path in paths if re.search("secret$|outside.new", path)]


def test_a_strangers_file_writes_nothing_outside_the_scratch_folder(seen):
    ours = {
        *seen.root.glob("audit-*"),
        *(seen.work / n for n in ("codes.json", "out.zip", "game.toml")),
    }
    assert not [
        path for path in seen.changed - ours if seen.work / "recordings" not in path.parents
    ]
    writing = os.O_WRONLY | os.O_RDWR
    paths = [path for path, _, flags in seen.of("open") if type(path) is str and flags & writing]
    paths += [path for path, *_ in seen.of("os.mkdir", "os.rename", "os.remove", "os.symlink")]
    places = {(seen.work / path).resolve() for path in paths if path != os.devnull}
    assert any(seen.root / "scratch" in path.parents and path.name == "slot" for path in places)
    allowed = {seen.work, seen.root / "scratch"}
    assert not [path for path in places if not allowed & {path, *path.parents}]


def test_a_strangers_file_puts_no_escape_sequence_on_the_terminal(seen):
    assert "\\x1b]0;title" in seen.printed
    assert not re.findall("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", seen.printed)
