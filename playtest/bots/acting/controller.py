"""A bot's only way to affect the real game: playing one frame with some controls."""

from collections.abc import Callable
from typing import Any

from ....engine.hosts.class_game import ClassHost
from ....engine.input.inputs import Controls
from ....engine.messages import Emitter, Message


class OutOfTimeError(Exception):
    """The allowed game time has run out."""


class BotController:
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
        #: Callbacks that run after every frame.
        self.watchers: list[Callable[[], None]] = []

    @property
    def game(self) -> Any:
        return self.host.game

    @property
    def is_done(self) -> bool:
        return self.host.is_done

    @property
    def seconds(self) -> float:
        return self.frame * self.dt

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
