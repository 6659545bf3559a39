"""What can go wrong with a world or a snapshot, and the limits past which both are refused."""

MAX_FIELDS = 30_000_000
MAX_TABLES = 200_000  # a linked list takes one table a link, so this is also the deepest nesting
#: A link to an object with no fields takes no bytes. A snapshot may have this many more than bytes.
MAX_SPARE_LINKS = 1_000_000


class StateError(Exception):
    """A world cannot be captured. The message names the cause and the next step."""


class SnapshotError(Exception):
    """Some bytes are not a snapshot."""
