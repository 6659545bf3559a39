"""Tells which third-party library a module belongs to."""

import sys
from collections.abc import Callable, Mapping

_NOT_THIRD_PARTY = {*sys.stdlib_module_names, __name__.partition(".")[0], "pygame", "pymunk"}


def library_of(variables: Mapping[str, object], owns: Callable[[str], bool]) -> str | None:
    """Takes a module's globals. None for the game, Python, pygame, pymunk and this tool."""
    package, file = str(variables.get("__name__")).partition(".")[0], variables.get("__file__")
    is_library = package not in _NOT_THIRD_PARTY and isinstance(file, str) and not owns(file)
    return package if is_library else None
