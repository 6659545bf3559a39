"""Finds the fields that keep a game from being copied."""

import contextlib
import types
from collections import deque
from collections.abc import Iterator, Mapping

from ....engine import UsageError
from ....statediff.ignore import Patterns
from .copies import Copier

_MAX_LOOKED_AT = 200_000


def share_ignored(game: object, copier: Copier, ignored: tuple[str, ...], error: Exception) -> None:
    """Shares each uncopyable value that is ignored, and so is not state. Raises for any other."""
    found = False
    for name, value, is_ignored in _faults(game, copier, ignored):
        if not is_ignored:
            raise copy_error(game, f"{name} is a {type(value).__name__}, which has no copy", name)
        copier.share(value)
        found = True
    if not found:
        raise copy_error(game, f"{type(error).__name__}: {error}", None)


def copy_error(game: object, cause: str, field: str | None) -> UsageError:
    cure = (
        f"If it is not simulation state, add {field!r} to the game's `ignore`, and the copies will "
        "share it. If it is, keep that state in plain values, or give"
        if field
        else "Give"
    )
    return UsageError(
        f"A bot plans on copies of the game, and {type(game).__name__} cannot be copied: {cause}.\n"
        f"{cure} the class a __getstate__ and __setstate__, or the game a __deepcopy__."
    )


def _faults(
    game: object, copier: Copier, ignored: tuple[str, ...]
) -> Iterator[tuple[str, object, bool]]:
    """Yields the name and value of each innermost uncopyable field, and whether it is ignored."""
    waiting, seen = deque([("", game, Patterns(ignored).root)]), {id(game)}
    while waiting and len(seen) < _MAX_LOOKED_AT:
        name, value, scope = waiting.popleft()
        inner = [*parts(value)]
        if name and not (inner and _reduces(value)) and not copier.can_copy(value):
            yield name.removeprefix("."), value, scope.ignored
            continue
        for label, part in inner:
            if id(part) not in seen and not isinstance(part, str | int | float):
                seen.add(id(part))
                waiting.append((name + label, part, scope if scope.ignored else scope.step(label)))


def _reduces(value: object) -> bool:
    try:
        return isinstance(value, types.FunctionType) or bool(value.__reduce_ex__(4))
    except Exception:
        return False


def parts(value: object) -> Iterator[tuple[str, object]]:
    """Yields the label and the value of each thing that a copy of this would hold."""
    if isinstance(value, type | types.ModuleType) or type(value).__module__.startswith("pymunk"):
        return
    if isinstance(value, Mapping):
        yield from ((f"[{key!r}]", part) for key, part in value.items())
    elif isinstance(value, list | tuple | set | frozenset | deque):
        yield from ((f"[{n}]", part) for n, part in enumerate(value))
    elif isinstance(value, types.MethodType):
        yield ".__self__", value.__self__
    elif isinstance(value, types.FunctionType):
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # it is empty
                yield f".{name}", cell.cell_contents
    slots = (n for base in type(value).__mro__ for n in getattr(base, "__slots__", ()))
    for name in (*getattr(value, "__dict__", ()), *slots):
        if isinstance(name, str) and name[:2] != "__" and hasattr(value, name):
            yield f".{name}", getattr(value, name)
