"""Copies or shares pygame's objects, few of which can be pickled."""

import sys
from collections.abc import Callable
from typing import Any

import xxhash

_SHARED = ("Font", "Clock", "Joystick", "JoystickType", "Window", "Renderer", "Texture")


class MutedSound:
    """Replaces a sound or a channel in a copy, so that trials are silent."""

    def __init__(self, real: Any = None) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name.startswith("get_") and self._real:
            return getattr(self._real, name)
        return lambda *_, **__: MutedSound() if name == "play" else None


class SharedImages:
    """Surfaces and masks are shared, until a trial is seen to change one."""

    def __init__(self) -> None:
        self._watched: dict[int, tuple[Any, Any, int]] = {}
        self._changing: set[tuple[type, tuple[int, int]]] = set()

    def changes(self, image: Any) -> bool:
        """Returns whether trials change images of this type and size. If not, watches this one."""
        if (type(image), image.get_size()) in self._changing:
            return True
        if id(image) not in self._watched:
            self._watched[id(image)] = image, image.copy(), _checksum(image)
        return False

    def refresh(self) -> None:
        """Accepts the changes that the real game has made to the images."""
        for image in self.changed():
            self._watched[id(image)] = image, image.copy(), _checksum(image)

    def restore(self) -> bool:
        """Undoes the trials' changes. Returns True if there were any: the trials are then stale."""
        changed = self.changed()
        for image in changed:
            before = self._watched.pop(id(image))[1]
            if hasattr(image, "get_buffer"):
                image.get_buffer().write(before.get_buffer().raw)
            else:
                image.clear()
                image.draw(before, (0, 0))
            self._changing.add((type(image), image.get_size()))
        return bool(changed)

    def changed(self) -> list[Any]:
        return [
            image for image, _, checksum in self._watched.values() if _checksum(image) != checksum
        ]


def _checksum(image: Any) -> int:
    if hasattr(image, "get_buffer"):
        return xxhash.xxh3_64_intdigest(image.get_buffer())
    return hash((image.count(), image.centroid()))


def _surface(size: tuple[int, int], form: tuple[Any, ...], key: Any, pixels: bytes) -> Any:
    made = sys.modules["pygame"].Surface(size, *form)
    made.set_colorkey(key)
    made.get_buffer().write(pixels)
    return made


def _mask(size: tuple[int, int], pixels: bytes) -> Any:
    pygame = sys.modules["pygame"]
    return pygame.mask.from_surface(pygame.image.frombuffer(pixels, size, "RGBA"))


def reducer(
    kind: type, share: Callable[[Any], Any], images: SharedImages
) -> Callable[[Any], Any] | None:
    names = {base.__name__ for base in kind.__mro__ if base.__module__.startswith("pygame")}
    if not names.isdisjoint(_SHARED):
        return share
    if names & {"Sound", "Channel"} or kind is MutedSound:
        return lambda sound: share(sound if kind is MutedSound else MutedSound(sound))
    if names & {"Surface", "Mask"}:
        return lambda image: _reduce_image(image, share, images)
    return None


def _reduce_image(image: Any, share: Callable[[Any], Any], images: SharedImages) -> Any:
    pygame = sys.modules["pygame"]
    if image is pygame.display.get_surface() or not images.changes(image):
        return share(image)
    if not hasattr(image, "get_buffer"):
        drawn = image.to_surface(unsetcolor=(0, 0, 0, 0))
        return _mask, (image.get_size(), pygame.image.tostring(drawn, "RGBA"))
    form = image.get_flags() & pygame.SRCALPHA, image.get_bitsize(), image.get_masks()
    pixels = image.copy().get_buffer().raw
    return _surface, (image.get_size(), form, image.get_colorkey(), pixels)


BUILDERS = _surface, _mask
