"""Turns a world into named fields and a hash, and two worlds into their differences."""

from .difference import Comparison, Difference
from .errors import StateError
from .snapshots import Snapshot
from .worlds import diff, register, snapshot

__all__ = ["Comparison", "Difference", "Snapshot", "StateError", "diff", "register", "snapshot"]
