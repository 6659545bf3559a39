from typing import Any

import pytest

from simreplay.engine import LevelError
from simreplay.sample_game.chunk_library import library, parse_chunks
from simreplay.sample_game.map_generator import KINDS, choose_chunks, generate_map, join
from simreplay.sample_game.map_text import parse_map
from simreplay.sample_game.map_tiles import (
    BODIES,
    DOORS,
    SOLID,
    SWITCHED_RAYS,
    SWITCHES,
    Tiles,
    find,
    open_sides,
)
from simreplay.sample_game.measures import measures

EVERY_KIND = pytest.mark.parametrize("kind", KINDS)


def middle_chunks(kind: str) -> list[str]:
    return [name for name in library(kind) if name not in ("start", "end")]


def alone(kind: str, name: str) -> Tiles:
    return join([library(kind)[part] for part in ("start", name, "end")])


def within_reach(tiles: Tiles, thrown: set[str]) -> set[str]:
    """The characters that a player who could fly would get to, with these switches on."""
    blocked = set()
    for switch, door, ray in zip(SWITCHES, DOORS, SWITCHED_RAYS, strict=True):
        if switch in thrown or switch not in "".join(tiles):
            continue
        blocked |= {(x, y) for _, x, y in find(tiles, door)}
        for _, x, y in find(tiles, ray):
            [way] = open_sides(tiles, x, y)
            while way in open_sides(tiles, x, y):
                x, y = x + way[0], y + way[1]
                blocked.add((x, y))
    cells = [(x, y) for _, x, y in find(tiles, "P")]
    for x, y in cells:
        fresh = {(x + across, y + down) for across, down in open_sides(tiles, x, y)} - blocked
        blocked |= fresh
        cells += fresh
    return {tiles[y][x] for x, y in cells}


@EVERY_KIND
def test_every_chunk_parses_and_joins_with_headroom_at_both_ends(kind: str) -> None:
    assert len(middle_chunks(kind)) >= 12
    for name in middle_chunks(kind):
        chunk, tiles = library(kind)[name], alone(kind, name)
        parse_map("\n".join(tiles), name)
        assert not chunk.holds("xolb")
        columns = ["".join("#" if t in SOLID else "." for t in c) for c in zip(*tiles, strict=True)]
        first = library(kind)["start"].width
        for seam in (first, first + chunk.width):
            left, right = (column.rstrip("#") for column in columns[seam - 1 : seam + 1])
            assert len(left) == len(right) and left[-3:] == right[-3:] == "...", name


@pytest.mark.parametrize("name", middle_chunks("puzzle"))
def test_a_puzzle_opens_up_switch_by_switch_and_none_can_be_left_out(name: str) -> None:
    tiles, switches = alone("puzzle", name), set(library("puzzle")[name].holds(SWITCHES))
    thrown: set[str] = set()
    for _ in switches:
        found = within_reach(tiles, thrown) - thrown
        assert "E" not in found and len(found & switches) == 1
        thrown |= found & switches
    assert switches and "E" in within_reach(tiles, thrown)


def test_joining_shifts_floors_and_renumbers_switches() -> None:
    text = "[up]\n..#.\n1.A#\n####\n[on]\n2.1.A.\n#S#R##"
    tiles = join(list(parse_chunks(text, "pieces.txt").values()))
    assert tiles[0] == "..#......."
    assert tiles[-5:-1] == ("..#.3.2.B.", "1.A##T#S##", "##########", "##########")


@EVERY_KIND
def test_hundreds_of_seeds_give_levels_within_the_limits_and_use_every_chunk(kind: str) -> None:
    used, maps = set(), set()
    for seed in range(150):
        level = f"{kind}:{seed}"
        tiles = generate_map(level).tiles
        measured: Any = measures(level, tiles)
        assert 50 <= measured["columns"] <= 70 and "check" not in measured
        assert sum(map("".join(tiles).count, BODIES)) <= 3
        used |= set(measured["chunks"].split())
        maps.add(tiles)
    assert used == set(library(kind)) and len(maps) > 140


@EVERY_KIND
def test_the_same_name_gives_the_same_map_whatever_the_run_s_seed(play: Any, kind: str) -> None:
    assert play(f"{kind}:7", seed=1).game.tiles == play(f"{kind}:7", seed=2).game.tiles


def test_a_name_picks_the_same_chunks_in_every_process() -> None:
    assert (
        " ".join(chunk.name for chunk in choose_chunks("runner:7"))
        == "start wall two-pulses two-gaps plank-climb drop end"
    )


@pytest.mark.parametrize("seed", ["", "x", "-1", "1.5", " 1", "1\n", "²", "9" * 5000], ids=len)
def test_a_bad_seed_is_refused(play: Any, seed: str) -> None:
    with pytest.raises(LevelError, match=r"not a whole number.*such as puzzle:7"):
        play(f"puzzle:{seed}")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("[a]\n##\n\n[b]\n.?\n##", "line 5, column 2: unknown character"),
        ("[a]\n##\n[a]\n##", "line 3, column 1: this is a second chunk"),
        ("; note\n[a]\n#.", "line 2, column 1: chunk 'a' has no floor"),
    ],
)
def test_a_broken_chunk_is_named_by_line_and_column(text: str, fault: str) -> None:
    with pytest.raises(LevelError, match=f"pieces.txt, {fault}"):
        parse_chunks(text, "pieces.txt")


def test_measures_count_what_the_map_holds(play: Any) -> None:
    assert play("gym").game.measures() == {
        "columns": 101,
        "rows": 15,
        "switches": 2,
        "doors": 1,
        "rays": 2,
        "enemies": 2,
        "coins": 1,
    }


def test_a_short_puzzle_with_no_switch_is_marked_for_checking() -> None:
    assert measures("puzzle:1", ("P.E",))["check"] == [
        "a puzzle with no switch",
        "only 3 columns, of at least 50",
    ]
