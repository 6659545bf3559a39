"""Reads a game's `moves`."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...engine import UsageError
from ...engine.input import keys
from ..errors import error_location

_EXAMPLE = 'moves = {"right": [("right", 8)], "jump": [("right space", 12), ("right", 20)]}'
_LONGEST = 3600  # frames


class Press(NamedTuple):
    held: frozenset[str]
    frames: int


class Move(NamedTuple):
    name: str
    presses: tuple[Press, ...]
    #: JUMP, ATTACK or USE if its name has that word, or else "walk".
    kind: str = "walk"

    @property
    def frames(self) -> int:
        return sum(press.frames for press in self.presses)


JUMP, ATTACK, USE = "jump", "attack", "use"
#: The kind of a wait that ends as soon as the aim's phase changes.
AWAIT = "await"
#: The kind of input that is none of the game's moves.
GIVEN = "given"


def idle(frames: int, kind: str = "wait") -> Move:
    return Move("(wait)", (Press(frozenset(), frames),), kind)


#: Every bot has this move. In a search it lasts until something changes.
WAIT = idle(4)
#: A wait of one frame, a wait while the level is watched, and input that no move has.
TICK, WATCH, EXPLORED = idle(1), Move("(wait)", (), GIVEN), Move("(other input)", (), GIVEN)
#: These come in many small pieces, so several in a row count as one move.
PIECES = TICK, WATCH, EXPLORED


def read_moves(game: type) -> tuple[Move, ...]:
    name, declared = game.__name__, getattr(game, "moves", None)
    if not isinstance(declared, Mapping) or not declared:
        found = "has no moves" if declared is None else f"has moves = {declared!r:.60}"
        raise UsageError(
            f"{name} {found}, so a bot does not know what to press.\n"
            f"Add a dict of lists of (keys, frames) to the class, such as:\n    {_EXAMPLE}"
        )
    moves = []
    for title, presses in declared.items():
        with error_location(f"In {name}.moves[{title!r}]"):
            moves.append(_move(title, presses))
    return tuple(moves)


def _move(name: Any, given: Any) -> Move:
    if not isinstance(name, str) or not name.strip():
        raise UsageError("a move's name must be text.")
    if not isinstance(given, list | tuple) or not given or not all(map(_is_press, given)):
        raise UsageError(
            f"{given!r:.80} is no list of (keys, frames), with 1 to {_LONGEST} frames each. "
            'Write it as [("right space", 12), ("right", 20)].'
        )
    words = re.findall("[a-z]+", name.lower())
    kind = next((kind for kind in (ATTACK, USE, JUMP) if kind in words), "walk")
    return Move(name, tuple(Press(_held(names), frames) for names, frames in given), kind)


def _is_press(given: Any) -> bool:
    if not isinstance(given, list | tuple) or len(given) != 2:
        return False
    names, frames = given
    is_keys = isinstance(names, str | list | tuple | set | frozenset)
    return is_keys and type(frames) is int and 0 < frames <= _LONGEST


def _held(given: Any) -> frozenset[str]:
    """Parses key names. Some contain a space, so "left shift right" is two keys."""
    names = [*given] if not isinstance(given, str) else []
    for word in given.split() if isinstance(given, str) else ():
        word = word[0] + word[1:].replace("_", " ")
        if names and keys.is_button(f"{names[-1]} {word}"):
            names[-1] += f" {word}"
        else:
            names.append(word)
    for name in names:
        keys.check_button(name)
    return frozenset(names)
