"""The readers that users and the tool have registered."""

from collections.abc import Callable
from typing import Any

from .errors import StateError

#: None is for the tool's own objects that a game may keep, which are no part of its state.
registered: dict[type, Callable[[Any], object] | None] = {}


def registered_fields(kind: type, read: Callable[[Any], object], thing: object) -> dict[Any, Any]:
    """The key None stands for the object itself."""
    try:
        found = read(thing)
    except Exception as error:
        raise StateError(
            f"The reader registered for {kind.__qualname__} raised {error!r}. Fix the reader."
        ) from error
    is_named = type(found) is dict and all(type(key) is str for key in found)
    return found if is_named and isinstance(found, dict) else {None: found}
