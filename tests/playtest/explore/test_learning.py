"""The parts of the search that run no process."""

import contextlib
import random
from collections import defaultdict
from itertools import permutations

import pytest

from simreplay.engine import UsageError
from simreplay.engine.abilities import CLASS_GAME
from simreplay.engine.input.inputs import Controls
from simreplay.engine.loading.line_marks import FUNCTION, LINE, LineMarks, marked_lines
from simreplay.engine.loading.recompiling import recompiled
from simreplay.engine.loading.spec import GameSpec
from simreplay.engine.monkey import Steering
from simreplay.playtest.explore.archive import _distance
from simreplay.playtest.explore.fields import Field, Fields, Kind
from simreplay.playtest.explore.in_game.expressions import Evaluations, Expression, Missing
from simreplay.playtest.explore.in_game.reading import Reader, RouteTree, label
from simreplay.playtest.explore.in_game.rollout import Request
from simreplay.playtest.explore.in_game.watching import Look, Observations
from simreplay.playtest.explore.missing_fields import MissingFields
from simreplay.playtest.explore.paths import InputPath, Spot, frames_of
from simreplay.playtest.explore.search import Search


def rollout(rng):
    """A walk with a rest, in which a step past 400 is sometimes a fall back to the start."""
    values = dict.fromkeys(("x", "speed", "clock", "deaths", "snow", "has_key", "pointer"), 0)
    values["x"], before = rng.randrange(0, 900, 8), {}
    for look in range(120):
        key = "" if look % 40 > 25 else ("right", "right", "left")[look // 9 % 3]
        mouse = (rng.randrange(500), 0) if key else (values["pointer"], 0)
        speed = {"right": 8, "left": -8, "": 0}[key]
        values |= {"speed": speed, "x": values["x"] + speed, "pointer": mouse[0]}
        values |= {"clock": look, "snow": rng.random(), "has_key": str(look > 70)}
        if look == 100 and values["x"] > 400:
            values |= {"x": 0, "deaths": values["deaths"] + 1}
        changes = {(name,): value for name, value in values.items() - before.items()}
        before, pressed = values.copy(), frozenset([key] * bool(key))
        yield Look(4 * look, changes, [], pressed, frozenset(), mouse, (0, 0), look % 40 > 31)


def test_fields_are_sorted_by_how_they_answer_to_input():
    fields = Fields(rng := random.Random(1))
    for route in next(rollout(rng)).changes:
        fields.add(route)
    for _ in range(60):
        fields.learn([*rollout(rng)])
    assert {route[0]: each.kind for route, each in fields.known.items()} == {
        **dict.fromkeys(("x", "speed"), Kind.FOLLOWS_INPUT),
        **dict.fromkeys(("clock", "deaths", "pointer"), Kind.USELESS),
        "snow": Kind.MOVES_BY_ITSELF,
        "has_key": Kind.SLOW,
    }
    assert [str(each) for each in fields.positions] == ["x"]
    assert fields.direction_keys() == {(0, 1): "right", (0, -1): "left"}


def test_a_search_heads_outward_from_each_edge_of_its_places():
    search, rng = Search(CLASS_GAME, Steering(), 1, 0, []), random.Random(1)
    search.policy.controls = "left", "right"
    for route in next(rollout(rng)).changes:
        search.fields.add(route)
    for _ in range(60):
        search.fields.learn(looks := [*rollout(rng)])
        path = search.start.then(((Controls(), 480),))
        search.archive.add(path, "", Observations(looks), {}, ())
    places = search.archive.places()[1]
    tasks = [search.next_task(Request(timeout=1), lambda _: 0, False) for _ in range(200)]
    plans = [(task.request.plan, task.spot) for task in tasks]
    outward = {(*plan.weights, spot) for plan, spot in plans if len(plan.weights) == 1}
    assert outward == {("left", places[min(places)].spot), ("right", places[max(places)].spot)}


def test_a_states_distance_is_the_same_in_any_order_of_its_fields():
    values = [(Field((name,), base=0), value) for value, name in enumerate("abcde", 2)]
    assert len({*map(_distance, permutations(values))}) == 1


def test_reading_runs_none_of_the_games_code_and_changes_nothing():
    class Game:
        def __init__(self):
            self.bag, self.boxes = defaultdict(list, key=[1]), [{"x": 1}, {"x": 2}]

        def __getattr__(self, name):
            pytest.fail(name)

    reader, game = Reader(lambda file: True), Game()
    routes = {label(route): route for route, _ in reader.walk(game, 100)}
    wanted = RouteTree(
        [routes["bag['key'][0]"], routes["boxes[*]['x']"], ("bag", ("gone",)), ("no",)]
    )
    before = reader.read(game, wanted)
    game.boxes[1]["x"] = 3
    changed = reader.read(game, wanted).items() - before.items()
    assert len(before) == 2 and [label(route) for route, _ in changed] == ["boxes[*]['x']"]
    assert [*game.bag] == ["key"]


@pytest.mark.parametrize(("rooms", "found"), [({-1: "cellar"}, ["cellar"]), ([], []), ([7], [])])
def test_a_dicts_negative_key_is_no_index_of_a_list_that_takes_its_place(rooms, found):
    values = Reader(lambda file: True).read({"rooms": rooms}, RouteTree([(("rooms",), (-1,))]))
    assert [*values.values()] == found


@pytest.mark.parametrize("file", ["main.py", "main.pyw"])
def test_a_field_that_the_source_names_may_come_later(tmp_path, file):
    (tmp_path / file).write_text("def win():\n    global prize\n    prize = 1\n")
    fields = MissingFields(GameSpec.parse(str(tmp_path / file)))
    fields.add({Expression("until", "prize"): Evaluations(9, 9, Missing("prize", ""))})
    with pytest.raises(UsageError, match="Did you mean 'prize'"):
        fields.add({Expression("until", "prise"): Evaluations(9, 9, Missing("prise", ""))})


def test_a_spot_has_the_moves_of_all_the_paths_on_its_way():
    a, b, c = (Controls(frozenset(name)) for name in "abc")
    first = Spot(InputPath(None, ((a, 1),)), 1).then(((a, 2), (b, 5)))
    spot = Spot(Spot(first, 5).then(((c, 9),)), 8)
    assert [*frames_of(spot.moves())] == [a, a, a, b, b, c, c, c]
    assert [*frames_of(spot.moves(4))] == [b, c, c, c]
    assert spot.earlier(4) == Spot(first, 4) and spot.earlier(99).frame == 1


SOURCE = b'''"""A module."""
from __future__ import annotations
def called():
    """Its docstring."""
    try:
        1 / 0
        return "skipped"
    except ZeroDivisionError:
        return "caught"
def uncalled(): return 1
result = called(), called.__doc__, __doc__
'''


def test_line_marks_show_what_ran_and_leave_the_code_as_it_was():
    with contextlib.ExitStack() as stack:
        marks, variables = LineMarks(stack), {}
        plain = compile(SOURCE, "game.py", "exec")
        exec(recompiled(plain, SOURCE, [marks.edit("game.py", SOURCE)]), variables)
        ((_, marked),) = marks.changed()
        assert not marks.changed()
    assert variables["result"] == ("caught", "Its docstring.", "A module.")
    assert marked_lines(marked, LINE) == [3, 5, 6, 9, 10, 11]
    assert marked_lines(marked, FUNCTION) == [3]
