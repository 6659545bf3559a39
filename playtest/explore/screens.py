"""The distinct screens that a search has seen."""

import io
from typing import NamedTuple

from PIL import Image, ImageChops, ImageStat

_MOST_SCREENS = 48
_COMPARED_SIZE = 24, 18  # pixels
_LEAST_DIFFERENCE = 5.0  # of 255, as a root mean square at that size


class Screen(NamedTuple):
    jpeg: bytes
    frame: int
    #: Of the search, when it was found.
    seconds: float


class Screens:
    """When it is full, it keeps those that differ most."""

    def __init__(self) -> None:
        self._least = _LEAST_DIFFERENCE
        self._kept: list[tuple[Image.Image, Screen]] = []

    def add(self, bitmap: bytes, frame: int, seconds: float) -> bool:
        """Returns whether it is unlike the others."""
        picture = Image.open(io.BytesIO(bitmap)).convert("RGB")
        small = picture.resize(_COMPARED_SIZE, Image.Resampling.BOX)
        if is_new := self._is_new(small):
            picture.save(file := io.BytesIO(), "JPEG", quality=80)
            self._kept.append((small, Screen(file.getvalue(), frame, seconds)))
        while len(self._kept) > _MOST_SCREENS:
            self._least, before, self._kept = self._least * 1.2, self._kept, []
            self._kept.extend(each for each in before if self._is_new(each[0]))
        return is_new

    def _is_new(self, small: Image.Image) -> bool:
        differences = (ImageChops.difference(small, other) for other, _ in self._kept)
        return all(max(ImageStat.Stat(each).rms) > self._least for each in differences)

    def distinct(self) -> tuple[Screen, ...]:
        return tuple(screen for _, screen in self._kept)
