"""What a bot may do: each move is a list of (keys, frames).

The last keys of a move stay held until the player lands, so one jump serves for any drop.
"""

Move = list[tuple[str, int]]


def _towards(way: str) -> dict[str, Move]:
    leap = f"{way} space"
    return {
        way: [(way, 8)],
        f"step {way}": [(way, 4), ("", 8)],
        f"short jump {way}": [("", 1), (leap, 16), ("", 1)],
        f"jump {way}": [(way, 1), (leap, 20), (way, 1)],
        f"high jump {way}": [("", 1), ("space", 18), ("", 1), (leap, 18), ("", 1)],
        f"double jump {way}": [(way, 1), (leap, 20), (way, 1), (leap, 19), (way, 1)],
        f"long jump {way}": [(way, 4), (leap, 36), (way, 1), (leap, 19), (way, 1)],
        f"attack {way}": [(way, 1), ("z", 1), ("", 14)],
    }


MOVES: dict[str, Move] = {
    **_towards("right"),
    **_towards("left"),
    "jump up": [("", 1), ("space", 20), ("", 1)],
    "double jump up": [("", 1), ("space", 20), ("", 1), ("space", 18), ("", 1)],
    "attack with a bomb": [("x", 1), ("", 20)],
    "attack with a slam": [("c", 1), ("", 10)],
    "use a clone": [("", 10), ("v", 1), ("", 2)],
}
