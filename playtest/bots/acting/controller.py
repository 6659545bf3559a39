"""The player's seat: all that a bot can do to the real game is to play it a frame."""

from collections.abc import Callable
from typing import Any

from ....engine.hosts.class_game import ClassHost
from ....engine.input.inputs import Controls
from ....engine.messages import Emitter, Message


class OutOfTimeError(Exception):
    """The game time that was allowed is up."""


class Controller:
    def __init__(
        self,
        host: ClassHost,
        advance: Callable[[Controls], tuple[Message, ...]],
        emit: Emitter,
        ignored: tuple[str, ...],
    ) -> None:
        self.host, self._advance, self.emit = host, advance, emit
        self.dt, self.ignored = host.timestep, ignored
        self.controls, self.frame = Controls(), 0
        self.last_frame: int | None = None
        self.messages: list[Message] = []
        #: Each is called after every frame.
        self.watchers: list[Callable[[], None]] = []

    @property
    def game(self) -> Any:
        return self.host.game

    @property
    def is_done(self) -> bool:
        return self.host.is_done

    def step(self, controls: Controls) -> tuple[Message, ...]:
        if self.last_frame is not None and self.frame >= self.last_frame:
            raise OutOfTimeError
        sent = self._advance(controls)
        self.controls, self.frame = controls, self.frame + 1
        self.messages += sent
        for watcher in self.watchers:
            watcher()
        return sent

    def frames(self, seconds: float) -> int:
        return round(seconds / self.dt)
