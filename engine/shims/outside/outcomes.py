"""Turns a call's result or error into text for a recording, and back."""

import sys
from collections.abc import Callable
from typing import Any

from ...errors import UsageError
from ...input import plain_data

#: The outcome of a call that gave None.
NOTHING = "[null]"

_RECORDED = (OSError, EOFError, ValueError, TypeError, OverflowError)
#: A recording can name an error of these modules alone, and nothing is imported for it.
_MODULES = ("builtins", "socket", "ssl")


def outcome_of(call: Callable[[], object]) -> str:
    try:
        return plain_data.to_json([call()])
    except _RECORDED as error:
        return failure(error)


def failure(error: BaseException) -> str:
    kind = next(base for base in type(error).__mro__ if base.__module__ in _MODULES)
    description = {"error": f"{kind.__module__}.{kind.__name__}", "arguments": [str(error)]}
    try:
        return plain_data.to_json(
            description | {"arguments": error.__reduce__()[1], "with": vars(error)}
        )
    except UsageError:
        return plain_data.to_json(description)


def is_result(outcome: str) -> bool:
    return outcome[0] == "["


def result_of(outcome: str) -> Any:
    """Returns the result, or raises the error."""
    match plain_data.from_json(outcome):
        case list([result]):
            return result
        case description:
            raise _error(description)


def size_of(outcome: str) -> int:
    """Counts the bytes or characters in a result."""
    found: Any = plain_data.from_json(outcome) if is_result(outcome) else [None]
    parts = found[0] if type(found[0]) is tuple else found
    return sum(len(part) for part in parts if type(part) in (bytes, str))


def _error(description: Any) -> Exception:
    try:
        module, _, name = description["error"].partition(".")
        kind = getattr(sys.modules[module], name) if module in _MODULES else None
        if isinstance(kind, type) and issubclass(kind, _RECORDED):
            error: Exception = kind(*description["arguments"])
            vars(error).update(description.get("with", {}))
            return error
    except (AttributeError, LookupError, TypeError, ValueError):
        pass
    return OSError(f"The recording holds an error that sim does not know: {description!r:.200}")
