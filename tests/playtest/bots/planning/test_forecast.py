import pytest

from simreplay.playtest.bots.entities import Entity
from simreplay.playtest.bots.moves import ATTACK, WAIT, Move
from simreplay.playtest.bots.planning.forecast import Forecast
from simreplay.playtest.bots.planning.survey import MoveSurvey, Shift

LEFT, RIGHT, HIT = Move("left", ()), Move("right", ()), Move("attack", (), ATTACK)


def forecast_for(level):
    level.root.untried = [HIT, LEFT, RIGHT]
    return Forecast(level.grid, MoveSurvey({"left": Shift(-10, 0, 8), "right": Shift(10, 0, 8)}))


def test_the_move_towards_the_target_is_cheapest(sketch):
    forecast = forecast_for(level := sketch())
    assert [forecast.best(level.root, (x, 0), 1).move for x in (50, -50)] == [RIGHT, LEFT]


def test_a_move_that_killed_in_one_layer_is_avoided_in_another(sketch):
    door = Entity("door", "Door", (500, 0), False)
    forecast = forecast_for(level := sketch(door))
    assert not forecast.learn(level.root, RIGHT, level.node(level.root, 10, end="died"))
    other = level.add(level.root, 0, entities=[door._replace(state=True)])
    other.untried = [RIGHT, LEFT]
    assert forecast.best(other, (50, 0), 1).move == LEFT


@pytest.mark.parametrize(("x", "move"), [(20, HIT), (40, WAIT)])
def test_an_attack_beats_waiting_only_beside_an_enemy(sketch, x, move):
    forecast = forecast_for(level := sketch(Entity("orc", "Enemy", (x, 0))))
    level.root.untried = [WAIT, HIT]
    assert forecast.best(level.root, None, 1).move == move


def test_waits_and_idle_attacks_are_tried_once_in_a_spot(sketch):
    forecast, moves = forecast_for(level := sketch()), (LEFT, HIT, WAIT)
    assert forecast.worth_trying(level.root, moves) == [*moves]
    assert forecast.worth_trying(level.add(level.root, 4), moves) == [LEFT]


def test_only_the_first_node_in_a_spot_is_news(sketch):
    forecast = forecast_for(level := sketch())
    news = [forecast.learn(level.root, RIGHT, level.node(level.root, x)) for x in (10, 12, 20)]
    assert news == [True, False, True]
