"""Finds what a player might click: the rectangles in the state, and the shapes in the picture."""

import io
from collections.abc import Iterable
from itertools import product
from typing import TYPE_CHECKING, Any

from .reading import SIDES, Reader

if TYPE_CHECKING:
    import pygame

#: x, y, width and height on the screen.
Box = tuple[int, int, int, int]

_BUDGET = 8000  # things to read
_SMALLEST = 4  # pixels
_LARGEST_SHARE = 0.25  # of the screen
_HIDDEN_IF_FALSE = ("visible", "_visible", "is_visible")
_SHRINK = 4  # the picture's shapes are found at this fraction of its size
_EDGE = (48, 48, 48, 255)  # the least contrast
_THUMBNAIL_WIDTH = 320


def boxes_in_state(reader: Reader, state: object, size: tuple[int, int]) -> list[list[Box]]:
    """Groups them by field, so that a hundred tiles are no likelier than one button."""
    groups, scales = list[list[Box]](), {1.0}
    for _, things in reader.walk(state, _BUDGET):
        if read := reader.type_reader(things[0]).attributes:
            boxes = (_box(read(x)) for x in things if type(x) is type(things[0]))
            groups += filter(None, [[*filter(None, boxes)]])
        elif type(things[0]).__name__ == "Surface" and len(scales) == 1:
            scales.add(_scale_to(size, things[0]))
        things[:] = (thing for thing in things if not _is_hidden(reader, thing))
    seen, found = set[Box](), []
    for scale, group in product(scales, groups):
        scaled = (_whole(scale * side for side in box) for box in group)
        targets = [box for box in scaled if box not in seen and _is_target(box, size)]
        seen.update(targets)
        found += [targets] * bool(targets)
    return found


def _scale_to(size: tuple[int, int], surface: Any) -> float:
    """A game may draw on a surface that has the screen's shape, and then stretch that to fit."""
    try:
        width, height = surface.get_size()
    except RuntimeError:  # a display that was closed
        return 1.0
    has_shape = width >= size[0] / 8 and abs(width * size[1] - height * size[0]) < size[0]
    return float(size[0] / width) if has_shape else 1.0


def _box(attributes: Any) -> Box | None:
    if "x" not in attributes:
        return None
    sides = [attributes.get(name, attributes.get(name[0])) for name in SIDES]
    if not all(type(side) in (int, float) and abs(side) < 1e6 for side in sides):
        return None
    return _whole(sides)


def _whole(sides: Iterable[float]) -> Box:
    x, y, width, height = map(int, sides)
    return x, y, width, height


def _is_hidden(reader: Reader, thing: object) -> bool:
    attributes = read(thing) if (read := reader.type_reader(thing).attributes) else {}
    flags = (attributes.get(name) for name in _HIDDEN_IF_FALSE)
    return any(type(flag) in (bool, int) and not flag for flag in flags)


def _is_target(box: Box, size: tuple[int, int]) -> bool:
    x, y, width, height = box
    is_on_screen = 0 <= x + width // 2 < size[0] and 0 <= y + height // 2 < size[1]
    is_sized = (
        min(width, height) >= _SMALLEST and width * height < _LARGEST_SHARE * size[0] * size[1]
    )
    return is_on_screen and is_sized


def boxes_in_picture(picture: "pygame.Surface") -> list[Box]:
    """The outlines of what stands out from its background, such as a word or an icon."""
    import pygame

    width, height = picture.get_size()
    small = _scaled(picture, (width // _SHRINK + 1, height // _SHRINK + 1))
    edges = pygame.mask.from_threshold(pygame.transform.laplacian(small), (0, 0, 0), _EDGE)
    edges.invert()
    joined = edges.convolve(pygame.mask.Mask((2, 1), fill=True))  # the letters of a word
    found: Any = joined.get_bounding_rects()
    return [
        (x * _SHRINK, y * _SHRINK, across * _SHRINK, down * _SHRINK)
        for x, y, across, down in found
        if across > 2 and down > 1
    ]


def thumbnail(picture: "pygame.Surface") -> bytes:
    """As a bitmap file."""
    import pygame

    width, height = picture.get_size()
    size = _THUMBNAIL_WIDTH, max(1, _THUMBNAIL_WIDTH * height // max(1, width))
    pygame.image.save(_scaled(picture, size), file := io.BytesIO(), "thumbnail.bmp")
    return file.getvalue()


def _scaled(picture: "pygame.Surface", size: tuple[int, int]) -> "pygame.Surface":
    import pygame

    plain = pygame.Surface(picture.get_size(), depth=32)
    plain.blit(picture, (0, 0))
    return pygame.transform.smoothscale(plain, size)
