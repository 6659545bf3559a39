"""The contract of a class game: what it is given, and what it may declare."""

import inspect
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from ..statediff.origins import pinned
from .errors import UsageError, nearest
from .input import keys
from .messages import Emitter

DEFAULT_SIZE = (960, 540)
_LARGEST_SIDE = 16384
_LEVELS_SHOWN = 12


@pinned("game.Setup")
@dataclass(frozen=True, slots=True)
class Setup:
    """The argument of a class game's `__init__`."""

    level: str | None
    rng: random.Random
    emit: Emitter


class Contract:
    """Reads and checks what a game's class declares. Instance attributes are not looked at."""

    def __init__(self, game: type, name: str) -> None:
        self.game, self._name = game, name
        if not self._has_method("update"):
            raise UsageError(f"{name} has no update method. Add `def update(self, inputs, dt):`.")
        self._check_call(game, "__init__(self, setup)", 1)
        self.has_draw, self.has_state = self._has_method("draw"), self._has_method("state")
        self.has_entities = self._has_method("entities")
        self._check_method("update", "inputs", "dt")
        if self.has_state:
            self._check_method("state")
        self.ignore = self._names("ignore") or ()

    def check_draw(self) -> None:
        if self.has_draw:
            self._check_method("draw", "surface")

    def controls(self) -> tuple[str, ...] | None:
        controls = self._names("controls")
        for control in controls or ():
            try:
                if not keys.is_axis(control):
                    keys.check_button(control)
            except UsageError as error:
                raise UsageError(f"In {self.game.__name__}.controls: {error}") from None
        return controls

    def size(self, needed: bool) -> tuple[int, int]:
        size = self._declared("size")
        try:
            width, height = map(int, size)
            if 0 < width <= _LARGEST_SIDE and 0 < height <= _LARGEST_SIDE:
                return width, height
        except (TypeError, ValueError, OverflowError):
            pass
        if size is not None and needed:
            raise UsageError(
                f"{self._name} has size = {size!r}. Make it (width, height) in pixels."
            )
        return DEFAULT_SIZE

    def levels(self) -> tuple[str, ...]:
        return self._names("levels") or ()

    def level(self, asked: str | None) -> str | None:
        levels, families = self.levels(), self._names("level_families") or ()
        if asked is None:
            return levels[0] if levels else None
        family, colon, _ = asked.partition(":")
        if not levels or asked in levels or (colon and family in families):
            return asked
        known = [*levels[:_LEVELS_SHOWN], *["..."] * (len(levels) > _LEVELS_SHOWN)]
        known += [f"{name}:NAME" for name in families]
        raise UsageError(
            f"{self._name} has no level {asked!r}.{nearest(asked, levels)}\n"
            f"Pass -level with one of: {', '.join(known)}."
        )

    def _declared(self, member: str) -> Any:
        """Returns a class attribute. A property, a slot or a method declares nothing."""
        value = getattr(self.game, member, None)
        return None if inspect.isdatadescriptor(value) or callable(value) else value

    def _names(self, member: str) -> tuple[str, ...] | None:
        value = self._declared(member)
        if value is None:
            return None
        names = [*value] if isinstance(value, Iterable) and not isinstance(value, str) else [None]
        if not all(isinstance(name, str) for name in names):
            raise UsageError(
                f"{self.game.__name__}.{member} must be a list of strings, and is {value!r:.60}.\n"
                f"If it is the game's own, rename it or set it on the instance as self.{member}."
            )
        # The order of a set would depend on the hash seed.
        return tuple(sorted(value) if isinstance(value, set | frozenset) else map(str, names))

    def _has_method(self, name: str) -> bool:
        value = getattr(self.game, name, None)
        return callable(value) and not isinstance(value, type)

    def _check_method(self, name: str, *arguments: str) -> None:
        if inspect.isfunction(inspect.getattr_static(self.game, name)):
            wanted = f"{name}({', '.join(['self', *arguments])})"
            self._check_call(getattr(self.game, name), wanted, 1 + len(arguments))

    def _check_call(self, function: Callable[..., Any], wanted: str, count: int) -> None:
        try:
            signature = inspect.signature(function, follow_wrapped=False)
        except ValueError:
            return
        try:
            signature.bind(*[None] * count)
        except TypeError as error:
            raise UsageError(
                f"{self._name} does not fit: {error}. sim calls `{wanted}`, so define it that way."
            ) from None
