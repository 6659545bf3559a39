"""Fingerprints of what maths functions return here, by which two machines are told apart."""

import math
import sys
from array import array
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import xxhash

#: The functions of `math` that have a portable twin, and those that do not.
REACHED = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "exp", "log", "pow"),
    *("exp2", "log10", "sinh", "cosh", "tanh", "hypot"),
    *("cbrt", "expm1", "log1p", "asinh", "acosh", "atanh"),
)
# Python 3.11 on Windows has a `log2` of its own, which cannot be replaced.
UNREACHED = ("log2", "erf", "erfc")
#: Their libraries have kernels of their own, or are compiled differently for some processors.
OF_LIBRARIES = (
    *(f"numpy.{name}" for name in ("sin", "cos", "tan", "arctan2", "exp", "log", "power")),
    *(f"pygame.Vector2.{name}" for name in ("rotate", "normalize", "length", "distance_to")),
)
ALL = REACHED + UNREACHED + OF_LIBRARIES
#: What `combined(REACHED)` gives with the portable functions. Recordings depend on their results.
PORTABLE_FINGERPRINT = "7751cd3cb31f2a76"

# Two good libraries disagree on about one result in a thousand.
_SAMPLES, _VECTORS = 4096, 128
FUNCTIONS = {name: getattr(math, name) for name in REACHED + UNREACHED}  # a game may replace them
# `math.hypot` is Python's own, and the same everywhere. Complex numbers use the library's.
FUNCTIONS["hypot"] = lambda x, y: abs(complex(x, y))
_OF_FRACTIONS = ("asin", "acos", "atan", "atanh", "erf", "log2")
_OF_TWO = ("atan2", "hypot", "arctan2", "pow", "power")


def path_of(function: str) -> list[str]:
    """Splits a function's name into its library, its class if it has one, and the function."""
    return (function if "." in function else f"math.{function}").split(".")


def fingerprint(function: str) -> str:
    """Hashes a function's results on fixed arguments. Its library must have been imported."""
    library, *_, name = path_of(function)
    fractions, numbers = _arguments()
    first = fractions if name in _OF_FRACTIONS else numbers
    arguments = (first, fractions) if name in _OF_TWO else (first,)
    if library == "math":
        results = array("d", [*map(FUNCTIONS[name], *arguments)])
    elif library == "numpy":
        results = getattr(sys.modules[library], name)(*arguments)
    else:
        vectors = [*map(sys.modules["pygame"].Vector2, numbers[:_VECTORS], numbers[::-7])]
        more: Any = {"rotate": [33.0], "distance_to": [(0.1, 0.3)]}.get(name, [])
        found = [getattr(vector, name)(*more) for vector in vectors]
        results = array("d", (x if type(x) is float else x.x for x in found))
    return xxhash.xxh32_hexdigest(results.tobytes())


def combined(functions: Iterable[str], fingerprint_of: Callable[[str], str] = fingerprint) -> str:
    return xxhash.xxh3_64_hexdigest("".join(map(fingerprint_of, functions)).encode())


@cache
def _arguments() -> tuple["array[float]", "array[float]"]:
    """From 0 to 1, and from 1 to 14. Each takes one rounding, and so is the same everywhere."""
    fractions = array("d", [n / (_SAMPLES + 3) for n in range(1, _SAMPLES + 1)])
    return fractions, array("d", [n / 317 for n in range(_SAMPLES + 317, 317, -1)])
