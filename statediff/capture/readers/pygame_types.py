"""Readers for pygame and pygame-ce."""

import struct
from array import array
from collections.abc import Callable, Iterator
from typing import Any

import pygame
from pygame import sprite

from ...insides import peek, peek_word
from ..parts import (
    Attribute,
    Bytes,
    Copy,
    Items,
    Memory,
    Named,
    Number,
    Numbers,
    Opaque,
    Part,
    Watch,
)
from .reader import Reader, attribute, contents_of, fields, hide, opaque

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
_MASK_HEAD = struct.Struct("ii")  # the width and the height, which the bits follow


def _numbers(
    base: Any, names: str, code: str, values: Callable[[Any], Any] | None = None
) -> Reader:
    """Sliced by the base class, since a subclass may have put code of the game's behind `x`."""
    size, labels = struct.calcsize(code), [f".{name}" for name in names.split()]
    sample, start, handle = base(*range(11, 11 + len(labels))), object.__basicsize__, None
    # pygame's vectors have a pointer to their numbers, and then their count. pygame-ce's hold them.
    if code == "d" and peek_word(id(sample) + start + struct.calcsize("P")) == len(labels):
        start, handle = 0, ("", start)
    numbers = [
        Number(label, code, source=(start + n * size, Copy.BYTES, size))
        for n, label in enumerate(labels)
    ]
    values = values or (lambda thing: base.__getitem__(thing, slice(None)))
    return Reader((Numbers(numbers, values, lambda: [sample], handle),))


def _held(thing: object, name: str) -> Any:
    try:
        return attribute(thing, name)
    except AttributeError:  # the base class's `__init__` has yet to be called
        return None


def _group(base: Any, watch: Watch, *more: Part) -> Reader:
    def sprites(group: Any) -> Any:
        return () if _held(group, "spritedict") is None else base.sprites(group)

    return Reader((Items(sprites, ".sprites()", watch), *more), relabel=_GROUP)


def _layers(group: Any) -> list[int]:
    return [*map(group._spritelayers.get, group._spritelist)]


def _sprite(*hidden: str) -> Reader:
    alive = fields("alive()", lambda x: [bool(_held(x, "_Sprite__g"))], contents_of("_Sprite__g"))
    return Reader((alive,), relabel=_SPRITE | hide(*hidden))


def _mask_size(mask: Any) -> tuple[int, int]:
    if not peek_word(id(mask) + object.__basicsize__):
        raise ValueError("its __init__ has not run, and pygame would crash")
    return pygame.mask.Mask.get_size(mask)


def _mask_memory(mask: Any) -> bytes:
    """Columns of words, one word for each row. A word has 64 bits or, on Windows, 32."""
    return bytes(memoryview(mask)) if all(_mask_size(mask)) else b""


def _mask_bits(mask: Any) -> bytes:
    """With words of 64 bits on every system."""
    memory, (width, height) = _mask_memory(mask), _mask_size(mask)
    if not memory or struct.calcsize("L") == 8:
        return memory
    narrow, wide = array("I", memory), array("I", bytes(-(-width // 64) * height * 8))
    for column in range(len(narrow) // height):
        start = column // 2 * 2 * height
        wide[start + column % 2 : start + 2 * height : 2] = narrow[
            column * height : (column + 1) * height
        ]
    return wide.tobytes()


def _mask_sources(mask: Any) -> Iterator[Any]:
    address = peek_word(id(mask) + object.__basicsize__)
    yield from (
        mask,
        Memory(address, 0, _MASK_HEAD.size),
        Memory(address, _MASK_HEAD.size, len(_mask_memory(mask))),
    )


def _mask() -> Reader:
    sample = pygame.mask.Mask((70, 3), fill=True)
    memory = _MASK_HEAD.pack(70, 3) + _mask_memory(sample)
    is_known = (
        pygame.version.vernum[0] == 2
        and peek(peek_word(id(sample) + object.__basicsize__), len(memory)) == memory
    )
    watch = _mask_sources if is_known else None
    size = fields("get_size()", lambda x: [_mask_size(x)], watch)
    return Reader((size, Bytes(_mask_bits, watch)))


def _event(event: Any) -> dict[str, Any]:
    found = {".type": event.type}
    for name, value in event.dict.items():
        if name in ("pos", "rel", "buttons") and type(value) is tuple:
            found |= {f".{name}[{index}]": item for index, item in enumerate(value)}
        else:
            found[f".{name}"] = value
    return found


READERS: dict[type, Reader] = {
    pygame.Rect: _numbers(pygame.Rect, "x y width height", "i"),
    pygame.Vector2: _numbers(pygame.Vector2, "x y", "d"),
    pygame.Vector3: _numbers(pygame.Vector3, "x y z", "d"),
    pygame.Color: _numbers(
        pygame.Color, "r g b a", "B", lambda colour: pygame.Color.__int__(colour).to_bytes(4)
    ),
    pygame.Surface: opaque("pixels"),
    pygame.mask.Mask: _mask(),
    pygame.event.EventType: Reader((Named(_event),), "none"),
    sprite.Sprite: _sprite(),
    sprite.DirtySprite: _sprite("dirty"),
    sprite.AbstractGroup: _group(sprite.AbstractGroup, contents_of("spritedict")),
    sprite.GroupSingle: _group(sprite.GroupSingle, lambda _: [Attribute("_GroupSingle__sprite")]),
    sprite.OrderedUpdates: _group(sprite.OrderedUpdates, contents_of("spritedict", "_spritelist")),
    sprite.LayeredUpdates: _group(
        sprite.LayeredUpdates,
        contents_of("_spritelist"),
        Items(_layers, ".<layers>", contents_of("_spritelist", "_spritelayers")),
    ),
}
if hasattr(pygame, "FRect"):
    READERS[pygame.FRect] = _numbers(pygame.FRect, "x y width height", "f")
if pygame.mixer:  # its buffer is resampled for the sound card
    READERS[pygame.mixer.SoundType] = Reader((Opaque(),))
