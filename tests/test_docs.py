"""Runs the commands and snippets of the docs, page by page and in order."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from simreplay.playback.diagnosis.conditions import CONDITIONS, KINDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CONTRIBUTING = ROOT / "CONTRIBUTING.md"


def blocks(page):
    return re.findall(
        r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


PONG = next(text for _, text in blocks(PAGES[0]) if "class Pong" in text)
SCRIPT = next(text for _, text in blocks(ROOT / "docs/scripts.md") if "display.flip" in text)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
@pytest.mark.slow
def test_the_commands_and_snippets_of_a_page_work(sim, page, request):
    sim.write("main.py", SCRIPT)
    sim.write("pong.py", PONG)
    for language, text in blocks(page):
        if language == "python":
            named = re.search(r"# in (\w+\.py)", text)
            if "display.flip" in text:
                usual = "client.py" if "client.py" in text else "shipped.py"
                sim.write(named[1] if named else usual, text)
                continue
            sim.write(
                named[1] if named else "pong.py" if "class Pong" in text else "snippet.py", text
            )
            subprocess.run([sys.executable, "-c", text], check=True)
        elif language == "toml":
            sim.write("settings/pyproject.toml", text)
            sim.write("settings/pong.py", PONG)
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(sim, "path", sim.path / "settings")
                assert sim.record()["game"] == "pong.py:Pong"
        elif language == "text":
            sim.write("cave.txt", text)
        for server in re.findall(r"^python (.*) &$", text, re.MULTILINE):
            started = subprocess.Popen([sys.executable, *server.split()], stdout=subprocess.PIPE)
            request.addfinalizer(started.communicate)
            request.addfinalizer(started.kill)
            assert started.stdout.readline()
        for command in re.findall(r"^sim (.*)", text, re.MULTILINE) if language == "sh" else ():
            is_endless = not re.search(
                "^(bot|levels|test|explore) |info|explain|update|pack|diff|video|show|why"
                "|-playback|-record|-frames",
                command,
            )
            command = re.sub(r"-frames=\d{4,}", "-frames=200", command)
            command = command.replace("-budget=5m", "-budget=4")
            words = shlex.split(command, comments=True) + ["-frames=5"] * is_endless
            stated = re.search(r"# exit (\d)", command)
            diverges = "buggy" in command and bool(re.search("explain|-playback", command))
            sim.run(
                *words,
                code=int(stated[1] if stated else diverges),
                SDL_VIDEODRIVER="dummy",
            )


SECTIONS = (ROOT / "docs/causes.md").read_text(encoding="utf-8").split("\n## ")[1:]
EXAMPLES = {s.split()[0]: s.split("```")[1].removeprefix("python") for s in SECTIONS if "```" in s}


def test_nothing_tells_people_to_install_simreplay_from_pypi_where_it_is_not():
    for page in (*PAGES, ROOT / "examples/nightly.yml"):
        text = page.read_text(encoding="utf-8")
        assert not re.search(r"pip install[^`\n]*[ '\"]simreplay\b", text), page


def test_every_cause_has_a_section_with_a_cure():
    assert {section.split()[0] for section in SECTIONS if "**Cure:**" in section} == {
        k.name for k in KINDS.values()
    }


@pytest.mark.parametrize("kind", EXAMPLES)
@pytest.mark.sampled(4)
def test_the_example_of_a_cause_has_that_cause_on_the_marked_line(sim, kind):
    sim.write("example.py", EXAMPLES[kind])
    sim.write("another.txt", "")
    others = ",".join({condition.kind for condition in CONDITIONS} - {kind})
    found = sim.json("check", "-game=example.py:Game", "-frames=9", f"-skip={others}", code=1)
    assert found["cause"]["kind"] == kind and found["cause"]["write"]["source"].endswith("# here")


@pytest.mark.slow
def test_a_command_and_a_condition_each_take_the_file_and_the_line_that_contributing_gives(sim):
    copy = sim.path / "copy" / "simreplay"  # inside the game's folder, as a submodule would be
    for folder in ("cli", "engine", "playback", "playtest", "statediff"):
        shutil.copytree(ROOT / folder, copy / folder)
    steps = re.findall(
        r"```python\n# in (\S+)\n(.*?)```\s+Then add the line `(.*?)` to `(\w+)` in `(.*?)`",
        CONTRIBUTING.read_text(encoding="utf-8"),
        re.DOTALL,
    )
    for new_file, source, line, table, table_file in steps:
        (copy / new_file).write_text(source)
        text = re.sub(rf"\n{table} = [({{]", rf"\g<0>{line}", (copy / table_file).read_text())
        (copy / table_file).write_text(text)
    sim.environment["PYTHONPATH"] = str(copy.parent)
    sim.game()
    sim.record(frames=90)
    assert sim.json("frames", "run", "-least=100", code=1)["frames"] == 90
    held = sim.json("presses", "run")
    assert held["result"] == "match" and 0 < held["held"] < 90
    sim.game("self.workers = os.getpid()")
    cause = sim.json("check", "-frames=5", code=1)["cause"]
    assert cause["kind"] == "process-id" and "getpid" in cause["write"]["source"]


@pytest.mark.parametrize(
    "page", [*PAGES, CONTRIBUTING, ROOT / "CHANGELOG.md"], ids=lambda page: page.name
)
def test_the_links_of_a_page_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
