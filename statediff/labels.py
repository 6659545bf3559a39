"""Labels: the steps that a field's name is made of, such as `.health`, `[3]` or `['p1']`."""

import re
from enum import Enum

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})

_INDEX = re.compile(r"\[#?\d+\]|\{#\d+\}")
_LONGEST_DECIMAL_BITS = 2000  # Python refuses to print an int of more than 4,300 digits


def literal(value: object) -> str | None:
    """Source text for a live key, or None if it has none."""
    kind = type(value)
    if isinstance(value, int) and kind is int and value.bit_length() > _LONGEST_DECIMAL_BITS:
        return hex(value)
    if kind in ATOMS:
        return repr(value)
    if isinstance(value, Enum):
        return f"{kind.__qualname__}.{value._name_}"
    if isinstance(value, tuple):
        return tuple_literal([literal(item) for item in tuple.__iter__(value)])
    return None


def value_text(value: object) -> str:
    """A decoded value as Python would print it. Words such as `<absent>` have no quotes."""
    return literal(value) or repr(value)


def tuple_literal(items: list[str | None]) -> str | None:
    known = [item for item in items if item is not None]
    if len(known) < len(items):
        return None
    return f"({', '.join(known)}{',' * (len(known) == 1)})"


def attribute_label(name: object) -> str:
    if isinstance(name, str) and name.isidentifier():
        return f".{name}"
    return f".__dict__[{literal(name)}]"


def is_bare_key(key: object, at_root: bool) -> bool:
    """The keys of a dict that `state()` returns are named like the game's attributes."""
    return at_root and type(key) is str and key.isidentifier()


def any_index(name: str) -> str:
    """With `[*]` for each index, and for each member of a set that goes by its number."""
    return _INDEX.sub("[*]", name)


def words_in(name: str) -> list[str]:
    """The attributes and keys in a field's name, as the game's source would spell them."""
    return re.findall(r"[^\W\d]\w*", name)


def field_name(labels: str) -> str:
    return labels[1:] if labels.startswith(".") else f"state(){labels}"
