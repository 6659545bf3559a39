"""Says where in a user's file or class a mistake is."""

import contextlib
from collections.abc import Iterator

from ..engine import UsageError


@contextlib.contextmanager
def blamed(place: str) -> Iterator[None]:
    """Puts `place` in front of the message of a UsageError."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None
