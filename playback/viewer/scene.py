"""Draws one frame: the game's picture, and over it the ghosts and the fields that differ."""

from collections.abc import Callable
from functools import lru_cache

import pygame
import zstandard
from pygame import Rect, Surface

from ...statediff import Comparison, Difference, Snapshot, diff
from ...statediff.errors import SnapshotError
from .canvas import FAINT, GHOST, INK, PANEL, PAPER, TRACK, WRONG, fitting, outline, panel, text
from .ghosts import Ghost, Outlines, distance, find_ghosts, is_static, outlines
from .shots import Camera, Point, Screenshot

#: The picture's size for a game that draws nothing.
DEFAULT_SIZE = (800, 500)

_CLOSE_UP = (190, 150)
_MARGIN, _FIELD_HEIGHT = 8, 18
_FIELDS_SHOWN, _LONGEST_VALUE = 2, 22
_CACHED = 64  # shots, since decoding a snapshot is slow


def picture_area(shot: Screenshot, area: Rect) -> Rect:
    return Rect((0, 0), shot.size).fit(area) if shot.picture else area


@lru_cache(maxsize=1)
def _scaled(picture: bytes, size: tuple[int, int], to: tuple[int, int]) -> Surface:
    surface = pygame.image.frombuffer(zstandard.decompress(picture), size, "RGB")
    return surface if size == to else pygame.transform.smoothscale(surface, to)


def draw_picture(surface: Surface, area: Rect, shot: Screenshot) -> None:
    surface.fill(PAPER, area)
    if shot.picture:
        place = picture_area(shot, area)
        surface.blit(_scaled(shot.picture, shot.size, place.size), place)
    elif move := _world_to_area(area, shot):
        surface.set_clip(area)
        outline(surface, _bodies(shot)[0], move, FAINT, 1)
        surface.set_clip(None)
    elif shot.frame >= 0:
        words = text("The game shows nothing on this frame.", FAINT)
        surface.blit(words, words.get_rect(center=area.center))


def draw_fields(surface: Surface, area: Rect, shot: Screenshot) -> None:
    """A value covers the end of its name, if there is no room for both."""
    surface.fill(PANEL, area)
    surface.set_clip(area)
    rows, room = [*shot.fields], max(1, (area.height - _MARGIN) // _FIELD_HEIGHT)
    if len(rows) > room:
        rows[room - 1 :] = [("and more", "")]
    for number, (name, value) in enumerate(rows):
        top = area.top + _MARGIN + number * _FIELD_HEIGHT
        surface.blit(text(name, FAINT, 18), (area.left + _MARGIN, top))
        words = text(value[:_LONGEST_VALUE] + "..." * (len(value) > _LONGEST_VALUE), INK, 18)
        place = words.get_rect(topright=(area.right - _MARGIN, top))
        surface.fill(PANEL, place.inflate(2 * _MARGIN, 2))
        surface.blit(words, place)
    surface.set_clip(None)


def _world_to_area(area: Rect, shot: Screenshot) -> Callable[[Point], Point] | None:
    """Returns the mapping from world coordinates to `area`, which the shot fills."""
    camera, scale = shot.camera, area.width / (shot.size[0] or 1)
    if shot.picture:
        if not isinstance(camera, Camera):
            return None
        return Camera(*((x * scale, y * scale) for x, y in camera)).place
    bodies, walls = _bodies(shot)
    # Fitting the static bodies keeps the view steady, if there are at least two.
    inner = area.inflate(-4 * _MARGIN, -4 * _MARGIN)
    return fitting(walls if walls[1:] else bodies, inner) if bodies else None


def draw_differences(
    surface: Surface, area: Rect, shot: Screenshot, words: tuple[str, ...]
) -> None:
    place, found = picture_area(shot, area), _ghosts(shot)
    if words:
        lines = [text(line, INK, 18) for line in words]
        corner = area.left + _MARGIN, area.bottom - _MARGIN
        panel(surface, [text("differs from the recording", WRONG, 18), *lines], bottomleft=corner)
    if found and (move := _world_to_area(Rect((0, 0), place.size), shot)):
        layer = Surface(place.size, pygame.SRCALPHA)
        for ghost in found:
            _draw_ghost(layer, ghost, move)
        surface.blit(layer, place)
    if found:
        _draw_close_up(surface, area, found[0])


def _draw_ghost(layer: Surface, ghost: Ghost, move: Callable[[Point], Point]) -> None:
    outline(layer, ghost.recorded, move, GHOST, fill=90)
    outline(layer, ghost.replayed, move, WRONG)


def _draw_close_up(surface: Surface, place: Rect, ghost: Ghost) -> None:
    """Uses world coordinates, so it is right whatever the game's camera does."""
    layer = Surface(_CLOSE_UP, pygame.SRCALPHA)
    frame = layer.get_rect()
    _draw_ghost(layer, ghost, fitting(ghost.recorded + ghost.replayed, frame.inflate(-28, -66)))
    apart = f"{distance(ghost):.3g} apart" if ghost.replayed else "not in the replay"
    layer.blit(text(f"{ghost.name[-20:]}, {apart}", INK, 16), (8, 8))
    recorded = layer.blit(text("recorded", GHOST, 16), (8, frame.height - 19))
    layer.blit(text("replayed", WRONG, 16), (recorded.right + 10, recorded.top))
    frame.topright = place.right - _MARGIN, place.top + _MARGIN
    pygame.draw.rect(surface, PANEL, frame, border_radius=5)
    pygame.draw.rect(surface, TRACK, frame, 1, border_radius=5)
    surface.blit(layer, frame)


def _snapshot(packed: bytes) -> Snapshot:
    return Snapshot.of(zstandard.decompress(packed))


@lru_cache(_CACHED)
def _bodies(shot: Screenshot) -> tuple[Outlines, Outlines]:
    """Returns the outlines of all bodies, and of the static ones."""
    found = outlines(_snapshot(shot.state), shot.ignored).items() if shot.state else ()
    fixed = tuple(line for node, lines in found if is_static(node) for line in lines)
    return tuple(line for _, lines in found for line in lines), fixed


@lru_cache(_CACHED)
def _ghosts(shot: Screenshot) -> tuple[Ghost, ...]:
    try:
        sides = [_snapshot(side) for side in (shot.recorded, shot.state) if shot.recorded]
        return find_ghosts(*(outlines(x, shot.ignored) for x in sides)) if sides else ()
    except SnapshotError:
        return ()


@lru_cache(_CACHED)
def describe_differences(shot: Screenshot) -> tuple[str, ...]:
    """Returns a line of text for each of the first few fields that differ."""
    found = shot.comparison
    if found is None and shot.recorded:
        sides = _snapshot(shot.recorded), _snapshot(shot.state)
        try:
            found = diff(*sides, ignore=shot.ignored, limit=_FIELDS_SHOWN)
        except SnapshotError as error:
            return (f"the recording is damaged here: {error}",)
    failure = [shot.camera] if isinstance(shot.camera, str) and shot.camera else []
    return (*_describe(found), *failure) if found else ()


def _describe(found: Comparison) -> tuple[str, ...]:
    lines = [*map(_line, found.differences[:_FIELDS_SHOWN])]
    if not found.is_complete:
        suspects = found.suspects[: _FIELDS_SHOWN - len(lines)]
        lines += (f"{each.field} may differ" for each in suspects)
        return *lines, "more differs than a slim recording can name"
    more = found.count - len(lines)
    return *lines, *[f"and {more} more"] * (more > 0)


def _line(found: Difference) -> str:
    """Two floats are shown with the fewest digits that tell them apart."""
    sides = found.recorded, found.replayed
    rounded = ([f"{side:.{n}g}" for side in sides] for n in range(5, 18) if found.ulps)
    recorded, now = next((pair for pair in rounded if pair[0] != pair[1]), map(_short, sides))
    return f"{found.field}: {recorded} recorded, {now} now"


def _short(value: object) -> str:
    is_huge = isinstance(value, int) and value.bit_length() > 256
    text = "<a large number>" if is_huge else repr(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."
