"""Plays one move, in the same way on a copy and in the real game."""

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Protocol

from ....engine.input.inputs import Controls
from ....engine.messages import Message
from ..entities import AIRBORNE, Entity, EntityReader, Scene, is_death
from ..moves import AWAIT, TICK, WAIT, Move
from .aims import Aim
from .graph import End, GraphNode, InputSpan, MoveResult
from .grid import Grid

#: Limits in seconds of game time: on a fall, on the player's absence, and on a wait.
_MAX_FALL, _MAX_ABSENCE, _MAX_WAIT = 5.0, 2.0, 6.0
#: A proof waits this long for the player, who may be in a cutscene.
_THOROUGH_ABSENCE = 30.0
_MAX_REPEATS = 6
_NOTHING = Controls()


class Playable(Protocol):
    @property
    def game(self) -> Any: ...

    @property
    def is_done(self) -> bool: ...

    def step(self, controls: Controls) -> tuple[Message, ...]: ...


class MovePlayer:
    """Plays the frames of one move. It plays no more once `is_over` is set."""

    def __init__(
        self, world: Playable, reader: EntityReader, aim: Aim, start: MoveResult, dt: float
    ) -> None:
        self._world, self._reader, self._aim, self._dt = world, reader, aim, dt
        self._phase: Hashable = start.phase
        self._player: Entity = start.player
        self._scene: Scene | None = start.scene
        self._span: list[tuple[Controls, int]] = []
        self._messages: list[Message] = []
        self._end: End | None = None
        self._frames, self.is_over = 0, False
        #: Set for a proof, which may not guess that the player is gone or the aim is lost.
        self.is_thorough = False

    def hold(self, controls: Controls, frames: int) -> None:
        world, span, done = self._world, self._span, 0
        try:
            while done < frames and not self.is_over:
                done += 1
                if (sent := world.step(controls)) or world.is_done:
                    self._on_messages(sent)
                if self._aim.watches_frames:
                    self._on_frame()
        finally:
            if done:
                self._frames, self._scene = self._frames + done, None
                before = span.pop()[1] if span and span[-1][0] == controls else 0
                span.append((controls, before + done))

    def _on_messages(self, sent: tuple[Message, ...]) -> None:
        self._messages += sent
        aim = self._aim
        phase = aim.on_messages(self._phase, sent) if sent else self._phase
        if phase is None:
            self._end = "failed"
        else:
            self._phase = phase
        if aim.is_met(phase) and (aim.is_final or self._world.is_done):
            self.is_over = True
        elif aim.is_fatal(phase) and any(is_death(m, self._player.name) for m in sent):
            self._end = "died"
        elif self._world.is_done:
            self._end = "done"
        self.is_over |= self._end is not None

    def _on_frame(self) -> None:
        if self._end != "died" and not self._aim.is_met(self._phase):
            self._phase = self._aim.on_scene(self._phase, self._reader.read(self._world.game))
            if self._aim.is_met(self._phase):
                self._end, self.is_over = None, True

    def replay(self, span: InputSpan) -> None:
        for controls, frames in span:
            self.hold(controls, frames)

    def make(self, move: Move) -> None:
        """Plays the move, and then more frames until the player is listed and on the ground."""
        for held, frames in move.presses:
            self.hold(controls := Controls(held), frames)
        began, longest = self._frames, _THOROUGH_ABSENCE if self.is_thorough else _MAX_ABSENCE
        while not self.is_over:
            waited = (self._frames - began) * self._dt
            player = self._reader.player(self._world.game) if waited else self.scene().player
            self._player = player or self._player
            if player is None and waited > longest:
                self._end, self.is_over = "gone", True
            elif player and (player.state != AIRBORNE or waited > _MAX_FALL):
                return
            self.hold(controls if player else _NOTHING, 1)

    def try_out(self, move: Move, grid: Grid, start: GraphNode) -> None:
        """Plays the move as an edge of the graph: a wait or a short move is extended."""
        if move is WAIT:
            self._wait(grid, start)
        elif move is TICK:
            self.make(move)
        elif move.kind == AWAIT:
            phase = start.played.phase
            while not self.is_over and self._frames < move.frames and self._phase == phase:
                self.hold(_NOTHING, 1)
            self.make(WAIT)
        else:
            self._leave_cell(move, grid, start)

    def _wait(self, grid: Grid, start: GraphNode) -> None:
        """Waits until the player's place, the layer or the detail has changed."""
        while not self.is_over and self._frames * self._dt < _MAX_WAIT:
            self.hold(_NOTHING, max(WAIT.frames, self._frames // 8))
            scene = self.scene()
            at, was = self._player.position, start.reading
            now = grid.read(scene, at)
            if (grid.place(at), now.layer, now.detail) != (start.place, was.layer, was.detail):
                break
        if self._player.state == AIRBORNE or self.scene().player is None:
            self.make(WAIT)

    def _leave_cell(self, move: Move, grid: Grid, start: GraphNode) -> None:
        """A move that is shorter than a cell would seem to lead nowhere, so it is repeated."""
        before, cell = start.at, grid.cell(start.at)
        for _ in range(_MAX_REPEATS):
            self.make(move)
            at = self._player.position
            is_stalled = math.dist(at, before) < grid.size / (2 * _MAX_REPEATS)
            if self.is_over or is_stalled or self._messages or grid.cell(at) != cell:
                return
            before = at

    def scene(self) -> Scene:
        self._scene = self._scene or self._reader.read(self._world.game)
        self._player = self._scene.player or self._player
        return self._scene

    def played(self) -> MoveResult:
        scene, phase, end = self.scene(), self._phase, self._end
        if not end and not self._aim.is_met(phase):
            seen = self._aim.on_scene(phase, scene)
            end = "failed" if seen is None and not self.is_thorough else None
            phase = phase if seen is None else seen
        span, messages = tuple(self._span), tuple(self._messages)
        return MoveResult(span, self._frames, scene, phase, messages, self._player, end)

    def crashed(self, start: MoveResult) -> MoveResult:
        return replace(start, span=tuple(self._span), frames=self._frames, end="crashed")
