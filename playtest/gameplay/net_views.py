"""A net as DOT and as a picture: a column for each actor, and time running down."""

import io
import json
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...engine.wording import printable
from ..bots.report import NetStatus
from .net import PLAYER_ACTOR, Net, Transition

_MAX_DRAWN = 150  # transitions
_WIDTH, _ROW, _BOX, _EDGE, _PLACE = 270, 74, (230, 30), 30, 8
_GOOD, _BAD, _WAITING, _LINE = (34, 139, 80), (200, 40, 60), (120, 128, 146), (90, 98, 118)


class _Arc(NamedTuple):
    """A link between two transitions, with a place on it. None is the net's start or end."""

    source: int | None
    target: int | None
    has_token: bool


def _arcs(net: Net, standing: NetStatus) -> Iterator[_Arc]:
    done, needed = {*standing.achieved}, {n for each in net.transitions for n in each.needs}
    for each in net.transitions:
        for source in each.needs or (None,):
            is_given = source is None or source in done
            yield _Arc(source, each.number, is_given and each.number not in done)
        if each.number not in needed:
            yield _Arc(each.number, None, each.number in done)


def _actor(net: Net, each: Transition) -> str:
    return net.player or "the player" if each.actor == PLAYER_ACTOR else each.actor


def _label(each: Transition) -> str:
    return printable(f"{each.goal}" + ("" if each.seconds is None else f", {each.seconds:.1f} s"))


def _colour(each: Transition, standing: NetStatus) -> tuple[int, int, int]:
    is_done = each.number in standing.achieved
    return _BAD if each.number == standing.stuck else _GOOD if is_done else _WAITING


def dot(net: Net, standing: NetStatus) -> str:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    lines = ["digraph net {", '  node [fontname="sans-serif"];']
    for each in net.transitions:
        label = _label(each) + f"\nSTUCK: {standing.cause}" * (each.number == standing.stuck)
        colour = "#{:02x}{:02x}{:02x}".format(*_colour(each, standing))
        look = f'shape=box, style=filled, fillcolor="{colour}", fontcolor=white'
        group = quoted(printable(_actor(net, each)))
        lines.append(f"  t{each.number} [label={quoted(label)}, {look}, group={group}];")
    for number, (source, target, has_token) in enumerate(_arcs(net, standing)):
        first = net.transitions[target] if source is None and target is not None else None
        name = f", xlabel={quoted(printable(_actor(net, first)))}" if first else ""
        lines.append(f'  p{number} [shape=circle, width=0.3, label="{"●" * has_token}"{name}];')
        lines += [f"  t{source} -> p{number};"] * (source is not None)
        lines += [f"  p{number} -> t{target};"] * (target is not None)
    return "\n".join([*lines, "}", ""])


def picture(net: Net, standing: NetStatus) -> bytes:
    """Draws the net as a PNG. A long one is cropped around the transition that failed."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    import pygame

    from ...playback.viewer.canvas import INK, PAPER, text

    first = max(0, (standing.stuck or 0) - _MAX_DRAWN // 2)
    shown = net.transitions[first : first + _MAX_DRAWN]
    actors = [*dict.fromkeys(_actor(net, each) for each in shown)]
    at = {
        each.number: pygame.Vector2(
            _EDGE + (actors.index(_actor(net, each)) + 0.5) * _WIDTH, _EDGE + (row + 1) * _ROW
        )
        for row, each in enumerate(shown)
    }
    page = pygame.Surface((2 * _EDGE + len(actors) * _WIDTH, _EDGE + (len(shown) + 1) * _ROW))
    page.fill(PAPER)
    for column, actor in enumerate(actors):
        label = text(actor, INK, 24)
        page.blit(label, label.get_rect(center=(_EDGE + (column + 0.5) * _WIDTH, _EDGE)))
    half, places = pygame.Vector2(0, _BOX[1] / 2), []
    for source, target, has_token in _arcs(net, standing):
        if {source, target} - {None} <= at.keys():
            top = at[source] + half if source is not None else at[target or 0] - (0, _ROW / 2)
            end = at[target] - half if target is not None else top + 1.5 * half
            is_past = top.x == end.x and end.y - top.y > _ROW and _crosses(top, end, at.values())
            aside = pygame.Vector2(_BOX[0] / 2 + 12, 0) * is_past
            bends = [top + aside + (0, 12), end + aside - (0, 12)] if is_past else []
            pygame.draw.aalines(page, _LINE, False, [top, *bends, end])
            place = top if source is None else end if target is None else (top + end) / 2 + aside
            places.append((place, has_token))
    for place, has_token in places:
        pygame.draw.circle(page, PAPER, place, _PLACE)
        pygame.draw.circle(page, INK, place, _PLACE, 1)
        pygame.draw.circle(page, INK, place, 4 * has_token)
    for each in shown:
        label = text(_label(each), INK, 19)
        if label.get_width() > _BOX[0] - 8:
            label = pygame.transform.smoothscale(label, (_BOX[0] - 8, label.get_height()))
        box = pygame.Rect((0, 0), _BOX).move(at[each.number] - pygame.Vector2(_BOX) / 2)
        pygame.draw.rect(page, _colour(each, standing), box, 0, 4)
        page.blit(label, label.get_rect(center=box.center))
        if each.number == standing.stuck:
            page.blit(text(str(standing.cause), (255, 96, 110), 19), (box.left, box.bottom + 3))
    pygame.image.save(page, data := io.BytesIO(), "net.png")
    return data.getvalue()


def _crosses(top: Any, end: Any, boxes: Iterable[Any]) -> bool:
    return any(box.x == top.x and top.y < box.y < end.y for box in boxes)
