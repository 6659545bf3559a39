"""Runs the commands and snippets of the docs, page by page and in order."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(
        r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


PONG = next(text for _, text in blocks(PAGES[0]) if "class Pong" in text)
SCRIPT = next(text for _, text in blocks(ROOT / "docs/scripts.md") if "display.flip" in text)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_commands_and_snippets_of_a_page_work(sim, page):
    sim.write("main.py", SCRIPT)
    for language, text in blocks(page):
        if language == "python":
            if "display.flip" in text:
                continue
            sim.write("pong.py" if "class Pong" in text else "snippet.py", text)
            subprocess.run([sys.executable, "-c", text], check=True)
        elif language == "toml":
            sim.write("settings/pyproject.toml", text)
            sim.write("settings/pong.py", PONG)
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(sim, "path", sim.path / "settings")
                assert sim.record()["game"] == "pong.py:Pong"
        elif language == "text":
            sim.write("cave.txt", text)
        for command in re.findall(r"^sim (.*)", text, re.MULTILINE) if language == "sh" else ():
            is_endless = not re.search("info|-playback|-record|-frames", command)
            words = shlex.split(command, comments=True) + ["-frames=5"] * is_endless
            sim.run(
                *words,
                code=int("buggy" in command and "-playback" in command),
                SDL_VIDEODRIVER="dummy",
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
