"""Applies each frame's controls to the keyboard, mouse and joysticks that a script sees."""

from itertools import pairwise
from typing import Any

import pygame

from ...input import events as kinds
from ...input.inputs import Controls
from ...patches import Patches
from ...tool_work import shims
from ..answers import Answers
from ..game_clock import GameClock
from . import controllers
from .display import Display
from .event_queue import EventQueue
from .joysticks import Joysticks
from .keyboard import Keyboard
from .mouse import Mouse
from .person import Person

_Event = tuple[str, dict[str, Any]]


def _texts(events: list[_Event]) -> list[str]:
    return [fields["text"] for kind, fields in events if kind == "TEXTINPUT"]


class Input:
    def __init__(
        self,
        patches: Patches,
        clock: GameClock,
        queue: EventQueue,
        display: Display,
        answers: Answers,
        person: Person | None,
    ) -> None:
        self._clock, self._queue, self._display, self._answers = clock, queue, display, answers
        self._is_legacy = patches.is_legacy
        self._held = frozenset[str]()
        self._keyboard = Keyboard(clock, self._post_event)
        self._mouse = Mouse(clock, self._post_event, person.warp if person else lambda _: None)
        self._joysticks = Joysticks(queue.post, answers, person.devices if person else None)
        #: Each holds some of the input's state.
        self.parts = self._keyboard, self._mouse, self._joysticks, queue, answers
        for part in (queue, self._keyboard, self._mouse, self._joysticks):
            part.install(patches)
        if not self._is_legacy:
            controllers.install(patches, answers)
            for module in filter(None, (pygame.display, pygame.joystick, pygame.mixer)):
                patches.after(module, "quit", self._reset_queue_if_unused)

    def _reset_queue_if_unused(self) -> None:
        """SDL drops its queue when the last of these three is shut."""
        with shims(on=False):
            has_mixer = pygame.mixer and pygame.mixer.get_init()
        if not (pygame.display.get_init() or self._joysticks.is_started or has_mixer):
            self._queue.reset()

    def apply(self, controls: Controls) -> None:
        events = [(kind, dict(fields)) for kind, fields in controls.events]

        def of_kind(wanted: str) -> list[dict[str, Any]]:
            return [fields for kind, fields in events if kind == wanted]

        self._answers.start_frame(of_kind(kinds.ANSWER))
        self._keyboard.start_frame()
        self._mouse.start_frame(bool(of_kind(kinds.TOUCHED)))
        events = self._apply_in_order(events)
        self._keyboard.update(controls.held, _texts(events))
        moved = next(((each["x"], each["y"]) for each in of_kind(kinds.MOVED)), None)
        self._mouse.update(controls.held, controls.mouse, moved)
        self._held = controls.held
        for kind, fields in events:
            self._apply_event(kind, fields)
        self._joysticks.update(controls)

    def _apply_in_order(self, events: list[_Event]) -> list[_Event]:
        """Applies each button change, with the text that it typed. Returns the other events."""
        changes = [at for at, (kind, _) in enumerate(events) if kind == kinds.CHANGED]
        for at, end in pairwise([*changes, len(events)]):
            change, texts = events[at][1], _texts(events[at:end])
            name, motion = change["name"], (change["dx"], change["dy"])
            self._held = self._held | {name} if change["is_down"] else self._held - {name}
            position = change["x"], change["y"]
            self._mouse.update(self._held, position, motion if any(motion) else None)
            self._keyboard.update(self._held, texts)
            for text in texts:
                self._post("TEXTINPUT", {"text": text})
        first = changes[0] if changes else len(events)
        return events[:first] + [event for event in events[first:] if event[0] != "TEXTINPUT"]

    def _apply_event(self, kind: str, fields: dict[str, Any]) -> None:
        match kind:
            case kinds.STARTED:
                self._clock.epoch = fields["epoch"]
                self._display.set_desktop(fields["w"], fields["h"])
            case kinds.ZONE:
                self._clock.zone = fields["ahead"]
            case kinds.LAGGED:
                self._clock.lags[fields["read"]] = fields["by"]
            case kinds.PLUGGED:
                self._joysticks.plug(fields)
            case kinds.UNPLUGGED:
                self._joysticks.unplug(fields)
            case "VIDEORESIZE":
                self._post(kind, fields | {"size": (fields["w"], fields["h"])})
            case _:
                if kind == "WINDOWSIZECHANGED":
                    self._display.resize(fields["x"], fields["y"])
                if kind.startswith("WINDOW") and not self._is_legacy:
                    self._follow_window(kind)
                    fields["window"] = None
                self._post(kind, fields)

    def _follow_window(self, kind: str) -> None:
        if kind in ("WINDOWFOCUSGAINED", "WINDOWFOCUSLOST"):
            self._keyboard.has_focus = kind == "WINDOWFOCUSGAINED"
        elif kind in ("WINDOWENTER", "WINDOWLEAVE"):
            self._mouse.has_focus = kind == "WINDOWENTER"
        elif kind in ("WINDOWMINIMIZED", "WINDOWRESTORED", "WINDOWMAXIMIZED"):
            self._display.is_minimized = kind == "WINDOWMINIMIZED"

    def _post(self, kind: str, fields: dict[str, Any]) -> None:
        """Posts an event. Skips our own kinds, and kinds that this version of pygame lacks."""
        if type(number := getattr(pygame, kind, None)) is int:
            self._post_event(pygame.event.Event(number, fields))

    def _post_event(self, event: Any) -> None:
        if "window" in event.dict:
            event.window = self._display.window
        self._queue.post(event)
