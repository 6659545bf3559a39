import pytest

from simreplay.playtest.bots.moves import WAIT
from simreplay.playtest.bots.planning.areas import one_way_areas


@pytest.fixture
def pit(sketch):
    """A drop from place 0 into places 1 and 2, which lead to each other."""
    level = sketch()
    level.floor = level.add(level.add(level.root, 10), 20)
    level.add(level.floor, 10)
    return level


def test_a_pit_is_an_area_only_if_the_player_can_rest_there(pit):
    assert one_way_areas(pit.graph) == []
    pit.add(pit.floor, 20, WAIT)
    (area,) = one_way_areas(pit.graph)
    assert (area.entry, area.places, area.is_trap) == ((1, 0), {(1, 0), (2, 0)}, True)


def test_an_area_from_which_the_game_can_end_is_no_trap(pit):
    pit.add(pit.floor, 20, WAIT)
    pit.add(pit.floor, 30, end="done")
    assert [area.is_trap for area in one_way_areas(pit.graph)] == [False]


def test_an_area_with_untried_moves_or_a_way_back_is_not_one_way(pit):
    pit.add(pit.floor, 20, WAIT)
    pit.floor.untried = [WAIT]
    assert one_way_areas(pit.graph) == []
    pit.floor.untried = []
    pit.add(pit.floor, 0)
    assert one_way_areas(pit.graph) == []


def test_a_corridor_longer_than_the_recursion_limit_is_one_area(sketch):
    level = sketch()
    node = level.root
    for x in range(10, 15_000, 10):
        node = level.add(node, x)
    level.add(node, 10)
    assert [len(area.places) for area in one_way_areas(level.graph)] == [1499]
