"""Makes the mixer's busy flags and end events follow game time. The sound itself still plays."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from typing import Any

import pygame

from ..stand_ins.clocks import MS
from ..stand_ins.in_place import original
from ..stand_ins.patches import Patches
from .clock import GameClock


class Track:
    """When what one channel, or the music, is playing comes to its end."""

    def __init__(self, clock: GameClock, post: Callable[[Any], Any]) -> None:
        self._clock, self._post = clock, post
        self.playing: Any = None
        self.queued: tuple[Any, Callable[[], float]] | None = None
        self.end_event = 0
        self._started, self._limit = 0, math.inf
        self._length: Callable[[], float] = float
        self._paused_at: int | None = None

    def play(self, what: Any, length: Callable[[], float], limit: float = math.inf) -> None:
        """The length is asked for only when it matters, since music must be decoded for it."""
        self.playing, self._length, self._limit = what, length, limit
        self._started, self._paused_at, self.queued = self._clock.now, None, None

    def elapsed(self) -> int:
        return (self._clock.now if self._paused_at is None else self._paused_at) - self._started

    def settle(self) -> None:
        while self.playing is not None and self.elapsed() >= (
            end := min(self._limit, self._length())
        ):
            following, ended = self.queued, self._started + round(end)
            self.stop()
            if following:
                self.play(*following)
                self._started = ended

    def is_busy(self) -> bool:
        self._clock.read()
        self.settle()
        return self.playing is not None

    def stop(self) -> None:
        if self.playing is not None and self.end_event:
            self._post(pygame.event.Event(self.end_event))
        self.playing = self.queued = None

    def fade_out(self, milliseconds: float) -> None:
        self._limit = min(self._limit, self.elapsed() + milliseconds * MS)

    def pause(self) -> None:
        if self._paused_at is None:
            self._paused_at = self._clock.now

    def unpause(self) -> None:
        self._started, self._paused_at = self._clock.now - self.elapsed(), None

    @property
    def is_paused(self) -> bool:
        return self._paused_at is not None


def lasts(seconds: float, loops: int) -> float:
    """To the millisecond, since a sound card may resample a sound to a slightly other length."""
    return math.inf if loops < 0 else round(seconds * 1000) * MS * (loops + 1)


class Channel:
    """The channel is chosen by game time, and the real one of that number is told to follow."""

    mixer: Mixer

    def __init__(self, id: int) -> None:
        self.id, self._real = id, self.mixer.real_channel(id)
        self._track = self.mixer.track(id)

    def play(self, sound: Any, loops: int = 0, maxtime: int = 0, fade_ms: int = 0) -> None:
        self._real.play(sound, loops, maxtime, fade_ms)
        self._track.settle()
        self._track.stop()
        length = lasts(sound.get_length(), loops)
        self._track.play(sound, lambda: length, maxtime * MS if maxtime > 0 else math.inf)

    def queue(self, sound: Any) -> None:
        if not self.get_busy():
            return self.play(sound)
        self._real.queue(sound)
        self._track.queued = sound, lambda: lasts(sound.get_length(), 0)
        return None

    def get_busy(self) -> bool:
        return self._track.is_busy()

    def get_sound(self) -> Any:
        return self._track.playing if self.get_busy() else None

    def get_queue(self) -> Any:
        return self._track.queued[0] if self.get_busy() and self._track.queued else None

    def set_endevent(self, type: int = 0) -> None:
        self._track.settle()
        self._track.end_event = type

    def get_endevent(self) -> int:
        return self._track.end_event

    def stop(self) -> None:
        self._real.stop()
        self._track.stop()

    def fadeout(self, time: int) -> None:
        self._real.fadeout(time)
        self._track.fade_out(time)

    def pause(self) -> None:
        self._real.pause()
        self._track.pause()

    def unpause(self) -> None:
        self._real.unpause()
        self._track.unpause()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


class Mixer:
    def __init__(self, patches: Patches, clock: GameClock, post: Callable[[Any], Any]) -> None:
        self._clock, self._post = clock, post
        self._tracks: dict[int, Track] = {}
        self._reserved = 0
        self.real_channel = pygame.mixer.Channel
        self.channel = type("Channel", (Channel,), {"mixer": self})
        real_reserve, sound = original(pygame.mixer.set_reserved), self._sound_class()

        def set_reserved(count: int) -> Any:
            self._reserved = count
            return real_reserve(count)

        def for_all(action: str) -> Callable[..., None]:
            return lambda *given: self._for_each(self._busy(), action, *given)

        patches.set(
            pygame.mixer,
            Sound=sound,
            Channel=self.channel,
            find_channel=self.find_channel,
            get_busy=lambda: bool(self._busy()),
            set_reserved=set_reserved,
            **{action: for_all(action) for action in ("stop", "pause", "unpause", "fadeout")},
        )
        patches.set(pygame, Sound=sound, Channel=self.channel)
        clock.watchers.append(self._send_end_events)

    def track(self, number: int) -> Track:
        return self._tracks.setdefault(number, Track(self._clock, self._post))

    def find_channel(self, force: bool = False, first: int = 0) -> Any:
        numbers = range(first, pygame.mixer.get_num_channels())
        free = next((number for number in numbers if not self.track(number).is_busy()), None)
        if free is None and force and numbers:
            free = max(numbers, key=lambda number: self.track(number).elapsed())
        return None if free is None else self.channel(free)

    def _busy(self, sound: Any = None) -> list[int]:
        self._clock.read()
        tracks = sorted(self._tracks.items())
        return [n for n, t in tracks if t.is_busy() and (sound is None or t.playing is sound)]

    def _for_each(self, numbers: list[int], action: str, *given: Any) -> None:
        for number in numbers:
            with contextlib.suppress(IndexError):  # there are fewer channels than there were
                getattr(self.channel(number), action)(*given)

    def _send_end_events(self) -> None:
        for track in self._tracks.values():
            if track.end_event:
                track.settle()

    def _sound_class(self) -> type:
        mixer = self

        class Sound(pygame.mixer.Sound):
            __slots__ = ()

            def play(self, loops: int = 0, maxtime: int = 0, fade_ms: int = 0) -> Any:
                channel = mixer.find_channel(first=mixer._reserved)
                if channel is not None:
                    channel.set_volume(1.0)
                    channel.play(self, loops, maxtime, fade_ms)
                return channel

            def stop(self) -> None:
                mixer._for_each(mixer._busy(self), "stop")

            def fadeout(self, time: int) -> None:
                mixer._for_each(mixer._busy(self), "fadeout", time)

            def get_num_channels(self) -> int:
                return len(mixer._busy(self))

            def get_length(self) -> float:
                return round(super().get_length(), 3)

        Sound.__qualname__, Sound.__module__ = "Sound", "pygame.mixer"
        return Sound
