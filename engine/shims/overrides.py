"""Where `sim check` gives a script another machine than the recorded one.

A shim asks here whenever the script asks it. The check replaces these, and None means no change.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .clocks import Zone


def zone() -> "Zone | None":
    return None


def desktop() -> tuple[int, int] | None:
    return None


def has_other_language() -> bool:
    return False
