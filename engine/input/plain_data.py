"""Encodes plain data as JSON, so that decoding restores its exact types and values.

A list is a list, and a dict with text keys an object. Anything else is an object whose one key
starts with `$`.
"""

import json
import math
from collections.abc import Callable
from typing import Any

from ..errors import UsageError

MAX_INPUT_DEPTH = 50
_WIDEST_INT = 2**53
_TAGGED: dict[str, Callable[[Any], Any]] = {
    "$tuple": tuple,
    "$set": set,
    "$frozenset": frozenset,
    "$dict": dict,
    "$bytes": bytes.fromhex,
    "$int": lambda text: int(text, 16),
    "$float": float.fromhex,
}


def to_json(value: object) -> str:
    return _text(_encode(value, "input", MAX_INPUT_DEPTH))


def from_json(text: str) -> Any:
    """Raises ValueError if the text is not valid."""
    try:
        return _decode(json.loads(text), MAX_INPUT_DEPTH + 1)
    except (TypeError, OverflowError, RecursionError):
        raise ValueError("an input has the wrong type") from None


def _text(encoded: Any) -> str:
    return json.dumps(encoded, separators=(",", ":"))


def _encode(value: Any, name: str, depth: int) -> Any:
    kind = type(value)
    if depth < 0:
        raise UsageError(
            f"The input nests more than {MAX_INPUT_DEPTH} deep, or holds itself. Flatten it."
        )
    if kind is int and abs(value) > _WIDEST_INT:
        return {"$int": hex(value)}
    if kind is float and not math.isfinite(value):
        return {"$float": value.hex()}
    if kind in (type(None), bool, int, float, str):
        return value
    if kind is bytes:
        return {"$bytes": value.hex()}
    if kind in (list, tuple, set, frozenset):
        items = [_encode(item, f"{name}[{n}]", depth - 1) for n, item in enumerate(value)]
        if kind in (set, frozenset):
            items.sort(key=_text)
        return items if kind is list else {f"${kind.__name__}": items}
    if kind is not dict:
        raise UsageError(
            f"{name} is a {kind.__name__}, and an input must be plain data: None, bool, int, "
            "float, str, bytes, and lists, tuples, sets and dicts of those. Convert it."
        )
    pairs = [
        [_encode(key, f"a key of {name}", depth - 1), _encode(item, f"{name}[{key!r}]", depth - 1)]
        for key, item in value.items()
    ]
    is_plain = all(type(key) is str and not key.startswith("$") for key in value)
    return dict(pairs) if is_plain else {"$dict": pairs}


def _decode(value: Any, depth: int) -> Any:
    if depth < 0:
        raise ValueError("an input nests too deeply")
    if type(value) is list:
        return [_decode(item, depth - 1) for item in value]
    if type(value) is not dict:
        return value
    if len(value) == 1 and (tag := next(iter(value))) in _TAGGED:
        return _TAGGED[tag](_decode(value[tag], depth + (tag == "$dict")))
    return {key: _decode(item, depth - 1) for key, item in value.items()}
