"""Makes the mixer's busy flags and end events follow game time. The sound itself still plays."""

from __future__ import annotations

import contextlib
import math
import operator
from collections.abc import Callable
from typing import Any

import pygame

from ...patches import Patches
from ..clocks import MS
from ..game_clock import GameClock
from .event_queue import Post

_SOUND_METHODS = ("play", "stop", "fadeout", "get_num_channels", "get_length")
_VOLUME_STEPS = 128  # as in SDL


class Track:
    """Tracks in game time what one channel, or the music, is playing, and when that ends."""

    def __init__(self, clock: GameClock, post: Post, code: int | None = None) -> None:
        """`code` is the channel's number, which goes into its end event."""
        self._clock, self._post, self._code = clock, post, code
        self.playing: Any = None
        self.queued: tuple[Any, Callable[[], float]] | None = None
        self.end_event = 0
        self._started, self._limit = 0, math.inf
        self._length: Callable[[], float] = float
        #: The time skipped by seeking. Negative after a seek backwards.
        self._skipped = 0.0
        #: A channel's own volume, how long its sound takes to fade in, and how long to fade out.
        self.volume, self.fade_in, self._fade_out = 1.0, 0, 0.0
        self._paused_at: int | None = None

    def play(self, what: Any, length: Callable[[], float], limit: float = math.inf) -> None:
        """`length` is called only when needed, since it has to decode the music."""
        self.playing, self._length, self._limit = what, length, limit
        self._started, self._paused_at, self.queued = self._clock.now, None, None
        self._skipped = self._fade_out = 0

    def seek(self, position: float, one_pass: Callable[[], float]) -> None:
        """Seeks to a position in the current repeat. `one_pass` returns one repeat's length."""
        left = self._length() - self._skipped - self.elapsed()
        if left < math.inf and one_pass():
            self._skipped += left % -one_pass() + position

    @property
    def fade_end(self) -> int | None:
        """The game time at which the current fade ends, if there is one."""
        is_fading = self.playing is not None and self._limit < math.inf and not self.is_paused
        return self._started + round(self._limit) if is_fading else None

    def elapsed(self) -> int:
        return (self._clock.now if self._paused_at is None else self._paused_at) - self._started

    def settle(self) -> None:
        """Ends the sounds that are over by now, and starts the queued one."""
        while self.playing is not None and self.elapsed() >= (
            end := min(self._limit, self._length() - self._skipped)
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
            has_code = self._code is not None and self.end_event >= pygame.USEREVENT
            self._post(pygame.event.Event(self.end_event, {"code": self._code} if has_code else {}))
        self.playing = self.queued = None

    def fade_out(self, milliseconds: float) -> None:
        self._limit = min(self._limit, self.elapsed() + milliseconds * MS)
        self._fade_out = milliseconds * MS

    def faded_volume(self) -> float:
        share = 1.0
        if self.is_busy() and self._fade_out > 0:
            share = (self._limit - self.elapsed()) / self._fade_out
        elif self.playing is not None and self.fade_in > 0:
            share = self.elapsed() / self.fade_in
        return int(_VOLUME_STEPS * self.volume * min(1, share)) / _VOLUME_STEPS

    def pause(self) -> None:
        if self._paused_at is None:
            self._paused_at = self._clock.now

    def unpause(self) -> None:
        self._started, self._paused_at = self._clock.now - self.elapsed(), None

    @property
    def is_paused(self) -> bool:
        return self._paused_at is not None


def play_time(seconds: float, loops: int) -> float:
    """Returns the play time, rounded to 1 ms since resampling can change a sound's length."""
    return math.inf if loops < 0 else round(seconds * 1000) * MS * (loops + 1)


class Channel:
    """A channel whose state follows game time. It forwards calls to the real channel too."""

    mixer: Mixer

    def __init__(self, id: int) -> None:
        self.id, self._real = id, self.mixer.real_channel(id)
        self._track = self.mixer.track(id)

    def play(self, Sound: Any, loops: int = 0, maxtime: int = 0, fade_ms: int = 0) -> None:
        if self.mixer.is_empty(sound := Sound):
            return
        self._real.play(sound, loops, maxtime, fade_ms)
        self._track.settle()
        self._track.fade_in = fade_ms * MS
        self._track.stop()
        length = play_time(sound.get_length(), loops)
        self._track.play(sound, lambda: length, maxtime * MS if maxtime > 0 else math.inf)

    def queue(self, sound: Any) -> None:
        if self.mixer.is_empty(sound):
            return
        if not self.get_busy() and isinstance(sound, self.mixer.real_sound):
            self.play(sound)
        else:
            self._real.queue(sound)
            self._track.queued = sound, lambda: play_time(sound.get_length(), 0)

    def get_busy(self) -> bool:
        self.mixer.check(self._real.get_busy)
        return self._track.is_busy()

    def get_sound(self) -> Any:
        return self._track.playing if self.get_busy() else None

    def get_queue(self) -> Any:
        return self._track.queued[0] if self.get_busy() and self._track.queued else None

    def set_volume(self, *given: float) -> None:
        self._real.set_volume(*given)
        if given[1:] or given[0] >= 0:  # a left and a right volume only pan
            self._track.volume = 1.0 if given[1:] else min(1.0, given[0])

    def get_volume(self) -> float:
        """Computes a fade in game time, since the real channel fades in real time."""
        self._real.get_volume()  # raises if the mixer is shut
        return self._track.faded_volume()

    def set_endevent(self, type: int = 0) -> None:
        self._track.settle()
        self._track.end_event = operator.index(type)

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
    def __init__(self, patches: Patches, clock: GameClock, post: Post) -> None:
        self._clock, self._post = clock, post
        self._tracks: dict[int, Track] = {}
        self._reserved, self.is_legacy = 0, patches.is_legacy
        mixer = pygame.mixer
        self.real_channel, self.real_sound = mixer.Channel, mixer.Sound
        unshimmed = ("get_volume", "set_volume") if self.is_legacy else ()
        members = {name: property(operator.attrgetter(f"_real.{name}")) for name in unshimmed}
        self.channel = type("Channel", (Channel,), {"mixer": self, **members})
        patches.disguise(self.channel, mixer.ChannelType)
        self._real_methods = {name: vars(mixer.Sound)[name] for name in _SOUND_METHODS}
        sound = self._sound_class()

        def for_all(action: str) -> Callable[..., None]:
            return lambda *given: self._for_each(self._busy(), action, *given)

        for module in pygame, mixer:
            patches.set(module, Channel=self.channel)
        patches.set_checked(
            mixer,
            find_channel=self.find_channel,
            get_busy=lambda: bool(self._busy()),
            **{action: for_all(action) for action in ("stop", "pause", "unpause", "fadeout")},
        )
        patches.after(mixer, "set_reserved", lambda count: setattr(self, "_reserved", count))
        if self.is_legacy:
            for module in pygame, mixer:
                patches.set(module, Sound=sound)
        else:
            # On the real class, since a real channel takes no subclass for its queue.
            methods = {name: vars(sound)[name] for name in _SOUND_METHODS}
            patches.set_checked(mixer.Sound, None, **methods)
            patches.set(mixer, ChannelType=self.channel)
            patches.after(mixer, "set_num_channels", self._stop_from)
            for module in pygame, mixer:
                patches.after(module, "quit", self._reset)
        clock.watchers.append(self._send_end_events)

    def track(self, number: int) -> Track:
        if number not in self._tracks:
            code = None if self.is_legacy else number
            self._tracks[number] = Track(self._clock, self._post, code)
        return self._tracks[number]

    def check(self, harmless: Callable[..., object], *arguments: object) -> None:
        """Makes a harmless real call to get its errors, such as that the mixer is shut."""
        if not self.is_legacy:
            harmless(*arguments)

    def is_empty(self, sound: object) -> bool:
        """SDL refuses to play a sound of no length, and a real channel then corrupts memory."""
        return isinstance(sound, self.real_sound) and not self._real_methods["get_length"](sound)

    def _stop_from(self, first: int) -> None:
        for number, track in self._tracks.items():
            if number >= first:
                track.settle()
                track.stop()

    def _reset(self) -> None:
        for track in self._tracks.values():
            track.end_event, track.volume = 0, 1.0
            track.stop()
        self._reserved = 0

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
        mixer, real = self, self._real_methods

        class Sound(pygame.mixer.Sound):
            __slots__ = ()

            def play(self, loops: int = 0, maxtime: int = 0, fade_ms: int = 0) -> Any:
                loops, maxtime, fade_ms = map(operator.index, (loops, maxtime, fade_ms))
                if mixer.is_empty(self):
                    return None
                if (channel := mixer.find_channel(first=mixer._reserved)) is not None:
                    channel.set_volume(1.0)
                    channel.play(self, loops, maxtime, fade_ms)
                return channel

            def stop(self) -> None:
                mixer.check(real["get_num_channels"], self)
                mixer._for_each(mixer._busy(self), "stop")

            def fadeout(self, time: int) -> None:
                mixer.check(real["fadeout"], self, time)
                mixer._for_each(mixer._busy(self), "fadeout", time)

            def get_num_channels(self) -> int:
                mixer.check(real["get_num_channels"], self)
                return len(mixer._busy(self))

            def get_length(self) -> float:
                return round(float(real["get_length"](self)), 3)

        Sound.__qualname__, Sound.__module__ = "Sound", "pygame.mixer"
        return Sound
