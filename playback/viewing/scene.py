"""Draws a shot: the game's picture, with the ghosts and the fields that differ over it."""

from collections.abc import Callable
from functools import lru_cache

import pygame
import zstandard
from pygame import Rect, Surface

from .canvas import FAINT, GHOST, INK, PANEL, PAPER, TRACK, WRONG, fitting, outline, panel, text
from .ghosts import distance
from .shots import Ghost, Point, Shot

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
    elif shot.bodies:
        surface.set_clip(area)
        outline(surface, shot.bodies, _world_to(area, shot), FAINT, 1)
        surface.set_clip(None)
    else:
        words = text("The game shows nothing on this frame.", FAINT)
        surface.blit(words, words.get_rect(center=area.center))


def _world_to(area: Rect, shot: Shot) -> Callable[[Point], Point]:
    """The walls keep the view still, if they enclose anything."""
    walls = shot.scenery if shot.scenery[1:] else shot.bodies
    return fitting(walls, area.inflate(-4 * _MARGIN, -4 * _MARGIN))


def draw_differences(surface: Surface, area: Rect, shot: Shot) -> None:
    place = picture_area(shot, area)
    if shot.ghosts and (shot.picture or shot.bodies):
        _draw_ghosts(surface, place, shot)
    if shot.differences:
        lines = [text(line, INK, 18) for line in shot.differences]
        corner = place.left + _MARGIN, place.bottom - _MARGIN
        panel(surface, [text("differs from the recording", WRONG, 18), *lines], bottomleft=corner)
    if shot.ghosts:
        _draw_close_up(surface, place, shot.ghosts[0])


def _draw_ghosts(surface: Surface, place: Rect, shot: Shot) -> None:
    layer, scale = Surface(place.size, pygame.SRCALPHA), place.width / (shot.size[0] or 1)

    def in_picture(point: Point) -> Point:
        return point[0] * scale, point[1] * scale

    move = in_picture if shot.picture else _world_to(layer.get_rect(), shot)
    for ghost in shot.ghosts_on_screen if shot.picture else shot.ghosts:
        outline(layer, ghost.recorded, move, GHOST, 2, fill=90)
        outline(layer, ghost.replayed, move, WRONG, 1)
    surface.blit(layer, place)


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
