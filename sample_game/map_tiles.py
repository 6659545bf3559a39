"""A map's tiles: what each character means, and how to look things up among them."""

from collections.abc import Iterator

Tiles = tuple[str, ...]
Cell = tuple[int, int]  # (column, row), from the top left

EMPTY = "."
# A switch or a plate works the door and the rays at its own place in these.
SWITCHES = "123456789"
PLATES = "pqruv"  # s and t are enemies
DOORS = "ABCDFGHIJ"  # E is the exit
SWITCHED_RAYS = "RSTUVWXYZ"
#: The emitters that pulse, and how far through its period each starts.
PULSES = {"~": 0.0, "*": 0.5}
EMITTERS = "!" + "".join(PULSES) + SWITCHED_RAYS
SOLID = "#" + EMITTERS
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
    **dict.fromkeys(PLATES, "plate"),
    **dict.fromkeys(DOORS, "door"),
    **dict.fromkeys(EMITTERS, "emitter"),
}
ENEMIES = "sbt"
BODIES = ENEMIES + "xolM"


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
    hooks = (above for above in reversed(range(row)) if tiles[above][column] in SOLID + "=")
    return next(hooks, None)


def open_sides(tiles: Tiles, column: int, row: int) -> list[tuple[int, int]]:
    """Each (across, down) from a cell to a neighbour that is in the map and is not ground."""
    return [
        (across, down)
        for across, down in ((1, 0), (-1, 0), (0, -1), (0, 1))
        if 0 <= row + down < len(tiles)
        and 0 <= column + across < len(tiles[0])
        and tiles[row + down][column + across] not in SOLID
    ]
