"""Makes `pygame.mixer.music` follow game time."""

import contextlib
import io
import math
import operator
import os
from collections.abc import Callable
from typing import Any

import pygame
import xxhash

from ...in_place import original
from ...patches import Patches
from ...tool_work import ToolWork
from ..clocks import MS, SECOND
from ..game_clock import GameClock
from .audio import Track, play_time
from .event_queue import Post

#: Returns a track's length in seconds. That decodes it, so call it only when needed.
Seconds = Callable[[], float]
_Read = Callable[[str], bytes]

#: Each of these functions is replaced by the method `Music._NAME`.
_LEGACY_NAMES = ("load", "queue", "unload", "play", "stop", "pause", "unpause", "fadeout")
_NAMES = (*_LEGACY_NAMES, "rewind", "set_pos")


class Music:
    """Forwards calls to the real music too. `is_heard` says whether that plays in real time."""

    def __init__(
        self, patches: Patches, clock: GameClock, post: Post, read: _Read, is_heard: bool
    ) -> None:
        self._read = read
        self._track = track = Track(clock, post)
        self._clock, self._is_heard, self._is_legacy = clock, is_heard, patches.is_legacy
        self._decode, music = pygame.mixer.Sound, pygame.mixer.music
        self._real = {name: original(getattr(music, name)) for name in _NAMES}
        self._seconds: Seconds = float
        self._lengths: dict[int, float] = {}
        for name in _LEGACY_NAMES if self._is_legacy else _NAMES:
            shim = getattr(self, f"_{name}")
            patches.set_checked(music, None, **{name: _function(shim) if self._is_legacy else shim})
        patches.set_checked(
            music,
            get_busy=lambda: track.is_busy() and not track.is_paused,
            get_pos=lambda: track.elapsed() // MS if track.is_busy() else -1,
            get_endevent=lambda: track.end_event,
        )
        patches.set_checked(
            music,
            lambda real, event_type=0, /: operator.index(event_type),
            set_endevent=lambda event_type=0: setattr(track, "end_event", event_type),
        )
        if not self._is_legacy:
            patches.after(pygame, "quit", self._forget)
            patches.after(pygame.mixer, "quit", self._stop_track)
        clock.watchers.append(lambda: track.settle() if track.end_event else None)

    def _load(self, *given: Any, **options: Any) -> None:
        self._await_fade()
        self._seconds = self._opened(self._real["load"], given, options)
        self._forget()

    def _queue(self, *given: Any, **options: Any) -> None:
        self._settle()
        seconds = self._opened(self._real["queue"], given, options)
        loops = given[2] if given[2:] else options.get("loops", 0)
        self._track.queued = seconds, _length(seconds, loops, 0)

    def _unload(self, *given: Any) -> None:
        self._await_fade()
        self._real["unload"](*given)
        if self._is_legacy:
            self._track.stop()
        self._forget()

    def _play(self, *given: Any, **options: Any) -> None:
        self._await_fade()
        self._real["play"](*given, **options)
        asked = dict(zip(("loops", "start"), given, strict=False)) | options
        length = _length(self._seconds, asked.get("loops", 0), asked.get("start", 0))
        queued = None if self._is_legacy else self._track.queued
        self._track.play(self._seconds, length)
        self._track.queued = queued

    def _stop(self, *given: Any) -> None:
        self._real["stop"](*given)
        self._stop_track()

    def _pause(self, *given: Any) -> None:
        self._real["pause"](*given)
        self._track.pause()

    def _unpause(self, *given: Any) -> None:
        self._real["unpause"](*given)
        self._track.unpause()

    def _fadeout(self, *given: Any) -> None:
        self._settle()
        self._real["fadeout"](*given)
        if not self._is_heard:  # or the next track would wait for the real fade
            self._real["stop"]()
        self._track.fade_out(*given)
        if not self._is_legacy:
            self._track.queued = None

    def _rewind(self, *given: Any) -> None:
        self._real["rewind"](*given)
        self._seek(0)

    def _set_pos(self, *given: Any) -> None:
        """Game time, and not the real music, decides whether there is anything to seek in."""
        if not (is_playing := self._track.is_busy()):
            self._real["stop"]()
        with contextlib.suppress(*[pygame.error] * is_playing):
            self._real["set_pos"](*given)
        self._seek(*given)

    def _seek(self, seconds: float) -> None:
        if self._track.is_busy():
            self._track.seek(seconds * SECOND, lambda: play_time(self._track.playing(), 0))

    def _settle(self) -> None:
        """If the queued track has started, makes it the loaded one."""
        if not self._is_legacy and self._track.queued:
            following = self._track.queued[0]
            self._track.settle()
            self._seconds = self._seconds if self._track.queued else following

    def _await_fade(self) -> None:
        """Waits for a fade to end, as SDL does before it changes the track."""
        self._settle()
        if not self._is_legacy and (end := self._track.fade_end) is not None:
            self._clock.advance_to(end)
            self._track.settle()

    def _stop_track(self) -> None:
        self._settle()
        self._track.stop()

    def _forget(self) -> None:
        self._track.playing = None
        if not self._is_legacy:
            self._track.queued = None

    def _opened(self, real: Callable[..., None], given: Any, options: Any) -> Seconds:
        """Loads a track. It is read now, since the file may be gone when its length is needed."""
        data = self._contents(given[0] if given else options.get("filename"))
        real(*given, **options)
        key = xxhash.xxh3_64_intdigest(data)

        def seconds() -> float:
            if key not in self._lengths:
                self._lengths[key] = math.inf  # MIDI, say, is taken never to end
                with ToolWork(), contextlib.suppress(pygame.error):
                    self._lengths[key] = self._decode(io.BytesIO(data)).get_length()
            return self._lengths[key]

        return seconds

    def _contents(self, source: Any) -> bytes:
        """Returns no bytes if the source cannot be read. The real function reports that."""
        with contextlib.suppress(Exception):
            if isinstance(source, str | bytes | os.PathLike):
                return self._read(os.fsdecode(source))
            if not self._is_legacy or isinstance(source, io.BytesIO | io.BufferedReader):
                start, data = source.tell(), source.read()
                source.seek(start)
                return bytes(data)
        return b""


def _function(method: Callable[..., None]) -> Callable[..., None]:
    """Wraps a method in a function, which is what a recording under rules 1 holds."""
    return lambda *given, **options: method(*given, **options)


def _length(seconds: Seconds, loops: int, start: float) -> Callable[[], float]:
    return lambda: (
        math.inf
        if loops < 0 or seconds() == math.inf
        else play_time(seconds(), loops) - start * SECOND
    )
