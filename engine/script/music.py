"""Makes `pygame.mixer.music` follow game time."""

import io
import math
import os
from collections.abc import Callable
from functools import cache
from typing import Any

import pygame

from ..stand_ins.clocks import MS, SECOND
from ..stand_ins.in_place import original
from ..stand_ins.patches import Patches
from .audio import Track, lasts
from .clock import GameClock


class Music:
    def __init__(self, patches: Patches, clock: GameClock, post: Callable[[Any], Any]) -> None:
        self._track = track = Track(clock, post)
        self._decode = pygame.mixer.Sound
        self._seconds: Callable[[], float] = float
        self._known: dict[str, Callable[[], float]] = {}
        music, real_stop = pygame.mixer.music, original(pygame.mixer.music.stop)

        def also(name: str, effect: Callable[..., Any]) -> Callable[..., None]:
            real = original(getattr(music, name))

            def both(*arguments: Any, **options: Any) -> None:
                if name == "fadeout":  # the real one blocks for as long as it fades
                    real_stop()
                else:
                    real(*arguments, **options)
                effect(*arguments, **options)

            return both

        effects: dict[str, Callable[..., Any]] = {
            "load": self._load,
            "play": self._play,
            "queue": self._queue,
            "stop": track.stop,
            "unload": track.stop,
            "pause": track.pause,
            "unpause": track.unpause,
            "fadeout": track.fade_out,
        }
        patches.set(
            music,
            **{name: also(name, effect) for name, effect in effects.items()},
            get_busy=lambda: track.is_busy() and not track.is_paused,
            get_pos=lambda: track.elapsed() // MS if track.is_busy() else -1,
            set_endevent=lambda event_type=0: setattr(track, "end_event", event_type),
            get_endevent=lambda: track.end_event,
        )
        clock.watchers.append(lambda: track.settle() if track.end_event else None)

    def _measure(self, source: Any) -> Callable[[], float]:
        if isinstance(source, io.BytesIO):
            return self._lazily(io.BytesIO(source.getvalue()))
        path = getattr(source, "name", None) if hasattr(source, "read") else source
        if not isinstance(path, str | os.PathLike):
            return lambda: math.inf
        path = os.path.abspath(path)
        return self._known.setdefault(path, self._lazily(path))

    def _lazily(self, source: Any) -> Callable[[], float]:
        @cache
        def seconds() -> float:
            try:
                return float(self._decode(source).get_length())
            except (pygame.error, OSError):  # MIDI, say, which is then taken never to end
                return math.inf

        return seconds

    def _load(self, filename: Any, namehint: str = "") -> None:
        self._track.playing, self._seconds = None, self._measure(filename)

    def _play(self, loops: int = 0, start: float = 0.0, fade_ms: int = 0) -> None:
        self._track.play(True, _length(self._seconds, loops, start))

    def _queue(self, filename: Any, namehint: str = "", loops: int = 0) -> None:
        self._track.queued = True, _length(self._measure(filename), loops, 0)


def _length(seconds: Callable[[], float], loops: int, start: float) -> Callable[[], float]:
    return lambda: (
        math.inf if loops < 0 or seconds() == math.inf else lasts(seconds(), loops) - start * SECOND
    )
