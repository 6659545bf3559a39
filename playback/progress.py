"""How long work tells whoever waits for it."""

from collections.abc import Callable

#: Is told the frames finished, and how many there will be if that is known.
Progress = Callable[[int, int | None], None]
#: Is told what is being done, the runs finished, and how many there will be.
Tell = Callable[[str, int, int], None]
