"""Readers for pygame and pygame-ce."""

from typing import Any

import pygame
from pygame import sprite

from ..attributes import Named
from ..facets import Column, Items
from .reader import Reader, fields, hide, itself, opaque

# What drawing writes into groups and sprites, and the bookkeeping behind `sprites()`.
_GROUP = hide(
    "spritedict",
    "lostsprites",
    "_spritelist",
    "_spritelayers",
    "_GroupSingle__sprite",
    "_use_update",
    "_time_threshold",
    "_clip",
    "_bgd",
)
# A sprite's set of groups is in address order. The groups themselves say who is in them.
_SPRITE = hide("_Sprite__g") | {
    "_Sprite__image": ".image",  # pygame-ce keeps these two behind properties
    "_Sprite__rect": ".rect",
}


def _numbers(base: Any, names: str) -> Reader:
    """Sliced by the base class, since a subclass may have put code of the game's behind `x`."""
    get, whole = base.__getitem__, slice(None)
    return Reader((fields(names, lambda row: get(row, whole)),))


def _channels(colour: pygame.Color) -> bytes:
    return pygame.Color.__int__(colour).to_bytes(4, "big")


def _is_in_a_group(thing: sprite.Sprite) -> bool:
    return bool(vars(thing).get("_Sprite__g"))


def _group(base: Any, *more: Any) -> Reader:
    def sprites(group: Any) -> list[Any]:
        return [*base.sprites(group)] if "spritedict" in vars(group) else []

    return Reader((lambda scope: Items(scope, sprites, ".sprites()"), *more), relabel=_GROUP)


def _layers(group: Any) -> list[int]:
    return [*map(group._spritelayers.get, group._spritelist)]


def _sprite(*hidden: str) -> Reader:
    alive = (lambda scope: Column(scope, _is_in_a_group, ".alive()"),)
    return Reader(alive, relabel=_SPRITE | hide(*hidden))


def _mask_bits(mask: Any) -> bytes:
    """In words whose size differs between platforms."""
    return bytes(memoryview(mask)) if all(mask.get_size()) else b""


def _event(event: Any) -> dict[str, Any]:
    found = {".type": event.type}
    for name, value in event.dict.items():
        if name in ("pos", "rel", "buttons") and type(value) is tuple:
            found |= {f".{name}[{index}]": item for index, item in enumerate(value)}
        else:
            found[f".{name}"] = value
    return found


READERS: dict[type, Reader] = {
    pygame.Rect: _numbers(pygame.Rect, "x y width height"),
    pygame.Vector2: _numbers(pygame.Vector2, "x y"),
    pygame.Vector3: _numbers(pygame.Vector3, "x y z"),
    pygame.Color: Reader((fields("r g b a", _channels),)),
    pygame.Surface: opaque("pixels", attributes=True),
    pygame.mask.Mask: Reader((fields("get_size()", lambda m: [m.get_size()]), itself(_mask_bits))),
    pygame.event.EventType: Reader((lambda scope: Named(scope, _event, str),), attributes=False),
    sprite.Sprite: _sprite(),
    sprite.DirtySprite: _sprite("dirty"),
    sprite.AbstractGroup: _group(sprite.AbstractGroup),
    sprite.GroupSingle: _group(sprite.GroupSingle),
    sprite.OrderedUpdates: _group(sprite.OrderedUpdates),
    sprite.LayeredUpdates: _group(
        sprite.LayeredUpdates, lambda scope: Items(scope, _layers, ".<layers>")
    ),
}
if hasattr(pygame, "FRect"):
    READERS[pygame.FRect] = _numbers(pygame.FRect, "x y width height")
