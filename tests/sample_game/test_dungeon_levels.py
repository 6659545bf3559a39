"""The dungeon's names, its generator, and the measures that grade it."""

import itertools
import zlib

import pytest
from dungeon_defects import HoleInTheWall, KeyBehindItsDoor

from simreplay.engine import LevelError
from simreplay.sample_game.dungeon import Dungeon
from simreplay.sample_game.dungeon.generator import generate
from simreplay.sample_game.dungeon.layout import DOWN, LEFT, OPPOSITE, RIGHT, STEPS, UP, beside
from simreplay.sample_game.dungeon.level_name import Asked, read_name
from simreplay.sample_game.dungeon.measures import measure
from simreplay.sample_game.dungeon.tiles import match_tile

FIRST = generate(Asked(1))


def with_passage(layout, cell, side, is_open):
    layout = layout.with_side(cell, side, is_open=is_open)
    return layout.with_side(beside(cell, side), OPPOSITE[side], is_open=is_open)


def wall_between(one, other):
    """A cell of the first dungeon's section `one`, and its side that is a wall with `other`."""
    return next(
        (cell, side)
        for cell, side in itertools.product(FIRST.cells(), STEPS)
        if FIRST.holds(beside(cell, side)) and not FIRST.open_sides(cell) & side
        if (FIRST.section(cell), FIRST.section(beside(cell, side))) == (one, other)
    )


def test_a_name_sets_every_option_and_keys_follow_doors():
    name = "dungeon:7,size=21x11,rooms=3,loops=9,sections=4,doors=3"
    assert read_name(name) == Asked(7, 21, 11, rooms=3, loops=9, sections=4, doors=3, keys=3)
    assert read_name(name + ",keys=5").keys == 5


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("", "needs a number"),
        ("²", "needs a number"),
        pytest.param("9" * 5000, "up to 20 digits", id="long"),
        ("1,lops=3", "Did you mean loops?"),
        ("1,", "The options are size, rooms"),
        ("1,size=9", "WIDTHxHEIGHT"),
        ("1,size=99999x9", "from 2 to 64"),
        ("1,rooms=-1", "from 0 to 100"),
        ("1,sections=0", "from 1 to 20"),
        ("1,keys=1,keys=2", "gives keys twice"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(play, rest, message):
    with pytest.raises(LevelError) as refusal:
        play(f"dungeon:{rest}", game=Dungeon)
    assert message in str(refusal.value) and len(str(refusal.value)) < 250


def test_a_name_gives_the_same_layout_on_every_machine_whatever_the_seed_of_the_run(play):
    assert play("dungeon:1", seed=99, game=Dungeon).game.layout == FIRST
    assert zlib.crc32(repr(FIRST).encode()) == 3559889917


def test_default_dungeons_are_sound_and_hold_what_was_asked():
    for seed in range(1, 151):
        found = measure(generate(Asked(seed)))
        made = [found[name] for name in ("rooms_made", "loops_made", "sections_made", "doors")]
        assert (made, found["failed"], found["exit_farthest"]) == ([5, 5, 3, 2], [], True), seed


def test_odd_requests_give_sound_dungeons_with_as_much_as_is_possible():
    sizes = (2, 2), (2, 19), (17, 2), (3, 3), (5, 4), (11, 7)
    requests = itertools.product(sizes, (0, 100), (0, 2, 500), (1, 20), ((0, 3), (3, 1), (20, 20)))
    for seed, (size, rooms, loops, sections, locks) in enumerate(requests):
        asked = Asked(seed, *size, rooms, loops, sections, *locks)
        found = measure(generate(asked))
        assert found["failed"] == [] and found["exit_farthest"], asked
        for name in ("rooms", "loops", "sections"):
            most = min(found[f"{name}_asked"], found[f"{name}_possible"])
            assert found[f"{name}_made"] == most, asked


def test_asking_for_more_than_fits_is_a_check():
    found = measure(generate(Asked(1, loops=99, doors=3, keys=3)))
    loops = f"99 loops asked, {found['loops_made']} candidates"
    assert found["check"][:2] == [loops, "3 doors asked, 2 made"] and not found["failed"]


def test_what_was_made_is_counted_in_the_layout():
    bare = generate(Asked(1, rooms=2, loops=1, sections=2))
    claims = bare._replace(asked=Asked(1), sections_possible=9)
    assert measure(claims)["check"][:3] == [
        "5 rooms asked, 2 made",
        "5 loops asked, 1 made",
        "3 sections asked, 2 made",
    ]


def test_an_exit_in_the_first_corridor_is_a_check():
    found = measure(FIRST._replace(exit=FIRST.doors[0][0]))
    assert not (found["exit_farthest"] or found["exit_in_dead_end"] or found["failed"])
    assert found["check"][-1] == "the exit can be reached without Door2"


@pytest.mark.parametrize(
    ("game", "column", "reason"),
    [
        (KeyBehindItsDoor, "keys_before_doors", "Key1 is behind Door1, which it opens"),
        (HoleInTheWall, "geometry_sound", "a hole in the outer wall at (3, 0)"),
    ],
)
def test_a_planted_defect_is_the_one_reason_for_failing(play, game, column, reason):
    found = play("dungeon:1", game=game).game.measures()
    assert found["failed"] == [reason] and found[column] is False


def test_a_door_without_a_key_fails():
    failed = measure(FIRST._replace(keys=FIRST.keys[:1]))["failed"]
    assert failed == [f"Door2 at {FIRST.doors[1][0]} has no key"]


def test_a_one_sided_wall_fails():
    cell, side = wall_between(0, 0)
    failed = measure(FIRST.with_side(cell, side, is_open=True))["failed"]
    assert failed == [f"a one-sided wall between {cell} and {beside(cell, side)}"]


def test_a_hole_between_sections_names_the_door_that_it_bypasses():
    cell, side = wall_between(1, 2)
    holed = with_passage(FIRST, cell, side, True)
    one, other = sorted([cell, beside(cell, side)])
    found = measure(holed)
    reason = f"a hole in a section's wall between {one} and {other} bypasses Door2"
    assert (found["failed"], found["sections_made"]) == ([reason], 2)
    unnumbered = holed._replace(sections=bytes(len(holed.sections)))
    assert measure(unnumbered)["failed"] == [f"Door2 at {FIRST.doors[1][0]} can be walked round"]


def test_a_cell_that_is_cut_off_fails():
    cell = FIRST.exit
    assert measure(with_passage(FIRST, cell, FIRST.open_sides(cell), False))["failed"] == [
        f"the cell at {cell} is cut off",
        f"the exit at {cell} cannot be reached",
    ]


def test_every_permutation_of_neighbours_gets_its_piece_and_rotation():
    bearings = {UP: 0, RIGHT: 90, DOWN: 180, LEFT: 270}
    for count in range(5):
        for sides in itertools.permutations(bearings, count):
            angles = {bearings[side] for side in sides}
            piece, rotation = ["none", "dead end", "corner", "T", "cross"][count], 0
            if count == 1:
                rotation = min(angles)
            elif angles in ({0, 180}, {90, 270}):
                piece, rotation = "straight", min(angles)
            elif count == 2:
                rotation = next(angle for angle in angles if (angle + 90) % 360 in angles)
            elif count == 3:
                rotation = next(angle for angle in angles if (angle + 180) % 360 not in angles)
            assert match_tile(sum(sides)) == (piece, rotation)
