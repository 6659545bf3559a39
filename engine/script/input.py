"""Hands each frame's controls to the devices that a script sees."""

import pygame

from .. import happenings
from ..inputs import Controls
from ..stand_ins.patches import Patches
from .clock import GameClock
from .display import Display
from .event_queue import EventQueue
from .joysticks import Joysticks
from .keyboard import Keyboard
from .mouse import Mouse


class Input:
    def __init__(
        self, patches: Patches, clock: GameClock, queue: EventQueue, display: Display
    ) -> None:
        self._clock, self._queue, self._display = clock, queue, display
        self._keyboard, self._mouse = Keyboard(clock, queue.post), Mouse(queue.post)
        self._joysticks = Joysticks(queue.post)
        for part in (queue, self._keyboard, self._mouse, self._joysticks):
            part.install(patches)

    def give(self, controls: Controls) -> None:
        events = [(kind, dict(fields)) for kind, fields in controls.events]
        texts = [str(fields.get("text")) for kind, fields in events if kind == "TEXTINPUT"]
        self._keyboard.update(controls.held, texts)
        self._mouse.update(controls.held, controls.mouse)
        for kind, fields in events:
            if kind == happenings.STARTED:
                self._clock.epoch = fields["epoch"]
                self._display.set_desktop(fields["w"], fields["h"])
            elif kind == happenings.ZONE:
                self._clock.zone = fields["ahead"]
            elif kind == happenings.LAGGED:
                self._clock.lags[fields["read"]] = fields["by"]
            elif kind == happenings.PLUGGED:
                self._joysticks.plug(fields)
            elif kind == happenings.UNPLUGGED:
                self._joysticks.unplug(fields)
            else:
                if kind == "VIDEORESIZE":
                    fields["size"] = fields["w"], fields["h"]
                elif kind == "WINDOWSIZECHANGED":
                    self._display.resize(fields["x"], fields["y"])
                self._queue.post(pygame.event.Event(getattr(pygame, kind), fields))
        self._joysticks.update(controls)
