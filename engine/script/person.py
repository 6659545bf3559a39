"""Takes a person's input from the window that the script has opened."""

import contextlib
import time
from collections.abc import Iterator

import pygame

from .. import happenings
from ..devices import Devices
from ..happenings import Happening, happening
from ..inputs import Controls
from ..stand_ins.in_place import original

_KINDS = {getattr(pygame, kind): kind for kind in happenings.KINDS if hasattr(pygame, kind)}


class Person:
    """Make this before pygame is patched, since it reads the real queue."""

    def __init__(self) -> None:
        self._get, self._devices = original(pygame.event.get), Devices()
        width, height = pygame.display.get_desktop_sizes()[0]
        self._events: list[Happening] = [
            happening(happenings.STARTED, epoch=time.time(), w=width, h=height),
            happening(happenings.ZONE, ahead=time.localtime().tm_gmtoff),
        ]
        self._closes = 0

    def pump(self) -> int:
        """How often the window has been closed so far."""
        for event in self._get() if pygame.display.get_init() else ():
            self._closes += event.type == pygame.QUIT
            with contextlib.suppress(pygame.error):  # a joystick that has gone again already
                self._handle(event)
        return self._closes

    def _handle(self, event: pygame.event.Event) -> None:
        kind = _KINDS.get(event.type)
        if kind == happenings.UNPLUGGED:
            self._events.append(
                happening(kind, joy=self._devices.describe(event.instance_id)["joy"])
            )
        self._devices.handle(event)
        if kind == happenings.PLUGGED:
            self._events.append(
                happening(kind, **self._devices.describe(self._devices.last_plugged))
            )
        elif kind and kind != happenings.UNPLUGGED:
            types = happenings.KINDS[kind].items()
            self._events.append(
                happening(kind, **{name: make(getattr(event, name)) for name, make in types})
            )

    def controls(self) -> Iterator[Controls]:
        while True:
            events, self._events = tuple(self._events), []
            yield self._devices.controls()._replace(events=events)
