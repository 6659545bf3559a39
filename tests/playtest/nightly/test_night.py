import json
import random
import shlex
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import junitparser
import psutil
import pytest

from simreplay.engine.loading.spec import SAMPLE, GameSpec
from simreplay.playback import record
from simreplay.playback.model.settings import Settings
from simreplay.playtest.explore.folder import INPUTS, OutFolder
from simreplay.playtest.jobs.steps.explore import _restore
from simreplay.playtest.jobs.values import Failure, Job, Level, Outcome, Target, failed
from simreplay.playtest.nightly.bugs import grouped
from simreplay.playtest.nightly.ledger import Done, Ledger, LedgerLine
from simreplay.playtest.nightly.plan import KnownBug, NightPlan, _explored
from simreplay.playtest.nightly.summary import summarize

SICK = r"""
import random
KEPT = []

def spin(n):
    return n + 1

class Game:
    levels, controls = ["<script>", "fall", "loop"], ["left"]

    def __init__(self, setup):
        self.level, self.frame, self.note = setup.level, 0, ""
        KEPT.append(bytearray(5000))

    def update(self, inputs, dt):
        self.frame += 1
        if self.frame == 9 and self.level != "loop":
            self.note = f"]]></pre><img src=x onerror=alert(1)>```|\x1b {random.Random().random()}"
        if self.level == "fall" and self.frame == 12:
            raise KeyError("</title><script>document.title = 'run'</script>\0")
        n = 0
        while self.level == "loop" and self.frame == 5:
            n = spin(n)
"""


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.slow
def test_four_bugs_are_four_rows_that_each_reproduce_and_stay_text(sim, night, need):
    need("chromium")
    night()
    sim.write("game.py", SICK)
    found = sim.json("nightly", "-out=out", "-restarts=12", "-restart-frames=8", code=1)
    bugs = {bug["kind"]: bug for bug in found["failures"]}
    assert sorted(bug["kind"] for bug in found["failures"]) == ["crash", "desync", "hang", "leak"]
    assert found == json.loads(Path("out/results.json").read_text())
    assert (bugs["desync"]["cause"], len(bugs["desync"]["jobs"])) == ("unseeded-random", 2)
    assert [bugs[kind]["line"] for kind in ("leak", "desync", "crash", "hang")] == [13, 18, 20, 22]
    assert {"line or type": "bytearray", "each restart": "1 object"} in bugs["leak"]["table"]
    for kind, code, result in (
        ("desync", 1, "diverged"),
        ("crash", 3, "crashed"),
        ("hang", 3, "hung"),
    ):
        assert bugs[kind]["pack"] in bugs[kind]["command"]
        assert sim.json(*shlex.split(bugs[kind]["command"])[1:], code=code)["result"] == result
    again = sim.json(*shlex.split(bugs["leak"]["command"])[1:], code=1)["failures"]
    assert ("leak", 13) in [(bug["kind"], bug["line"]) for bug in again]

    browser = "chromium", "--headless", "--no-sandbox", "--user-data-dir=browser", "--dump-dom"
    shown = subprocess.run(
        [*browser, Path("out/index.html").resolve().as_uri()],
        capture_output=True,
        text=True,
        check=True,
    )
    page = Elements(shown.stdout)
    assert [a["id"] for tag, a in page.tags if tag == "article"] == [
        f"failure-{n}" for n in (1, 2, 3, 4)
    ]
    assert "script" not in dict(page.tags) and "monkey <script> seed" in page.text
    assert "']]></pre><img src=x" in page.text and "Failed: 4 failures · game.py" in page.text
    assert [a["src"][:15] for tag, a in page.tags if tag == "img"] == ["data:image/png;"] * 3
    links = [a["href"] for tag, a in page.tags if tag == "a" and a["href"][0] != "#"]
    assert len(links) >= 7 and all(Path("out", link).is_file() for link in links)

    cases = [case for suite in junitparser.JUnitXml.fromfile("out/junit.xml") for case in suite]
    assert [case.is_passed for case in cases] == [True] + [False] * 6
    assert cases[1].name.startswith("monkey <script>") and "']]></pre>" in cases[1].result[0].text
    assert "\n````\nfield" in Path("out/summary.md").read_text()


@pytest.mark.slow
def test_a_bug_is_fixed_only_when_its_own_seed_passes(sim, night):
    night(f"assert self.luck != {random.Random(5).random()} or self.frame < 3")
    assert not sim.json("nightly", "-seed=5", code=1)["failures"][0].get("new")
    still = sim.json("nightly", "-seed=77", code=1)
    assert (still["fixed"], still["seeds"], still["failures"][0]["jobs"]) == (
        [],
        [77],
        ["monkey seed 5"],
    )
    assert Path("report/previous/index.html").exists()
    night("self.frame < 2 or {}[1]")
    changed = sim.json("nightly", code=1)
    assert changed["fixed"] == ["AssertionError"] and changed["failures"][0]["new"]
    assert changed["seed"] not in (5, 77)


def recheck(folder, outcome, seeds=1):
    """A night on seed 1, in which the job of last night's bug, on seed 5, has this outcome."""
    job, ledger = Job(kind="monkey", seed=5), Ledger(folder)
    target = Target(game=SAMPLE, timeout=1, job_timeout=1, shrink_budget=1, memory=1)
    sizes = {"seeds": seeds, "budget": None, "frames": 1, "restarts": 0, "restart_frames": 1}
    plan = NightPlan(target=target, levels=(Level(),), seed=1, golden=(), started="", **sizes)
    with ledger.held():
        ledger.begin(replace(plan, known=(KnownBug("KeyError", ("KeyError",), job),)))
        ledger.add(LedgerLine(done=Done(job, outcome)))
    return summarize(ledger)


@pytest.mark.parametrize(
    ("outcome", "is_fixed"),
    [
        (Outcome(), True),
        (Outcome(status="not comparable"), False),
        (Outcome(status="skipped"), False),
        (failed("time", "A job took more than 1 s").outcome, False),
        (failed("error", "3 workers were lost under one job").outcome, False),
    ],
)
def test_a_job_that_came_to_no_verdict_has_fixed_nothing(tmp_path, outcome, is_fixed):
    night = recheck(tmp_path, outcome)
    assert (len(night.fixed), len(night.untried)) == (is_fixed, not is_fixed)


@pytest.mark.parametrize(
    ("seeds", "kind"), [(0, "recheck"), (4, "recheck"), (5, "monkey"), (None, "monkey")]
)
def test_last_nights_seed_has_a_row_of_its_own_unless_it_is_tonights_too(tmp_path, seeds, kind):
    assert [row.kind for row in recheck(tmp_path, Outcome(), seeds).rows] == [kind]


@pytest.mark.slow
def test_a_killed_night_keeps_what_it_finished_leaves_no_process_and_goes_on(sim, night):
    night(members="levels = ['a', 'b']")
    first = sim.start("nightly", "-jobs=1", "-seeds=2")
    ledger = Path("report/night.jsonl")
    sim.wait_until(lambda: ledger.exists() and ledger.read_text().count("\n") >= 3)
    assert "Another night" in sim.refusal("nightly")
    sim.wait_until(lambda: len(psutil.Process(first.pid).children(recursive=True)) > 1)
    family = psutil.Process(first.pid).children(recursive=True)
    first.kill()
    first.communicate()
    alive = psutil.wait_procs(family, timeout=0)[1]
    sim.wait_until(lambda: all(not p.is_running() or p.status() == "zombie" for p in alive))
    before = ledger.read_text()
    ledger.write_text(before + '{"done":{"jo')
    assert json.loads(Path("report/results.json").read_text())["result"] == "unfinished"
    source = Path("game.py").read_text()
    sim.write("game.py", f"{source}# edited")
    assert "has changed: game.py" in sim.refusal("nightly", "-resume")
    sim.write("game.py", source)
    found = sim.json("nightly", "-resume")
    assert ledger.read_text().startswith(before) and found["result"] == "passed"
    assert [(r["name"], r["passed"], r["jobs"]) for r in found["rows"][1:]] == [
        ("a", 2, 2),
        ("b", 2, 2),
    ]


@pytest.mark.slow
def test_each_limit_is_that_jobs_result_and_stops_nothing_else(sim, night):
    faults = """
        import time
        if self.frame == 3 and self.level == "greedy":
            self.__class__.hoard = b"x" * 400_000_000
            time.sleep(0.5)
        time.sleep({"slow": 0.9, "hitch": 0.03 * (self.frame == 7)}.get(self.level, 0))
        self.level == "abort" and os.abort()
    """
    night(faults, "levels = ['greedy', 'slow', 'hitch', 'abort', 'well']")
    flags = "-memory=300", "-job-timeout=8", "-frame-budget=20", "-timeout=5"
    found = sim.json("nightly", *flags, code=1)
    bugs = {bug["jobs"][0].split()[1]: bug for bug in found["failures"]}
    kinds = {"greedy": "memory", "slow": "time", "hitch": "slow", "abort": "crash"}
    assert {level: bug["kind"] for level, bug in bugs.items()} == kinds
    assert [row["frame"] for row in bugs["hitch"]["table"]] == ["7"]
    assert found["rows"][-1]["status"] == "passed"


@pytest.mark.slow
def test_a_budget_ends_the_seeds_and_still_plays_each_level_once(sim, night):
    night(members="levels = ['a', 'b']")
    found = sim.json("nightly", "-seeds=999", "-budget=0.1", "-jobs=1")
    assert [job.get("level") for job in found["jobs"]] == [None, "a", "b"]
    assert "budget was spent" in found["warnings"][0]


def test_a_blinded_canary_fails_the_night(sim, night):
    night()
    found = sim.json("nightly", "-ignore=*", "-seeds=0", code=1)
    assert [bug["kind"] for bug in found["failures"]] == ["canary"]


@pytest.mark.slow
def test_restarts_find_a_late_difference_and_a_late_crash_and_take_a_cache_for_no_leak(sim, night):
    later = """
        Game.runs += self.frame == 1
        Game.cache.append([0] * 500)
        [*__import__("re").finditer("a", "aa")]  # which feeds a cache of Python's own
        self.x += self.level == "drift" and Game.runs > 9
        assert self.level != "brittle" or Game.runs < 7
    """
    members = """
        from collections import deque
        levels, runs, cache = ["drift", "brittle", "cached"], 0, deque(maxlen=200)
    """
    night(later, members)
    found = sim.json("nightly", "-seeds=0", "-restarts=60", "-restart-frames=10", code=1)
    told = {bug["kind"]: bug["details"] for bug in found["failures"]}
    assert [*sorted(told)] == ["crash", "desync"] and found["rows"][-1]["status"] == "passed"
    assert "in run 7 in" in told["crash"] and "Run 10 in one process" in told["desync"]


@pytest.mark.slow
def test_a_scripts_levels_are_its_arguments_and_ways_through_its_menus(sim, night):
    night(settings='[tool.sim.nightly.levels]\nhard = ["--hard"]\nboss = "intro"\n')
    script = """
        import sys, pygame
        pygame.display.set_mode((9, 9))
        frame = x = 0
        while True:
            frame, x = frame + 1, x + pygame.key.get_pressed()[pygame.K_LEFT]
            assert frame < (5 if "--hard" in sys.argv else 45)
            pygame.display.flip()
    """
    sim.write("main.py", script)
    record("main.py", "intro", frames=20)
    found = sim.json("nightly", "-game=main.py", "-shrink-budget=0.1", code=1)
    assert [(job["level"], job["frames"]) for job in found["jobs"][1:]] == [
        ("hard", 4),
        ("boss", 44),
    ]
    assert len(found["failures"]) == 1


@pytest.mark.slow
def test_a_search_goes_on_from_night_to_night_and_shares_a_bug_with_the_monkey(sim, night):
    night("assert self.frame < 9", settings='[tool.sim.explore]\nassert = ["frame < 4"]\n')
    flags = "nightly", "-explore=6", "-restarts=0", "-shrink-budget=0.1"
    first = sim.json(*flags, "-seed=5", code=1)
    bugs = {bug["kind"]: bug for bug in first["failures"]}
    assert bugs["crash"]["jobs"] == ["explore", "monkey seed 5"] and len(first["failures"]) == 2
    for kind, code in ("crash", 3), ("assert", 3):
        files = (Path("report", bugs[kind][name]) for name in ("recording", "pack"))
        assert bugs[kind]["steps"] and all(map(Path.is_file, files))
        assert bugs[kind]["title"].partition(":")[0] in str(
            sim.json(*shlex.split(bugs[kind]["command"])[1:], code=code)
        )
    night(settings='[tool.sim.explore]\nassert = ["frame < 10**9"]\n')
    second = sim.json(*flags, "-seed=6", "-seeds=0", "-explore=8")
    (job,) = (job for job in second["jobs"] if job["kind"] == "explore")
    assert (len(second["fixed"]), job["seed"]) == (2, 5) and job["resumed"]
    assert job["coverage"]["reached"] and Path("report", job["report"]).is_file()


@pytest.mark.parametrize("inputs", [b"{", b'{"game": "other"}', None])
def test_kept_inputs_that_cannot_be_used_are_dropped(tmp_path, inputs):
    out, settings = OutFolder(tmp_path), Settings(game=GameSpec.parse(SAMPLE))
    if inputs is None:
        out.store(replace(settings, level="other"), 1, [])
        inputs = (tmp_path / INPUTS).read_bytes()
        (tmp_path / INPUTS).unlink()
    assert not _restore(inputs, out, settings) and not out.stored(settings)


def test_a_script_is_explored_once_for_each_set_of_arguments():
    way = str(Path(__file__).parents[2] / "released/format-1/script.simrec")
    levels = Level("boss", playback=way), Level("hard", ("-h",)), Level("easy"), Level("x", ("-h",))
    assert _explored(levels, has_levels=False) == levels[1:3]
    assert _explored(levels[:1], has_levels=False) == (Level("boss"),)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-game=missing.py:Game", "no game file"),
        ("-game=game.py:Gaem", "has no class Gaem"),
        ("-out=game.py/x", "not a folder"),
        ("-out=site", "index.html, which no night made"),
        ("-seeds=-1", "0 or more"),
        ("-game=game.py -restarts=5", "for a class game"),
    ],
)
def test_a_usage_error_is_not_a_nights_result(sim, night, flags, words):
    night()
    sim.write("site/index.html", "mine")
    assert words in sim.refusal("nightly", *flags.split())
    assert Path("site/index.html").read_text() == "mine"


def test_the_sample_is_never_the_default(sim):
    assert "needs a game" in sim.refusal("nightly")


def test_two_bugs_in_one_field_stay_two_and_one_with_no_cause_joins_one():
    def done(seed, *marks):
        failure = Failure(kind="desync", title="", marks=marks, weak_marks=("field score",))
        return Done(Job(kind="monkey", seed=seed), Outcome(failures=(failure,)))

    results = [done(1), done(2, "a"), done(3, "b"), done(4, "c"), done(5, "b", "c")]
    for order in (results, results[::-1]):
        seeds = [sorted(case.done.job.seed for case in group.cases) for group in grouped(order)]
        assert seeds == [[1, 2], [3, 4, 5]]


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_what_this_machine_does(sim, night):
    pytest.importorskip("distributed")
    fault = "from random import Random\nself.x += self.level == 'b' and Random().random()"
    night(fault, "levels = ['a', 'b']")
    source = Path("game.py").read_text()
    for folder in (".", "one", "two", "stale"):
        sim.write(f"{folder}/code/game.py", source + "# older" * (folder == "stale"))
    flags = "nightly", "-game=code/game.py:Game", "-seed=1", "-seeds=2", "-json"
    local = json.loads(sim.run(*flags, "-out=local", code=1)[0])

    def dask(*words, folder="."):
        command = [sys.executable, "-m", "dask", *words, "--host=127.0.0.1", "--no-dashboard"]
        return subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)

    processes = [
        dask("scheduler", "--port=0", "--dashboard-address=127.0.0.1:0", "--scheduler-file=at.json")
    ]
    try:
        sim.wait_until(
            lambda: Path("at.json").exists() and Path("at.json").read_text().endswith("}")
        )
        address = json.loads(Path("at.json").read_text())["address"]
        for name in ("one", "two", "stale"):
            processes.append(
                dask("worker", address, "--nthreads=1", "--no-nanny", f"--name={name}", folder=name)
            )
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(3, timeout=60)
        running = sim.start(*flags, f"-scheduler={address}", "-out=remote")
        ledger, victim = Path("remote/night.jsonl"), psutil.Process(processes[1].pid)
        sim.wait_until(
            lambda: (
                ledger.exists() and '"kind":"monkey"' in ledger.read_text() and victim.children()
            )
        )
        victim.kill()
        remote = json.loads(running.communicate(timeout=120)[0])
    finally:
        for process in processes:
            process.kill()
            process.wait()

    def gist(found):
        jobs = [(job["name"], job["status"], job["frames"]) for job in found["jobs"]]
        return jobs, [
            (b["cause"], b["line"], b["frame"], sorted(b["jobs"]), "pack" in b)
            for b in found["failures"]
        ]

    assert gist(remote) == gist(local) and len(local["failures"]) == 1
    assert sorted(remote["warnings"]) == [
        "Worker one was lost, and its jobs were run again.",
        "Worker stale was refused: it differs in game.py",
    ]
    workers = [job["workers"] for job in remote["jobs"]]
    assert any(sorted(pair) == ["one", "two"] for pair in workers) and ["stale"] not in workers


def test_a_range_of_levels_is_expanded_for_the_monkey_and_for_bots(tmp_path):
    from simreplay.playtest.nightly import plan as planning

    limits = {"timeout": 60, "job_timeout": 60, "shrink_budget": 1, "memory": 2000}
    target = planning.Target(game="simreplay.sample_game.game:Platformer", **limits)
    asked = {"target": target, "out": tmp_path, "golden": tmp_path, "bot_levels": ("puzzle:2..4",)}
    plan = planning.make_plan(planning.NightRequest(**asked, only=("puzzle:1..3",)))
    assert [level.name for level in plan.levels] == ["puzzle:1", "puzzle:2", "puzzle:3"]
    assert [level.name for level in plan.bot_levels] == ["puzzle:2", "puzzle:3"]
