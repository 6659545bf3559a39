"""Guesses from the bare command line which process a run will need, and starts it at once.

The hash seed is fixed when Python starts, so it must be known first. `sim` checks the guess once
it has read the command line properly. A wrong one costs some time, and changes nothing else.
"""

import contextlib
import os
import re
from collections.abc import Sequence

from ..engine import seeds
from ..playback.process.head_start import WaitingChild

_NO_CHILD = {"h", "help", "version", "in-process"}
_HEADER_BYTES = 1 << 14  # the hash seed comes before anything long


class Guess:
    child: WaitingChild | None = None
    #: The seed that was drawn for a new run that names none.
    seed: int | None = None

    def drop(self) -> None:
        if self.child:
            self.child.close()
        self.child = self.seed = None


current = Guess()


def start(arguments: Sequence[str]) -> None:
    flags = loose_flags(arguments)
    has_command = bool(arguments) and not arguments[0].startswith("-")
    if os.name != "posix" or has_command or _NO_CHILD & flags.keys():
        return
    with contextlib.suppress(OSError, ValueError):  # the run itself will report this error
        if "playback" in flags:
            hash_seed = _recorded_hash_seed(flags["playback"])
        elif "seed" in flags:
            hash_seed = seeds.hash_seed(int(flags["seed"]))
        else:
            current.seed = seeds.new_seed()
            hash_seed = seeds.hash_seed(current.seed)
        if hash_seed is not None and hash_seed <= seeds.MAX_HASH_SEED:
            current.child = WaitingChild(hash_seed, 2 if "json" in flags else None)


def loose_flags(arguments: Sequence[str]) -> dict[str, str]:
    """Reads flags with no table of them. One without `=` gets the next word as its value."""
    found = {}
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if argument == "--":
            break
        if argument.startswith("-"):
            name, equals, value = argument.lstrip("-").partition("=")
            found[name] = value if equals else following
    return found


def _recorded_hash_seed(name: str) -> int | None:
    for path in filter(os.path.isfile, (f"recordings/{name}.simrec", os.path.expanduser(name))):
        with open(path, "rb") as file:
            found = re.search(rb'"hash_seed":(\d+)', file.read(_HEADER_BYTES))
        return int(found[1]) if found else None
    return None
