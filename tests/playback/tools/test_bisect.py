import subprocess

import pytest

GAME = """
class Purse:
    def __init__(self):
        self.gold, self.unused = 100, 0

class Game:
    def __init__(self, setup):
        self.frame, self.purse = 0, Purse()

    def update(self, inputs, dt):
        self.frame += 1
        self.purse.gold += 5 * (self.frame % 10 == 0)
        if self.frame == 47:
            self.purse.gold //= int(open("tax.txt").read())
"""


class History:
    def __init__(self, sim):
        self.sim = sim
        sim.write("game.py", GAME)
        sim.write("tax.txt", "2")
        sim.write("pyproject.toml", '[tool.sim]\ngame = "game.py:Game"\n')
        sim.write(".gitignore", "/recordings/*.*\ntax.txt\n")
        self.git("init", "-b", "main")
        self.first = self.commit()

    def git(self, *words):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    def edit(self, old, new):
        text = (self.sim.path / "game.py").read_text()
        assert old in text
        self.sim.write("game.py", text.replace(old, new))

    def commit(self, *edit):
        if edit:
            self.edit(*edit)
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", " to ".join(edit) or "nothing")
        return self.git("rev-parse", "HEAD")

    def files(self):
        return {x: x.read_bytes() for x in self.sim.path.rglob("*") if x.is_file()}


@pytest.fixture
def history(sim, need):
    need("git")
    return History(sim)


@pytest.mark.parametrize("flags", [(), ("-slim",)])
@pytest.mark.slow
def test_only_a_change_of_value_is_blamed_and_nothing_of_the_users_is_touched(sim, history, flags):
    sim.record(*flags, frames=60)
    history.commit("self.frame += 1", "self.frame += 1; self.seen = self.frame > 30")
    history.commit("gold", "coins")
    history.commit("self.unused = 100, 0", "self.fresh = 100, 1")
    history.commit("class Purse:", "class Purse")
    history.commit("class Purse", "class Purse:")
    harmless = history.commit("> 30", "> 20")
    culprit = history.commit("+= 5", "+= (5 + (self.frame > 15))")
    history.commit("purse", "bag")
    history.edit("self.frame += 1", "work in progress")
    before = history.files()
    found = sim.json("bisect", "run", code=1)
    assert (found["commit"], found["divergence"]["frame"]) == (culprit, 20)
    assert found["divergence"]["differences"][0]["field"] == "purse.coins"
    assert sim.json("bisect", "run", f"-bad={harmless}")["result"] == "match"
    assert history.files() == before


@pytest.mark.slow
def test_a_commit_that_does_not_start_is_skipped_and_named_if_it_may_be_the_one(sim, history):
    history.commit("self.frame += 1", "self.frame += 1; self.paused = self.frame > 2")
    sim.record(frames=60)
    history.commit("self.paused = self.frame > 2", "self.seen = self.frame > 6")
    for _ in range(3):
        history.commit()
    broken = history.commit("class Game:", "import missing\nclass Game:")
    history.edit("import missing\n", "")
    crashing = history.commit("self.frame += 1", "self.frame += 1; assert self.frame < 9")
    history.commit()
    history.commit("class Game:", "class Game")
    found = sim.json("bisect", "run", code=1)
    assert (found["commit"], found["doubtful"], found["crash"]["file"]) == (
        crashing,
        [broken],
        "game.py",
    )


@pytest.mark.parametrize(
    "change",
    [
        ("100, 0", "70, 0"),
        ("self.frame += 1", "self.frame += 1; self.purse.unused = 0 + (self.frame == 1)"),
    ],
    ids=["beyond recognition", "between the samples"],
)
@pytest.mark.slow
def test_a_change_after_a_renaming_is_found(sim, history, change):
    sim.record(frames=60)
    history.commit("gold", "coins")
    culprit = history.commit(*change)
    history.commit()
    assert sim.json("bisect", "run", code=1)["commit"] == culprit


@pytest.mark.slow
def test_it_refuses_a_start_that_is_no_good(sim, history):
    sim.record(frames=20)
    changed = history.commit("+= 5", "+= 6")
    assert "names no commit" in sim.refusal("bisect", "run", "-good=--all")
    assert "no ancestor" in sim.refusal("bisect", "run", "-good=HEAD", "-bad=HEAD~")
    assert "already diverges on frame 10" in sim.refusal("bisect", "run", f"-good={changed}")
    history.git("checkout", "--orphan", "other")
    history.commit("+= 6", "+= 7")
    assert "no ancestor of yours" in sim.refusal("bisect", "run")
    (sim.path / ".git").rename("elsewhere")
    assert "in no git repository" in sim.refusal("bisect", "run")


@pytest.mark.slow
def test_a_night_names_the_commit_that_changed_a_golden_recording(sim, history):
    history.edit("100", "90")  # so the commit in its header is too early
    sim.record("-record=recordings/golden/run.simrec", frames=20)
    history.commit()
    culprit = history.commit("+= 5", "+= 6")
    history.commit()
    found = sim.json("nightly", "-seeds=0", "-restarts=0", "-bots=0", "-shrink-budget=1", code=1)
    assert [failure["commit"] for failure in found["failures"]] == [culprit]
