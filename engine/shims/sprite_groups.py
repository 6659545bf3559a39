"""Makes `Sprite.groups()` return creation order. pygame's order depends on addresses."""

import itertools
import weakref
from typing import Any

from pygame.sprite import AbstractGroup, Sprite

from ..patches import Patches


def install(patches: Patches) -> None:
    numbers: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
    counter, real_init, real_groups = itertools.count(), AbstractGroup.__init__, Sprite.groups

    def init(group: Any) -> None:
        real_init(group)
        numbers[group] = next(counter)

    def groups(sprite: Any) -> list[Any]:
        return sorted(real_groups(sprite), key=lambda group: numbers.get(group, -1))

    init.__module__ = groups.__module__ = "groups"  # their names in recordings under rules 1
    patches.set(AbstractGroup, __init__=init)
    patches.set(Sprite, groups=groups)
