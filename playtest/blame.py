"""Adds the location of a user's mistake to its error message."""

import contextlib
from collections.abc import Iterator

from ..engine import UsageError


@contextlib.contextmanager
def blamed(place: str) -> Iterator[None]:
    """Prefixes the message of any UsageError with `place`."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None
