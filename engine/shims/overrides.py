"""Hooks through which `sim check` gives a script another machine than the recorded one.

A shim calls one whenever the script asks. The check replaces them, and None means no change.
"""


def zone() -> tuple[int, str, int] | None:
    """The fields of a `clocks.Zone`."""
    return None


def desktop() -> tuple[int, int] | None:
    return None


def has_other_language() -> bool:
    return False
