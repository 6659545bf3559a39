"""Files in which one of our processes leaves a value for another. Both are ours, hence pickle."""

import pickle
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def leave(path: Path, value: object) -> None:
    path.write_bytes(pickle.dumps(value))


def collect(path: Path, default: T) -> T:
    """`default` is for a process that died before it had left a whole value."""
    try:
        value: T = pickle.loads(path.read_bytes())
    except (OSError, EOFError, pickle.UnpicklingError):
        return default
    return value
