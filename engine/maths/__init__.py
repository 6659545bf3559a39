"""The maths functions that a game gets: the same on every system, or this machine's own."""

from typing import Literal

Math = Literal["portable", "native"]
