"""The text of a map: how it is read, and every way in which it can be wrong."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from simreplay.engine import LevelError

from .map_tiles import (
    BODIES,
    DOORS,
    EMITTERS,
    EMPTY,
    LEGEND,
    PLATES,
    SOLID,
    SWITCHED_RAYS,
    SWITCHES,
    Cell,
    Tiles,
    find,
    hook_row,
    open_sides,
    tile_at,
    track_end,
)

#: The choices for each, the default first.
SETTINGS = {
    "theme": ("dusk", "cave", "night"),
    "mode": ("quest", "endless"),
    "clones": ("none", "1", "2", "3", "4", "5"),
}
MAX_COLUMNS, MAX_ROWS, MAX_BODIES = 500, 100, 500


@dataclass(frozen=True)
class Map:
    tiles: Tiles
    theme: str
    #: The player cannot be hurt, enemies come back, and there need be no exit.
    is_endless: bool = False
    clones: int = 0


def parse_map(text: str, source: str, needed: str = "PE") -> Map:
    """The map in `text`. A LevelError names `source` and the line and column of the first fault."""
    settings = {key: choices[0] for key, choices in SETTINGS.items()}
    rows: list[tuple[int, str]] = []

    def error(line: int, column: int, message: str) -> LevelError:
        return LevelError(f"{source}, line {line}, column {column}: {message}")

    # Not splitlines(), which also breaks at characters that an editor shows within a line.
    for number, whole in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        line = whole.partition(";")[0].rstrip()
        key, colon, value = line.partition(":")
        if colon and (key := key.strip().lower()) in SETTINGS:
            settings[key] = choice = value.strip().lower()
            if choice not in SETTINGS[key]:
                fix = f"Use one of {', '.join(SETTINGS[key])}."
                column = len(line) - len(value.lstrip()) + 1
                raise error(number, column, f"there is no {key} {choice[:40]!r}. {fix}")
        elif line or (rows and ";" not in whole):
            rows.append((number, line.replace(" ", EMPTY).replace("\N{NO-BREAK SPACE}", EMPTY)))
    while rows and not rows[-1][1]:
        rows.pop()
    if not rows:
        raise error(1, 1, "the map is empty. Draw some ground '#', a player 'P' and an exit 'E'.")

    lines = tuple(line for _, line in rows)
    for (column, row), message in _faults_of_spelling(lines):
        raise error(rows[row][0], column + 1, message)
    width = max(map(len, lines))
    tiles = tuple(line.ljust(width, EMPTY) for line in lines)
    is_endless = settings["mode"] == "endless"
    counted = _faults_of_count(tiles, needed.replace("E", "") if is_endless else needed)
    for faults in (counted, _faults_of_switches(tiles), _faults_of_support(tiles)):
        for (column, row), message in faults:
            raise error(rows[row][0], column + 1, message)
    return Map(tiles, settings["theme"], is_endless, SETTINGS["clones"].index(settings["clones"]))


Faults = Iterator[tuple[Cell, str]]


def _faults_of_spelling(lines: Tiles) -> Faults:
    for row, line in enumerate(lines):
        for column, character in enumerate(line):
            if character == "\t":
                yield (column, row), "a tab has no fixed width. Replace it with spaces or dots."
            elif character not in LEGEND:
                fix = f"Use one of {' '.join(LEGEND)}, or start a comment with ';'."
                yield (column, row), f"unknown character {character!r}. {fix}"
        if len(line) > MAX_COLUMNS:
            yield (MAX_COLUMNS, row), f"the map is too wide. Keep it to {MAX_COLUMNS} columns."
    if len(lines) > MAX_ROWS:
        yield (0, MAX_ROWS), f"the map is too tall. Keep it to {MAX_ROWS} rows."


def _faults_of_count(tiles: Tiles, needed: str) -> Faults:
    for character, cells in _places(tiles, "PE" + SWITCHES + PLATES).items():
        thing = f"{LEGEND[character]} {character!r}"
        if len(cells) > 1:
            yield cells[1], f"this is a second {thing}. Keep only one."
        if not cells and character in needed:
            yield (0, 0), f"the map that starts here has no {thing}. Put one above some ground."
    for _, column, row in list(find(tiles, BODIES))[MAX_BODIES:]:
        yield (column, row), f"too many enemies, props and platforms. Keep to {MAX_BODIES}."


def _faults_of_switches(tiles: Tiles) -> Faults:
    places = _places(tiles, SWITCHES + PLATES + DOORS + SWITCHED_RAYS)
    for digit, plate, door, ray in zip_longest(SWITCHES, PLATES, DOORS, SWITCHED_RAYS):
        switch = plate if places.get(plate) else digit
        levers, cells, emitters = places[switch], places[door], places[ray]
        if switch == plate and places[digit]:
            fix = "Keep only one of them."
            yield levers[0], f"plate {plate!r} has the door and rays of switch {digit!r}. {fix}"
        if cells and not levers:
            yield cells[0], f"door {door!r} has no switch. Add a {switch!r}, or remove the door."
        if emitters and not levers:
            fix = f"Add a {switch!r}, or use '!' for a ray that is always on."
            yield emitters[0], f"ray {ray!r} has no switch. {fix}"
        if levers and not cells and not emitters:
            fix = f"Add {door!r} or {ray!r}, or remove the {LEGEND[switch]}."
            yield levers[0], f"{LEGEND[switch]} {switch!r} has no door and no ray. {fix}"
        for index, cell in enumerate(cells):
            if cell != (cells[0][0], cells[0][1] + index):
                fix = "Draw a door as one unbroken column, and give another door another letter."
                yield cell, f"door {door!r} is in two pieces. {fix}"


def _faults_of_support(tiles: Tiles) -> Faults:
    for _, column, row in find(tiles, "M"):
        if track_end(tiles, column, row) == (column, row):
            yield (column, row), "this platform has no track. Put '-' beside it or '|' above it."
    for _, column, row in find(tiles, PLATES):
        if tile_at(tiles, column, row + 1) not in SOLID + "=":
            yield (column, row), "this plate lies on nothing. Put '#' or '=' below it."
    for _, column, row in find(tiles, "l"):
        if hook_row(tiles, column, row) is None:
            yield (column, row), "this lantern hangs from nothing. Put '#' or '=' above it."
    for _, column, row in find(tiles, EMITTERS):
        if (sides := len(open_sides(tiles, column, row))) != 1:
            fix = "Set it in a floor, a wall or a ceiling, with '#' on three sides."
            yield (column, row), f"this emitter has {sides} open sides, and needs one. {fix}"


def _places(tiles: Tiles, characters: str) -> dict[str, list[Cell]]:
    places: dict[str, list[Cell]] = {character: [] for character in characters}
    for character, column, row in find(tiles, characters):
        places[character].append((column, row))
    return places
