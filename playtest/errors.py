"""Adds the location of a user's mistake to its error message."""

import contextlib
from collections.abc import Iterator

from ..engine import UsageError


@contextlib.contextmanager
def error_location(place: str) -> Iterator[None]:
    """Prefixes the message of any UsageError with `place`."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None
