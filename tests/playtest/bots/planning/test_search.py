import math

import pytest

from simreplay.playtest.bots.moves import JUMP, Move
from simreplay.playtest.bots.planning.aims import ToReach
from simreplay.playtest.bots.planning.difficulty import difficulty, risk
from simreplay.playtest.bots.planning.search import Search
from simreplay.playtest.bots.planning.survey import MoveSurvey, Shift

LEFT, RIGHT = MOVES = Move("left", ()), Move("right", ())


class Corridor:
    """Trials in a corridor from -30 to `wall`. A pit at `pit` kills."""

    def __init__(self, level, goal, wall=100, pit=None):
        self.level, self.wall, self.pit, self.trials = level, wall, pit, 0
        self.graph, self.root, self.aim = level.graph, level.root, ToReach((goal, 0), 1)
        self.graph.nodes.clear()
        self.graph._best.clear()  # the search admits the root itself

    def try_move(self, start, move):
        self.trials += 1
        x = max(-30, min(self.wall, start.at[0] + {LEFT: -10, RIGHT: 10}.get(move, 0)))
        node = self.level.node(start, x, move, end="died" if x == self.pit else None)
        node.played.phase = self.aim.on_scene(0, node.played.scene)
        return node

    try_once = try_move

    def search(self, lookahead=math.inf, is_deadline=False):
        survey = MoveSurvey({"left": Shift(-10, 0, 8), "right": Shift(10, 0, 8)})
        return Search(self, MOVES, survey, lookahead, is_deadline)


def never():
    return False


def test_a_clear_way_is_found_with_no_wasted_trial(sketch):
    search = Corridor(sketch(), goal=50).search()
    assert search.run(never) == "found"
    assert [node.move for node in search.found.path()] == [RIGHT] * 5 and search.count == 5


@pytest.mark.parametrize("obstacle", [{"wall": 20}, {"pit": 30}])
def test_exhausted_means_that_every_move_and_random_ones_were_tried(sketch, obstacle):
    search = (corridor := Corridor(sketch(), goal=50, **obstacle)).search()
    assert search.run(never) == "exhausted" and corridor.trials > search.count + 100
    assert sorted(node.at[0] for node in search.graph.nodes) == [-30, -20, -10, 0, 10, 20]
    assert not any(node.untried for node in search.graph.nodes)


@pytest.mark.parametrize(("is_deadline", "reason"), [(False, "horizon"), (True, "late")])
def test_a_goal_past_the_look_ahead_is_not_called_unreachable(sketch, is_deadline, reason):
    assert Corridor(sketch(), goal=90).search(30, is_deadline).run(never) == reason


def test_a_spent_budget_or_trial_limit_stops_the_search(sketch):
    assert Corridor(sketch(), goal=90).search().run(lambda: True) == "spent"
    assert Corridor(sketch(), goal=90, wall=20).search().run(never, 2) == "spent"


def test_risk_is_the_share_of_fatal_moves_along_the_plan(sketch):
    searches = [Corridor(sketch(), goal=10, pit=pit).search() for pit in (None, -10)]
    assert [(each.run(never), risk(each, MOVES)) for each in searches] == [
        ("found", 0),
        ("found", 0.5),
    ]


def test_difficulty_follows_the_documented_formula():
    made = {LEFT: 9, Move("jump", (), JUMP): 4}
    assert difficulty(seconds=20, made=made, used=3, hurts=4, risk=0.25) == 2 + 1 + 3 + 4 + 5
