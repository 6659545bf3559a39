"""What a level checker is told about a level. It is read from the map, so play changes none."""

from .map_generator import FEWEST_COLUMNS, choose_chunks, is_generated
from .map_tiles import DOORS, EMITTERS, ENEMIES, SWITCHES, Tiles


def measures(level: str, tiles: Tiles) -> dict[str, object]:
    text, columns = "".join(tiles), len(tiles[0])
    switches = sum(map(text.count, SWITCHES))
    found: dict[str, object] = {
        "columns": columns,
        "rows": len(tiles),
        "switches": switches,
        "doors": sum(door in text for door in DOORS),
        "rays": sum(map(text.count, EMITTERS)),
        "enemies": sum(map(text.count, ENEMIES)),
        "coins": text.count("$"),
    }
    if is_generated(level):
        found["chunks"] = " ".join(chunk.name for chunk in choose_chunks(level))
        doubts = []
        if level.startswith("puzzle:") and not switches:
            doubts.append("a puzzle with no switch")
        if columns < FEWEST_COLUMNS:
            doubts.append(f"only {columns} columns, of at least {FEWEST_COLUMNS}")
        if doubts:
            found["check"] = doubts
    return found
