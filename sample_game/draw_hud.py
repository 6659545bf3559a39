"""Health, score, clones, the level's name, the keys, and the banner at the end of a life."""

from functools import cache, lru_cache

from pygame import Surface

from .combat import BOMB, SLAM, SLASH
from .draw_canvas import GOLD, INK, RED, WHITE, Canvas, mix, text
from .draw_clones import clone_icon
from .draw_objects import pickup_sprite
from .game import Platformer
from .player import FULL_HEALTH

DIM = (190, 182, 214)


def draw_hud(surface: Surface, game: Platformer) -> None:
    player, (width, height) = game.player, surface.get_size()
    surface.blit(_panel(256, 40), (14, 12))
    for heart in range(FULL_HEALTH):
        surface.blit(
            pickup_sprite("heart" if heart < player.health else "lost"), (24 + 26 * heart, 18)
        )
    surface.blit(pickup_sprite("coin"), (166, 18))
    surface.blit(text(f"{player.score:05}", 30, GOLD), (196, 23))
    clones_left = game.most_clones - len(game.clones)
    if game.most_clones:
        surface.blit(_panel(32 * game.most_clones + 20, 40), (278, 12))
        for clone in range(game.most_clones):
            surface.blit(clone_icon(clone < clones_left), (285 + 32 * clone, 13))

    seconds = int((game.time if game.ended_at is None else game.ended_at) - game.started_at)
    name = game.level.removeprefix("map:")[-24:].upper()
    best = f"   best {game.best_score}" if game.best_score else ""
    title = text(f"{name}   {seconds // 60}:{seconds % 60:02}{best}", 24)
    panel = _panel(title.get_width() + 32, 40)
    place = panel.get_rect(topright=(width - 14, 12))
    surface.blit(panel, place)
    surface.blit(title, title.get_rect(center=place.center))

    keys = (
        ("ARROWS", "run", True),
        ("SPACE", "jump, twice", True),
        ("Z", "slash", game.time - player.slashed_at >= SLASH.cooldown),
        ("X", "bomb", game.time - player.threw_at >= BOMB.cooldown),
        ("C", "slam", game.time - player.slammed_at >= SLAM.cooldown),
    )
    hints = [_hint(*key) for key in keys]
    if game.most_clones:
        hints.append(_hint("V", "clone", clones_left > 0))
    x = (width - sum(hint.get_width() + 6 for hint in hints)) // 2
    for hint in hints:
        surface.blit(hint, (x, height - 38))
        x += hint.get_width() + 6

    if game.ended_at is not None:
        words, colour = ("LEVEL CLEAR", GOLD) if player.health else ("TRY AGAIN", RED)
        for sprite in (_panel(400, 96), text(words, 68, colour)):
            surface.blit(sprite, sprite.get_rect(center=(width // 2, height // 3)))


@lru_cache(maxsize=32)
def _panel(width: int, height: int) -> Surface:
    canvas = Canvas(width, height, zoom=2)
    canvas.box((*INK, 190), -width / 2, -height / 2, width, height, 12)
    return canvas.finish()


@cache
def _hint(key: str, action: str, ready: bool) -> Surface:
    cap, label = text(key, 18, INK), text(action, 20, WHITE if ready else DIM)
    cap_width = cap.get_width() + 12
    width = cap_width + label.get_width() + 26
    canvas = Canvas(width, 30)
    canvas.box((*INK, 210), -width / 2, -15, width, 30, 9)
    canvas.box(WHITE if ready else mix(DIM, INK, 0.5), 7 - width / 2, -9, cap_width, 18, 4)
    hint = canvas.finish()
    hint.blit(cap, cap.get_rect(midleft=(13, 16)))
    hint.blit(label, label.get_rect(midleft=(cap_width + 15, 15)))
    return hint
