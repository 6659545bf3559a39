"""Tells the player where a report is: over the game while it runs, or in a window after it."""

import contextlib
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pygame

from ...engine.in_place import original, redirected

_BANNER_SECONDS, _WINDOW_SECONDS = 8.0, 15.0
_WINDOW_WIDTH, _MARGIN = 640, 14
_BACKGROUND, _INK, _PATH = (24, 26, 36), (240, 240, 245), (255, 214, 110)
_DISMISSALS = (pygame.QUIT, pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN)


def _rendered(text: str, path: Path, width: int, last: str = "") -> pygame.Surface:
    """Leaves `pygame.font` as it was, since the game may check whether it is initialised."""
    was_started = pygame.font.get_init()
    pygame.font.init()
    font = pygame.font.Font(None, 24 if width >= _WINDOW_WIDTH else 18)
    parts = (text, _INK), (str(path), _PATH), (last, _INK)
    room = width - 2 * _MARGIN
    lines = [
        font.render(line, True, ink) for part, ink in parts for line in _wrapped(part, font, room)
    ]
    step = font.get_linesize() + 4
    del font
    if not was_started:
        pygame.font.quit()
    surface = pygame.Surface((width, step * len(lines) + 2 * _MARGIN))
    surface.fill(_BACKGROUND)
    surface.blits([(line, (_MARGIN, _MARGIN + step * n)) for n, line in enumerate(lines)])
    return surface


def _wrapped(text: str, font: pygame.font.Font, width: int) -> list[str]:
    lines = []
    while text:
        end = next((n for n in range(len(text), 1, -1) if font.size(text[:n])[0] <= width), 1)
        if end < len(text):
            end = max(text.rfind(mark, 0, end) for mark in " /\\") + 1 or end
        lines.append(text[:end])
        text = text[end:]
    return lines


class Banner:
    """Drawn just before each flip and erased after it, so the game never reads its pixels."""

    def __init__(self) -> None:
        self._notice: tuple[str, Path] | None = None
        self._surface: pygame.Surface | None = None
        self._until = 0.0

    def install(self, stack: contextlib.ExitStack) -> None:
        display, self._update = pygame.display, original(pygame.display.update)
        for present in display.flip, display.update:
            stack.enter_context(redirected(present, partial(self._present, original(present))))

    def show(self, text: str, path: Path) -> None:
        self._notice, self._surface = (text, path), None

    def _present(self, real: Callable[..., None], *arguments: Any, **options: Any) -> None:
        with contextlib.ExitStack() as stack:
            if self._notice:
                try:
                    self._draw(self._notice, stack)
                except Exception:  # OpenGL, or no font. Standard error has the text
                    self._notice = None
            real(*arguments, **options)

    def _draw(self, notice: tuple[str, Path], stack: contextlib.ExitStack) -> None:
        screen = pygame.display.get_surface()
        assert screen
        if self._surface is None:
            self._surface = _rendered(*notice, screen.get_width())
            self._until = time.monotonic() + _BANNER_SECONDS
        area = self._surface.get_rect().clip(screen.get_rect())
        if time.monotonic() < self._until:
            stack.callback(screen.blit, screen.subsurface(area).copy(), area)
            screen.blit(self._surface, area)
        else:
            self._notice = None
        self._update(area)  # the game may present only a part of the picture


def show_window(text: str, path: Path) -> None:
    """The window closes by itself, so that an unattended game still exits."""
    pygame.display.quit()
    pygame.display.init()
    if pygame.display.get_driver() not in ("dummy", "offscreen"):
        notice = _rendered(text, path, _WINDOW_WIDTH, "Press any key to close this.")
        screen = pygame.display.set_mode(notice.get_size())
        pygame.display.set_caption("The game has crashed")
        started = time.monotonic()
        while (shown := time.monotonic() - started) < _WINDOW_SECONDS:
            screen.blit(notice, (0, 0))
            pygame.display.flip()
            # Ignore the first second, when the player may still be pressing keys.
            if pygame.event.wait(100).type in _DISMISSALS and shown > 1:
                break
    pygame.display.quit()
