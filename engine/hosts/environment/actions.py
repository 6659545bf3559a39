"""Turns actions into plain data for a recording, and back."""

import copy
from collections.abc import Mapping
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from ...errors import UsageError
from .frameworks import standard_names

_ARRAYS = {"Box", "MultiDiscrete", "MultiBinary"}


class Choice(NamedTuple):
    """What one agent may do on a frame."""

    space: Any
    #: For a discrete space, which actions are legal. None if all are.
    mask: Any = None


def as_data(action: Any) -> Any:
    if isinstance(action, np.ndarray | np.generic):
        return action.tolist()
    if isinstance(action, Mapping):
        return {key: as_data(value) for key, value in action.items()}
    if type(action) in (tuple, list):
        return type(action)(map(as_data, action))
    if action is None or type(action) in (bool, int, float, str):
        return action
    raise UsageError(
        f"An action holds a {type(action).__name__}, which cannot be recorded. "
        "Wrap the environment so that its actions are numbers, arrays, tuples or dicts."
    )


def as_action(data: Any, space: Any, mask: Any = None) -> Any:
    """Always gives a legal action, since `sim shrink` moves actions to other frames and agents.

    None, and whatever else does not fit, gives the action that is nearest to zero.
    """
    kinds = {*standard_names(space)}
    if "Discrete" in kinds:
        return _discrete(data, space, mask)
    if kinds & _ARRAYS:
        return _array(data, space)
    if "Dict" in kinds:
        given = data if isinstance(data, dict) else {}
        return {key: as_action(given.get(key), part) for key, part in space.spaces.items()}
    if "Tuple" in kinds:
        return tuple(map(as_action, chain(_items(data), repeat(None)), space.spaces))
    if "Sequence" in kinds:
        items = tuple(as_action(item, space.feature_space) for item in _items(data))
        return np.array(items, space.feature_space.dtype) if getattr(space, "stack", 0) else items
    if "OneOf" in kinds:
        index, item = data if len(_items(data)) == 2 else (0, None)
        index = index if index in range(len(space.spaces)) else 0
        return np.int64(index), as_action(item, space.spaces[int(index)])
    return data if data is not None and space.contains(data) else seeded_copy(space, 0).sample()


def seeded_copy(space: Any, seed: int) -> Any:
    """Seeds a copy, since the environment may be using the space's own generator."""
    made = copy.deepcopy(space)
    made.seed(seed)
    return made


def legal_actions(space: Any, mask: Any) -> list[int]:
    """Returns the actions that a discrete space's mask allows, or [] if it has no such mask."""
    if mask is None or "Discrete" not in standard_names(space) or np.shape(mask) != (space.n,):
        return []
    return [int(getattr(space, "start", 0) + index) for index in np.flatnonzero(mask)]


def _items(data: Any) -> Any:
    return data if isinstance(data, list | tuple) else ()


def _discrete(data: Any, space: Any, mask: Any) -> Any:
    start = int(getattr(space, "start", 0))
    legal = legal_actions(space, mask) or range(start, start + int(space.n))
    is_legal = type(data) is int and data in legal
    return space.dtype.type(data if is_legal else 0 if 0 in legal else min(legal, key=abs))


def _array(data: Any, space: Any) -> Any:
    try:
        action = np.array(data, space.dtype)
        if data is not None and space.contains(action):
            return action
    except (TypeError, ValueError, OverflowError):
        pass
    zeros = np.zeros(space.shape, space.dtype)
    if hasattr(space, "low"):
        return np.array(zeros.clip(space.low, space.high), space.dtype)
    return zeros + getattr(space, "start", 0)
