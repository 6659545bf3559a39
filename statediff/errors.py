"""What can go wrong with a world or a snapshot, and the limits past which both are refused."""

MAX_FIELDS = 30_000_000
MAX_OBJECTS = 5_000_000
MAX_SNAPSHOT = 1 << 30  # bytes


class StateError(Exception):
    """A world cannot be captured. The message names the cause and the next step."""


class SnapshotError(Exception):
    """Some bytes are not a snapshot."""
