"""Finds what a player might click: the rectangles in the state, and the shapes in the picture."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, Any, cast

from .reading import SIDES, Reader, Route

if TYPE_CHECKING:
    import pygame

#: x, y, width and height on the screen.
Box = tuple[int, int, int, int]

#: Boxes, each with its weight.
Targets = dict[Box, float]

_BUDGET = 8000  # things to read
_SMALLEST = 4  # pixels
_LARGEST_SHARE = 0.25  # of the screen
_HIDDEN_IF_FALSE = ("visible", "_visible", "is_visible")
_WIDGET = re.compile("button|btn|widget|menu|option|choice|card|slot", re.IGNORECASE)
#: How much likelier a box is if a name on its route is a widget's, and if the picture shows it.
_NAMED, _SHOWN = 3, 15
_STATE_SHARE = 0.65  # of the clicks. The others aim at the picture.
_SHRINK = 4  # the picture's shapes are found at this fraction of its size
_EDGE = (32, 32, 32, 255)  # the least contrast
_THUMBNAIL_WIDTH = 320


def find_targets(
    reader: Reader, state: object, size: tuple[int, int], picture: "pygame.Surface | None"
) -> Targets:
    outlines = None if picture is None else _Outlines(picture)
    in_state: Targets = {}
    # A state also holds the screens that are not shown, most often by a longer route.
    for rank, (route, boxes) in enumerate(_boxes_in_state(reader, state, size)):
        weight = (_NAMED if _WIDGET.search(str(route)) else 1) / (len(boxes) * (rank + 3)) ** 0.5
        for box in boxes:
            in_state[box] = weight * (_SHOWN if outlines and outlines.shows(box) else 1)
    shapes = outlines.boxes if outlines else ()
    in_picture = {box: (box[2] * box[3]) ** 0.25 for box in shapes if _is_target(box, size)}
    found: Targets = {}
    for targets, share in (in_picture, 1 - _STATE_SHARE), (in_state, _STATE_SHARE):
        total = sum(targets.values())
        found |= {box: share * weight / total for box, weight in targets.items()}
    return found


def _boxes_in_state(
    reader: Reader, state: object, size: tuple[int, int]
) -> Iterator[tuple[Route, list[Box]]]:
    """Groups them by field, so that a hundred tiles are not a hundred times as likely as one."""
    groups, scales = list[tuple[Route, list[Box]]](), {1.0}
    for route, things in reader.walk(state, _BUDGET):
        if read := reader.type_reader(things[0]).attributes:
            boxes = (_box(read(x)) for x in things if type(x) is type(things[0]))
            if found := [*filter(None, boxes)]:
                groups.append((route, found))
            things[:] = (thing for thing in things if not _is_hidden(reader, thing))
        elif type(things[0]).__name__ == "Surface" and len(scales) == 1:
            scales.add(_scale_to(size, things[0]))
    seen = set[Box]()
    for (route, group), scale in product(groups, scales):
        scaled = (_whole(scale * side for side in box) for box in group)
        if targets := [box for box in scaled if box not in seen and _is_target(box, size)]:
            seen.update(targets)
            yield route, targets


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


class _Outlines:
    """The edges in a picture."""

    def __init__(self, picture: "pygame.Surface") -> None:
        import pygame

        width, height = picture.get_size()
        small = _scaled(picture, (width // _SHRINK + 1, height // _SHRINK + 1))
        edges = pygame.mask.from_threshold(pygame.transform.laplacian(small), (0, 0, 0), _EDGE)
        edges.invert()
        self._block = cache(lambda *size: pygame.mask.Mask(size, fill=True))
        self._edges = edges.convolve(self._block(2, 1))  # which joins the letters of a word
        self._rects = cast("list[Any]", self._edges.get_bounding_rects())
        #: Around each thing that stands out from its background, such as a word or an icon.
        self.boxes = [_whole(side * _SHRINK for side in rect) for rect in self._rects]

    def shows(self, box: Box) -> bool:
        """Whether three of its sides are edges, or it holds one shape of about its own size."""
        x, y, width, height = (side // _SHRINK for side in box)
        across, down = self._block(width + 1, 2), self._block(2, height + 1)
        sides = [(across, (x, y - 1)), (across, (x, y + height))]
        sides += (down, (x - 1, y)), (down, (x + width, y))
        if sum(2 * self._edges.overlap_area(side, at) >= side.count() for side, at in sides) >= 3:
            return True
        within = (rect for rect in self._rects if x - 3 <= rect.x and rect.right <= x + width + 3)
        within = (rect for rect in within if y - 3 <= rect.y and rect.bottom <= y + height + 3)
        return any(4 * rect.width * rect.height > width * height for rect in within)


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
