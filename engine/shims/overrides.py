"""Where `sim check` gives a script another machine than the recorded one.

A shim asks here whenever the script asks it. The check replaces these, and None means no change.
"""


def zone() -> tuple[int, str, int] | None:
    """The fields of a `clocks.Zone`."""
    return None


def desktop() -> tuple[int, int] | None:
    return None


def has_other_language() -> bool:
    return False
