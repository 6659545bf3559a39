"""The text of a map: what its characters mean, and every way in which it can be wrong."""

from collections.abc import Iterator
from dataclasses import dataclass

from simreplay.engine import LevelError

Tiles = tuple[str, ...]
Cell = tuple[int, int]  # (column, row), from the top left

EMPTY = "."
SWITCHES = "1234"
DOORS = "ABCD"
LEGEND = {
    EMPTY: "air",
    "#": "ground",
    "=": "plank",
    "^": "spikes",
    "P": "player",
    "E": "exit",
    "s": "slime",
    "b": "bat",
    "t": "spitter",
    "x": "crate",
    "o": "ball",
    "l": "lantern",
    "$": "coin",
    "+": "heart",
    "M": "platform",
    "-": "track",
    "|": "track",
    **dict.fromkeys(SWITCHES, "switch"),
    **dict.fromkeys(DOORS, "door"),
}
#: The choices for each, the default first.
SETTINGS = {"theme": ("dusk", "cave", "night"), "mode": ("quest", "endless")}
BODIES = "sbtxolM"
MAX_COLUMNS, MAX_ROWS, MAX_BODIES = 500, 100, 500


@dataclass(frozen=True)
class Map:
    tiles: Tiles
    theme: str
    #: The player cannot be hurt, enemies come back, and there need be no exit.
    is_endless: bool = False


def find(tiles: Tiles, characters: str) -> Iterator[tuple[str, int, int]]:
    """Each (character, column, row) that holds one of `characters`, from left to right."""
    for column, line in enumerate(zip(*tiles, strict=True)):
        for row, character in enumerate(line):
            if character in characters:
                yield character, column, row


def tile_at(tiles: Tiles, column: int, row: int) -> str:
    inside = 0 <= row < len(tiles) and 0 <= column < len(tiles[0])
    return tiles[row][column] if inside else EMPTY


def track_end(tiles: Tiles, column: int, row: int) -> Cell:
    """The far end of the track that starts beside a platform; its own cell if there is none."""
    for across, down, rail in ((1, 0, "-"), (-1, 0, "-"), (0, -1, "|"), (0, 1, "|")):
        length = 0
        while tile_at(tiles, column + across * (length + 1), row + down * (length + 1)) == rail:
            length += 1
        if length:
            return column + across * length, row + down * length
    return column, row


def hook_row(tiles: Tiles, column: int, row: int) -> int | None:
    """The row of the ground or plank from which a lantern hangs."""
    return next((above for above in reversed(range(row)) if tiles[above][column] in "#="), None)


def parse_map(text: str, source: str) -> Map:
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
    counted = _faults_of_count(tiles, needed="P" if is_endless else "PE")
    for faults in (counted, _faults_of_doors(tiles), _faults_of_support(tiles)):
        for (column, row), message in faults:
            raise error(rows[row][0], column + 1, message)
    return Map(tiles, settings["theme"], is_endless)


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
    for character in "PE" + SWITCHES:
        cells = [(column, row) for _, column, row in find(tiles, character)]
        thing = f"{LEGEND[character]} {character!r}"
        if len(cells) > 1:
            yield cells[1], f"this is a second {thing}. Keep only one."
        if not cells and character in needed:
            yield (0, 0), f"the map that starts here has no {thing}. Put one above some ground."
    for _, column, row in list(find(tiles, BODIES))[MAX_BODIES:]:
        yield (column, row), f"too many enemies, props and platforms. Keep to {MAX_BODIES}."


def _faults_of_doors(tiles: Tiles) -> Faults:
    for switch, door in zip(SWITCHES, DOORS, strict=True):
        levers = [(column, row) for _, column, row in find(tiles, switch)]
        cells = [(column, row) for _, column, row in find(tiles, door)]
        if cells and not levers:
            yield cells[0], f"door {door!r} has no switch. Add a {switch!r}, or remove the door."
        if levers and not cells:
            yield levers[0], f"switch {switch!r} has no door. Add {door!r}, or remove the switch."
        for index, cell in enumerate(cells):
            if cell != (cells[0][0], cells[0][1] + index):
                fix = "Draw a door as one unbroken column, and give another door another letter."
                yield cell, f"door {door!r} is in two pieces. {fix}"


def _faults_of_support(tiles: Tiles) -> Faults:
    for _, column, row in find(tiles, "M"):
        if track_end(tiles, column, row) == (column, row):
            yield (column, row), "this platform has no track. Put '-' beside it or '|' above it."
    for _, column, row in find(tiles, "l"):
        if hook_row(tiles, column, row) is None:
            yield (column, row), "this lantern hangs from nothing. Put '#' or '=' above it."
