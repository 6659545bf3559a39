"""Compares what two runs noted of their files, libraries or machines."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


def mismatches(first: Mapping[str, T], second: Mapping[str, T]) -> dict[str, tuple[T, T]]:
    """Both values of each key that differs, in `first`'s order. Only shared keys count."""
    return {key: (one, second[key]) for key, one in first.items() if second.get(key, one) != one}
