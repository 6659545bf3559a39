"""Copies or shares pygame's objects, few of which can be pickled."""

import sys
from collections.abc import Callable
from typing import Any

import xxhash

_SHARED = ("Font", "Clock", "Joystick", "JoystickType", "Window", "Renderer", "Texture")


class Muted:
    """Replaces a sound or a channel in a copy, so that trials are silent."""

    def __init__(self, real: Any = None) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name.startswith("get_") and self._real:
            return getattr(self._real, name)
        return lambda *_, **__: Muted() if name == "play" else None


class Pictures:
    """Surfaces and masks are shared, until a trial is seen to change one."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[Any, Any, int]] = {}
        self._changing: set[tuple[type, tuple[int, int]]] = set()

    def changes(self, picture: Any) -> bool:
        """Returns whether trials change images of this type and size. If not, watches this one."""
        if (type(picture), picture.get_size()) in self._changing:
            return True
        if id(picture) not in self._kept:
            self._kept[id(picture)] = picture, picture.copy(), _mark(picture)
        return False

    def refresh(self) -> None:
        """Accepts the changes that the real game has made to the images."""
        for picture in self._changed():
            self._kept[id(picture)] = picture, picture.copy(), _mark(picture)

    def restore(self) -> bool:
        """Undoes the trials' changes. Returns True if there were any: the trials are then stale."""
        changed = self._changed()
        for picture in changed:
            before = self._kept.pop(id(picture))[1]
            if hasattr(picture, "get_buffer"):
                picture.get_buffer().write(before.get_buffer().raw)
            else:
                picture.clear()
                picture.draw(before, (0, 0))
            self._changing.add((type(picture), picture.get_size()))
        return bool(changed)

    def _changed(self) -> list[Any]:
        return [picture for picture, _, mark in self._kept.values() if _mark(picture) != mark]


def _mark(picture: Any) -> int:
    if hasattr(picture, "get_buffer"):
        return xxhash.xxh3_64_intdigest(picture.get_buffer())
    return hash((picture.count(), picture.centroid()))


def _surface(size: tuple[int, int], form: tuple[Any, ...], key: Any, pixels: bytes) -> Any:
    made = sys.modules["pygame"].Surface(size, *form)
    made.set_colorkey(key)
    made.get_buffer().write(pixels)
    return made


def _mask(size: tuple[int, int], pixels: bytes) -> Any:
    pygame = sys.modules["pygame"]
    return pygame.mask.from_surface(pygame.image.frombuffer(pixels, size, "RGBA"))


def way(kind: type, share: Callable[[Any], Any], pictures: Pictures) -> Callable[[Any], Any] | None:
    names = {base.__name__ for base in kind.__mro__ if base.__module__.startswith("pygame")}
    if not names.isdisjoint(_SHARED):
        return share
    if names & {"Sound", "Channel"} or kind is Muted:
        return lambda sound: share(sound if kind is Muted else Muted(sound))
    if names & {"Surface", "Mask"}:
        return lambda picture: _reduce_picture(picture, share, pictures)
    return None


def _reduce_picture(picture: Any, share: Callable[[Any], Any], pictures: Pictures) -> Any:
    pygame = sys.modules["pygame"]
    if picture is pygame.display.get_surface() or not pictures.changes(picture):
        return share(picture)
    if not hasattr(picture, "get_buffer"):
        drawn = picture.to_surface(unsetcolor=(0, 0, 0, 0))
        return _mask, (picture.get_size(), pygame.image.tostring(drawn, "RGBA"))
    form = picture.get_flags() & pygame.SRCALPHA, picture.get_bitsize(), picture.get_masks()
    pixels = picture.copy().get_buffer().raw
    return _surface, (picture.get_size(), form, picture.get_colorkey(), pixels)


BUILDERS = _surface, _mask
