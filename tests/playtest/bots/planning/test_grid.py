import pytest

from simreplay.playtest.bots.entities import Entity

DOOR, COIN = Entity("door", "Door", (30, 0), False), Entity("coin", "Pickup", (20, 0))


def read(level, *entities):
    return level.grid.read(level.scene(0, entities), (0, 0))


def test_cells_and_places_are_centred_on_the_origin(sketch):
    grid = sketch().grid
    assert [grid.cell((x, 0))[0] for x in (-2.6, -2.4, 2.4, 2.6)] == [-1, 0, 0, 1]
    assert grid.place((14, -16)) == (1, -2) and grid.point((1, -2)) == (10, -20)


def test_a_changed_or_missing_door_makes_a_layer_and_a_taken_coin_does_not(sketch):
    level = sketch(DOOR, COIN)
    assert read(level, DOOR._replace(state=True), COIN).layer == {("door", True)}
    assert read(level, COIN).layer == {("door", "gone")}
    assert (read(level, DOOR).layer, read(level, DOOR).gone) == (set(), 1)


@pytest.mark.parametrize(("x", "matters"), [(59, True), (61, False)])
def test_a_moving_platform_matters_only_nearby(sketch, x, matters):
    lift = Entity("lift", "Platform", (0, 0))
    reading = read(sketch(lift), lift._replace(position=(x, 0)))
    assert (reading.is_dynamic, bool(reading.detail), reading.layer) == (matters, matters, set())


@pytest.mark.parametrize(("count", "are_pickups"), [(12, False), (13, True)])
def test_many_stateless_entities_of_one_type_count_as_pickups(sketch, count, are_pickups):
    gems = [Entity(f"gem{n}", "Gem", (n, 0)) for n in range(count)]
    grid = sketch(*gems).grid
    assert (grid.is_pickup(gems[0]), grid.is_interaction(gems[0])) == (are_pickups, not are_pickups)
