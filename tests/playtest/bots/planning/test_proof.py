"""A level that can be finished is never called unreachable, wherever its state is kept."""

import pytest
import small_levels

from simreplay.playtest.bots import views
from simreplay.playtest.bots.planning import exploring, search

LANES = "...<......<.#/v##########.#/.$........>.....X/^##########.#/P##########.#/v##########.#/.....$....>.#"


@pytest.fixture
def no_luck(monkeypatch):
    """Switches off the guided search's random runs, and the explorer."""
    monkeypatch.setattr(search, "_RANDOM_TRIALS", 0)
    monkeypatch.setattr(exploring, "_MOST_FRAMES", 0)


def test_it_matters_which_coin_is_gone(maze, play, no_luck):
    maze("""
        def walk(self, cell, key):
            way = {"<": "left", ">": "right", "^": "up", "v": "down"}.get(tile := self.tiles.get(cell, "#"), key)
            if way == key and tile != "#":
                self.at = cell
                self.tiles[cell] = "." if tile == "$" else tile
                if tile == "X" and "$" not in self.tiles.values():
                    self.emit("EXIT")
    """)
    assert play(LANES).status == "PASS"


GUARD = """
    def start(self): self.timer = 0
    def more(self): yield dict(name="guard", type="Enemy", position=(900, 0), state={looking})
    def tick(self, inputs):
        {tick}
        if self.at[1] == 0 and {looking}:
            self.emit("DIED", "me", "guard")
            self.done = True
"""
TIMERS = {
    "a count of frames": ("self.frame % 500 < 500 - {}", "pass"),
    "a timer that wraps": ("self.timer < 100 - {}", "self.timer = (self.timer + 1) % 100"),
    "a count of turns": ("self.timer % 50 < 50 - {} / 2", "self.timer += inputs.pressed(*STEPS)"),
}


@pytest.mark.parametrize("timer", TIMERS)
def test_a_far_guard_is_slipped_past_in_the_one_moment_that_will_do(maze, play, no_luck, timer):
    looking, tick = TIMERS[timer]
    maze(GUARD.format(looking=looking.format(18), tick=tick))
    assert play("........X/P########").status == "PASS"


def test_a_guard_who_never_looks_away_for_long_enough_is_a_proof(maze, play, no_luck):
    maze(GUARD.format(looking="self.frame % 90 < 75", tick="pass"))
    assert play("........X/P########").status == "FAILED_UNREACHABLE"


def test_a_counter_that_matters_and_never_repeats_gives_no_proof_and_is_named(
    maze, play, no_luck, trials_for_budget
):
    looking, tick = TIMERS["a count of turns"]
    maze(GUARD.format(looking=looking.format(8), tick=tick))
    report = play("........X/P########", budget=20_000)
    assert report.status == "FAILED_TIMEOUT" and "each value of timer" in report.reason


@pytest.mark.parametrize(
    "members",
    [
        'def tick(self, inputs): self.frame == 7200 and self.emit("EXIT")',
        'def tick(self, inputs): self.opened |= {"A"} if self.frame > 7200 else set()',
        "def start(self): self.n = 0\ndef is_shut(self, tile): return tile == 'A' and self.n < 900\n"
        "def tick(self, inputs): self.n += self.at == (1, 0) and inputs.pressed('right')",
        "def start(self): self.n = 0\ndef is_shut(self, tile): return tile == 'A' and self.n < 7200\n"
        "def tick(self, inputs): self.n = (self.n + 1) * (self.at == (1, 0))",
    ],
    ids=["to survive", "a door", "many blows", "a plate"],
)
@pytest.mark.sampled(2)
def test_what_takes_very_long_is_not_unreachable(maze, play, no_luck, members):
    maze(members)
    assert play("P.AX").status == "PASS"


def test_a_timer_in_a_continuous_game_gives_no_proof(maze, play, no_luck, trials_for_budget):
    members = """
        def start(self): self.left = 0
        def entities(self): return [x | dict(position=[n / 7 for n in x["position"]]) for x in super().entities()]
        def tick(self, inputs):
            self.left = {} if self.at == (0, 0) else max(0, self.left - 1)
            self.opened = {{"A"}} if self.left else set()
    """
    maze(members.format(6))
    assert "no fixed cycle" in play("aP....AX", budget=2000).reason
    maze(members.format(0))
    assert "in cells of" in play("aP....AX", budget=2000).reason


def test_a_last_pickup_that_is_replaced_at_once_gives_no_proof(maze, play, no_luck):
    maze("""
        def tick(self, inputs):  # for ALL_GONE
            if "$" not in self.tiles.values():
                self.tiles |= {(0, 1): "$", (1, 1): "$"}
    """)
    report = play("P$$/...", "ALL_GONE:Pickup")
    assert report.status == "FAILED_STUCK" and "may have gone unseen" in report.reason


def test_a_count_of_steps_does_not_keep_a_proof_from_ending_and_is_named(maze, play, no_luck):
    maze("""
        moves = {key: [(key, 1)] for key in STEPS}
        def start(self): self.steps, self.undo = 0, []
        def walk(self, cell, key):
            self.steps, self.undo = self.steps + 1, [*self.undo, self.at]
            super().walk(cell, key)
    """)
    report = play("P..#X/...##", budget=30)
    assert report.status == "FAILED_UNREACHABLE" and "steps" in report.reason


def test_an_order_that_no_entity_shows_is_searched(maze, play, no_luck):
    maze("""
        def start(self): self.typed = 0
        def is_shut(self, tile): return tile == "A" and self.typed < 7
        def tick(self, inputs):
            for key in filter(inputs.pressed, STEPS) if self.typed < 7 else ():
                self.typed = self.typed + 1 if key == "up up down down left up left".split()[self.typed] else 0
    """)
    assert play("P.AX").status == "PASS"


def test_a_player_who_is_gone_for_a_cutscene_is_waited_for(maze, play, no_luck):
    maze("""
        def start(self): self.scene = 0
        def walk(self, cell, key): self.scene % 300 or super().walk(cell, key)
        def tick(self, inputs): self.scene += self.at == (2, 0) and self.scene < 300
        def entities(self): return [] if self.scene % 300 else super().entities()
    """)
    assert play("P...X").status == "PASS"


def test_input_that_no_move_has_is_tried_before_a_level_is_given_up(maze, play):
    members = 'def tick(self, inputs): self.opened |= {"A"} if inputs.held("up") and inputs.held("e") else set()'
    maze(members + '\ncontrols = [*STEPS, "e"]')
    report = play("P..A.X")
    assert report.status == "PASS" and "(other input)" in report.moves


def test_copies_that_disagree_prove_nothing(maze, play, no_luck):
    maze("""
        def walk(self, cell, key): os.urandom(1)[0] % 2 and super().walk(cell, key)
    """)
    report = play("P..#X", budget=20)
    assert report.status == "FAILED_STUCK" and "went different ways" in report.reason


def test_a_failure_says_that_the_goal_has_no_entity_and_how_quick_trials_were(maze, play, no_luck):
    report = play("P..")
    assert "no entity of type Exit" in report.reason
    assert "trials a second" in [*views.figures(report)][-1]
    assert all(report.planning.shares[part] > 0 for part in ("update", "copying", "entities"))
    assert "no entity" not in play("P#X").reason


def test_a_picture_that_changes_late_does_not_cost_the_search_its_graph(
    maze, play, trials_for_budget
):
    maze(
        """
        def start(self): self.picture, self.steps = pygame.Surface((2, 2)), 0
        def more(self): yield dict(name="odd", type="Door", position=(0, 0), state=self.steps)
        def tick(self, inputs):
            self.steps += inputs.pressed("left")
            self.at == (6, 0) and self.picture.fill("red")
        """,
        "import pygame",
    )
    report = play("P......#X", budget=1000)
    assert (report.status, report.nearest.position) == ("FAILED_TIMEOUT", (60, 0))


def _first(mechanic, truth):
    names = (f"{mechanic}:{seed}" for seed in range(100))
    return next(n for n in names if small_levels.can_be_finished(small_levels.build(n)) == truth)


@pytest.mark.slow
@pytest.mark.sampled(3)
@pytest.mark.parametrize("truth", [True, False])
@pytest.mark.parametrize("mechanic", small_levels.MECHANICS)
def test_a_verdict_agrees_with_an_exhaustive_search(play, mechanic, truth):
    status = play(_first(mechanic, truth), game=f"{small_levels.__file__}:Puzzle").status
    assert status == ("PASS" if truth else "FAILED_UNREACHABLE")
