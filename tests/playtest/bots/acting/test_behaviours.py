import pytest

from simreplay.engine import UsageError
from simreplay.playtest.bots.acting import commands
from simreplay.playtest.bots.acting.behaviours import Follow, Wander
from simreplay.playtest.bots.settings import BUDGET


def test_a_path_may_need_switches_in_an_order_and_a_way_back(maze, play, driver):
    report = play("bA.P.a/##B###/##X###")
    assert (report.status, report.progress, report.planning.layers) == ("PASS", 1, 3)
    assert [str(message) for message in driver.messages] == [
        "TOUCHED a by me",
        "TOUCHED b by me",
        "EXIT X by me",
    ]


def test_unreachable_names_the_nearest_point_and_what_was_never_reached(maze, play, driver):
    report = play("P.a.A.B.b$X")
    assert (report.status, report.progress) == ("FAILED_UNREACHABLE", 0.5)
    assert (report.nearest.position, report.nearest.distance) == ((50, 0), 50)
    assert report.never_reached == ("B", "b", "X", "$9-0")
    assert report.stuck_at == (50, 0) and driver.game.at == (5, 0)


def test_a_game_that_ends_without_the_goal_is_a_dead_end(maze, play):
    assert play("P^X/...").status == "PASS"
    report = play("P.^X")
    assert report.status == "FAILED_UNREACHABLE" and "death (spikes)" in report.reason


def test_a_spent_budget_or_game_time_is_a_timeout_and_never_unreachable(maze, play):
    assert play("P.#X", max_seconds=0.01).status == "FAILED_UNREACHABLE"
    assert play("P.......X", max_seconds=0.1).status == "FAILED_TIMEOUT"
    maze("""
        def more(self): yield {"name": "odd", "type": "Door", "position": (0, 0), "state": self.steps}
        def start(self): self.steps = 0
        def tick(self, inputs): self.steps += inputs.pressed("left")
    """)
    report = play("P.#X", budget=1)
    assert report.status == "FAILED_TIMEOUT" and "odd took" in report.reason


def test_plans_that_never_work_are_stuck(maze, play):
    maze("""
        def start(self): self.real = id(self)
        def is_shut(self, tile): return tile == "A" and self.real == id(self)
    """)
    assert play("P.A.X").status == "FAILED_STUCK"


def test_it_plans_again_when_the_real_game_differs_from_its_copy(maze, play):
    maze("""
        def start(self): self.real = id(self)
        def tick(self, inputs):
            if self.frame == 4 and self.real == id(self):
                self.at = (0, 2)
    """)
    report = play("P....X/.####./......")
    assert report.status == "PASS" and report.planning.plans > 1


def test_it_waits_for_a_gate_that_opens_on_a_timer(maze, play):
    maze("""
        def tick(self, inputs): self.opened = {"A"} if self.frame % 200 > 180 else set()
    """)
    report = play("P.A.X")
    assert report.status == "PASS" and 3 < report.seconds < 4


def test_an_exit_that_needs_every_coin_is_not_called_unreachable(maze, play):
    maze('def is_shut(self, tile): return tile == "X" and "$" in self.tiles.values()')
    report = play("$.$.$/..P.X/$.$.$")
    assert (report.status, report.pickups_taken, report.pickups_present) == ("PASS", 6, 6)


def test_coins_make_no_layers_and_too_many_leave_a_proof_unfinished(maze, play, trials_for_budget):
    report = play("P$$$$#X/$$$$$##/$$$$$##/$$$$$##", budget=12_000)
    assert (report.status, report.planning.layers) == ("FAILED_TIMEOUT", 1)
    assert "left to try" not in report.reason


def test_a_crate_is_pushed_to_where_it_is_needed(maze, play):
    maze("""
        def start(self): self.crate = (2, 1)
        def is_shut(self, tile): return tile == "A" and self.crate != (1, 2)
        def more(self): yield {"name": "crate", "type": "Crate", "position": [n * 10 for n in self.crate]}
        def walk(self, cell, key):
            if cell == self.crate:
                beyond = tuple(a + b for a, b in zip(cell, STEPS[key]))
                if self.tiles.get(beyond) != ".":
                    return
                self.crate = beyond
            super().walk(cell, key)
    """)
    assert play("P...###/....A.X/....###").status == "PASS"


@pytest.mark.parametrize(
    ("is_open", "on_tick"),
    [
        ("self.frame > 2000", "pass"),
        ("self.n > 9", 'self.n += self.at == (2, 0) and inputs.pressed("up")'),
        (
            "self.n == 3",
            'self.n = inputs.pressed("up") and 1 or inputs.pressed("down") and self.n | 2 or self.n',
        ),
    ],
)
def test_state_that_no_entity_lists_is_not_taken_for_a_dead_end(maze, play, is_open, on_tick):
    maze(f"""
        def start(self): self.n = 0
        def is_shut(self, tile): return tile == "A" and not ({is_open})
        def tick(self, inputs): {on_tick}
    """)
    assert play("P..AX").status == "PASS"


def test_a_goal_that_another_meets_is_warned_of(maze, play):
    maze('def tick(self, inputs): self.frame == 50 and self.emit("EXIT", "X", "rival")')
    assert "EXIT X by rival" in play("P#X").warnings[0]
    assert play("PX").warnings == ()


def test_a_goal_that_passes_the_typo_check_is_reported_like_any_other(maze, play, monkeypatch):
    monkeypatch.setattr(commands, "TYPO_BUDGET", 0.0)
    maze("""
        def more(self): return [dict(name="gho" + "st", type="Shot", position=(0, 0))][: self.frame]
        def tick(self, inputs): self.at == (5, 0) and self.emit("TOUCHED", "gho" + "st", "rival")
    """)
    report = play(".P..../^^^^^^", "TOUCHED:ghost")
    assert "TOUCHED ghost by rival" in report.warnings[0] and report.difficulty > 1


def test_a_misspelt_goal_leaves_the_next_one_its_whole_budget(maze, play, driver):
    with pytest.raises(UsageError):
        play("P.#X", "EXTI")
    assert driver.bot._commands.bot.budget == BUDGET


FIGHTER = """
    moves = Maze.moves | {"attack": [("z", 1), ("", 1)]}
    def start(self): self.health = 3
    def is_shut(self, tile): return tile == "A" and KIND == "Obstacle" and self.health > 0
    def more(self):
        if self.health:
            yield {"name": "it", "type": KIND, "position": (30, 0), "state": self.health}
    def tick(self, inputs):
        if inputs.pressed("z") and self.health and abs(self.at[0] - 3) <= 1:
            self.health -= 1
"""


@pytest.mark.parametrize("kind", ["Enemy", "Obstacle"])
def test_it_fights_near_enemies_and_destroys_what_blocks(maze, play, driver, kind):
    maze(FIGHTER, f"KIND = {kind!r}")
    assert play("P..A..X").moves["attack"] == 3 and driver.game.health == 0


def test_a_goal_past_the_look_ahead_is_reached_in_stages(maze, play):
    report = play("a" + "." * 6 + "P" + "." * 20 + "A.X", lookahead=0.3)
    assert report.status == "PASS" and report.planning.plans > 3


def test_hidden_objectives_lead_the_way(maze, play):
    rows = ["P" + "." * 9 + "#X", *["." * 10 + "#."] * 6, "." * 10 + "#h", "." * 12]
    hinted, plain = play("/".join(rows)), play("/".join(rows).replace("h", "."))
    assert hinted.status == plain.status == "PASS"
    assert hinted.planning.trials < plain.planning.trials / 2


def test_plainly_easier_levels_have_a_lower_difficulty(maze, play):
    levels = "P..X", "P" + "." * 60 + "X", "P.a" + "." * 56 + "A.X"
    perilous = f"{'^' * 62}/{levels[2]}/{'^' * 62}"
    figures = [play(level).difficulty for level in (*levels, perilous)]
    assert figures == sorted({*figures})


def test_wandering_covers_everything_and_reports_a_one_way_area(maze, play):
    report = play("P.v..AX/.######/..a####", Wander())
    assert (report.status, report.tour.visited, report.tour.reachable) == ("PASS", 10, 10)
    [area] = report.tour.one_way
    assert (area.entry, area.is_trap) == ((30, 0), True)
    assert area.places == ((30, 0), (40, 0), (50, 0))
    assert [area.is_trap for area in play("P.v..X", Wander()).tour.one_way] == [False]
    assert play("P.a.A.X/.....##", Wander()).tour.one_way == ()


def test_it_follows_another_entity(maze, play, driver):
    maze('def more(self): yield {"name": "dog", "type": "Pet", "position": (self.frame, 0)}')
    report = play("P" + "." * 30, Follow("dog"), max_seconds=4)
    assert (report.status, report.progress) == ("PASS", 1) and 20 <= driver.game.at[0] <= 26
    assert play("P..#" + "." * 30, Follow("dog"), max_seconds=8).status != "PASS"


@pytest.mark.parametrize(("who", "fails"), [("me", True), (None, True), ("rat", False)])
def test_following_fails_if_the_player_dies(maze, play, who, fails):
    maze(f"""
        def more(self): yield dict(name="dog", type="Pet", position=(10, 0))
        def tick(self, inputs): self.frame == 30 and self.emit("DIED", {who!r})
    """)
    report = play("P..", Follow("dog"), max_seconds=1)
    assert (report.status != "PASS") == ("died" in report.reason) == fails


HOPPER = """
class Game:
    moves = {"right": [("right", 3)], "left": [("left", 3)], "jump": [("space", 2), ("", 1)]}

    def __init__(self, setup):
        self.emit, self.gap, self.done = setup.emit, float(setup.level), False
        self.x = self.y = self.vy = 0.0

    def update(self, inputs, dt):
        self.x = max(0.0, self.x + 6 * dt * (inputs.held("right") - inputs.held("left")))
        self.vy = 9.0 if inputs.pressed("space") and self.y == 0 else self.vy - 30 * dt
        was, self.y = self.y, self.y + self.vy * dt
        if self.y < 0 <= was and not 2 < self.x < 2 + self.gap:
            self.y = self.vy = 0.0
        self.done = self.y < -1 or self.x > 9
        if self.x > 9:
            self.emit("EXIT")

    def entities(self):
        return [dict(name="me", type="Player", position=(self.x, self.y)), dict(name="X", type="Exit", position=(9, 0))]
"""


def test_jumps_are_pieced_together_from_small_moves_in_small_units(sim, play):
    sim.write("game.py", HOPPER)
    assert play("2.8").status == "PASS"
    assert play("5").status == "FAILED_UNREACHABLE"


def test_a_fatal_fall_is_no_area_and_is_kept_out_of(sim, play, driver):
    sim.write("game.py", HOPPER)
    tour = play("5", Wander()).tour
    assert (tour.one_way, tour.visited, driver.done) == ((), tour.reachable, False)


@pytest.mark.parametrize(
    ("members", "goal", "words"),
    [
        ("moves = None", "EXIT", "has no moves.*Add a dict"),
        ('moves = {"go": ["right", 3]}', "EXIT", r"moves\['go'\].*no list of \(keys, frames\)"),
        ('moves = {"go": [("rigth", 3)]}', "EXIT", "Did you mean 'right'"),
        ("entities = None", "EXIT", "has no entities method.*def entities"),
        ("def entities(self): return []", "EXIT", "no entity of type 'Player'"),
        ('def more(self): yield {"name": "n"}', "EXIT", "it has no 'type'"),
        (
            'def more(self): yield dict(name="n", type="T", position=(0, 0), state=[])',
            "EXIT",
            "hashable",
        ),
        ("def more(self): return 1 / 0", "EXIT", r"entities\(\) raised ZeroDivisionError.*game.py"),
        (
            "def more(self): self.seen = vars(self).get('seen', 0) + 1; return []",
            "EXIT",
            r"entities\(\) changed.*at seen",
        ),
        ("pass", "EXTI", "No message.*Did you mean 'EXIT'"),
        ("pass", "Exit", "No message.*Did you mean 'EXIT'"),
        ("pass", "TOUCHED:lever9", "no entity 'lever9'.*It has: a, X"),
    ],
)
def test_a_game_or_goal_that_does_not_fit_is_told_what_to_add(maze, play, members, goal, words):
    maze(members)
    with pytest.raises(UsageError, match=f"(?s){words}"):
        play("Pa.X", goal)


def test_a_goal_may_be_that_all_of_a_type_are_gone(maze, play, driver):
    maze('def tick(self, inputs): self.done = "$" not in self.tiles.values()')
    report = play("$.P.$/..$..", "ALL_GONE:Pickup")
    assert (report.status, report.pickups_taken, driver.done) == ("PASS", 3, True)
    report = play("$P$$#$", "ALL_GONE:Pickup")
    assert (report.status, report.progress) == ("FAILED_UNREACHABLE", 0.75)
    with pytest.raises(UsageError, match=r"no entity of type 'Pickups'. Did you mean 'Pickup'"):
        play("P$", "ALL_GONE:Pickups")
