"""Draws a shot: the game's picture, with the ghosts and the fields that differ over it."""

from collections.abc import Callable
from functools import lru_cache

import pygame
import zstandard
from pygame import Rect, Surface

from . import looks
from .canvas import FAINT, GHOST, INK, PANEL, PAPER, TRACK, WRONG, fitting, outline, panel, text
from .ghosts import Ghost, distance
from .shots import Camera, Point, Shot

#: Of a game that draws nothing.
DEFAULT_SIZE = (800, 500)

_CLOSE_UP = (190, 150)
_MARGIN = 8


def picture_area(shot: Shot, area: Rect) -> Rect:
    return Rect((0, 0), shot.size).fit(area) if shot.picture else area


@lru_cache(maxsize=1)
def _scaled(picture: bytes, size: tuple[int, int], to: tuple[int, int]) -> Surface:
    surface = pygame.image.frombuffer(zstandard.decompress(picture), size, "RGB")
    return surface if size == to else pygame.transform.smoothscale(surface, to)


def draw_picture(surface: Surface, area: Rect, shot: Shot) -> None:
    surface.fill(PAPER, area)
    if shot.picture:
        place = picture_area(shot, area)
        surface.blit(_scaled(shot.picture, shot.size, place.size), place)
    elif move := _placing(area, shot):
        surface.set_clip(area)
        outline(surface, looks.bodies(shot)[0], move, FAINT, 1)
        surface.set_clip(None)
    elif shot.frame >= 0:
        words = text("The game shows nothing on this frame.", FAINT)
        surface.blit(words, words.get_rect(center=area.center))


def _placing(area: Rect, shot: Shot) -> Callable[[Point], Point] | None:
    """From the world to an area that the shot fills."""
    camera, scale = shot.camera, area.width / (shot.size[0] or 1)
    if shot.picture:
        if not isinstance(camera, Camera):
            return None
        return Camera(*((x * scale, y * scale) for x, y in camera)).place
    bodies, scenery = looks.bodies(shot)
    # The walls keep the view still, if they enclose anything.
    inner = area.inflate(-4 * _MARGIN, -4 * _MARGIN)
    return fitting(scenery if scenery[1:] else bodies, inner) if bodies else None


def draw_differences(surface: Surface, area: Rect, shot: Shot, words: tuple[str, ...]) -> None:
    place, found = picture_area(shot, area), looks.ghosts_in(shot)
    if words:
        lines = [text(line, INK, 18) for line in words]
        corner = area.left + _MARGIN, area.bottom - _MARGIN
        panel(surface, [text("differs from the recording", WRONG, 18), *lines], bottomleft=corner)
    if found and (move := _placing(Rect((0, 0), place.size), shot)):
        layer = Surface(place.size, pygame.SRCALPHA)
        for ghost in found:
            outline(layer, ghost.recorded, move, GHOST, 2, fill=90)
            outline(layer, ghost.replayed, move, WRONG, 2)
        surface.blit(layer, place)
    if found:
        _draw_close_up(surface, area, found[0])


def _draw_close_up(surface: Surface, place: Rect, ghost: Ghost) -> None:
    """In the world's own terms, so it is right whatever the game's camera does."""
    layer = Surface(_CLOSE_UP, pygame.SRCALPHA)
    frame = layer.get_rect()
    move = fitting(ghost.recorded + ghost.replayed, frame.inflate(-28, -66))
    outline(layer, ghost.recorded, move, GHOST, 2, fill=90)
    outline(layer, ghost.replayed, move, WRONG, 2)
    apart = f"{distance(ghost):.3g} apart" if ghost.replayed else "not in the replay"
    layer.blit(text(f"{ghost.name[-20:]}, {apart}", INK, 16), (8, 8))
    recorded = layer.blit(text("recorded", GHOST, 16), (8, frame.height - 19))
    layer.blit(text("replayed", WRONG, 16), (recorded.right + 10, recorded.top))
    frame.topright = place.right - _MARGIN, place.top + _MARGIN
    pygame.draw.rect(surface, PANEL, frame, border_radius=5)
    pygame.draw.rect(surface, TRACK, frame, 1, border_radius=5)
    surface.blit(layer, frame)
