"""Plays one move, in the same way on a copy and in the real game."""

import math
from collections.abc import Hashable
from typing import Any, Protocol

from ....engine.input.inputs import Controls
from ....engine.messages import Message
from ..moves import AWAIT, WAIT, Move
from ..sight import AIRBORNE, DIED, Entity, Eyes, Sight
from .aims import Aim
from .graph import End, GraphNode, Played, Stretch
from .grid import Grid

#: Limits in seconds of game time: on a fall, on the player's absence, and on a wait.
_LONGEST_FALL, _LONGEST_ABSENCE, _LONGEST_WAIT = 5.0, 2.0, 6.0
_MOST_REPEATS = 6
_NOTHING = Controls()


class Playable(Protocol):
    @property
    def game(self) -> Any: ...

    @property
    def is_done(self) -> bool: ...

    def step(self, controls: Controls) -> tuple[Message, ...]: ...


class MovePlayer:
    """Plays the frames of one move. It plays no more once `is_over` is set."""

    def __init__(self, world: Playable, eyes: Eyes, aim: Aim, start: Played, dt: float) -> None:
        self._world, self._eyes, self._aim, self._dt = world, eyes, aim, dt
        self._stage: Hashable = start.stage
        self._player: Entity = start.player
        self._sight: Sight | None = start.sight
        self._stretch: list[tuple[Controls, int]] = []
        self._messages: list[Message] = []
        self._end: End | None = None
        self._frames, self.is_over = 0, False

    def hold(self, controls: Controls, frames: int) -> None:
        world, stretch, done = self._world, self._stretch, 0
        try:
            while done < frames and not self.is_over:
                done += 1
                if (sent := world.step(controls)) or world.is_done:
                    self._hear(sent)
        finally:
            if done:
                self._frames, self._sight = self._frames + done, None
                before = stretch.pop()[1] if stretch and stretch[-1][0] == controls else 0
                stretch.append((controls, before + done))

    def _hear(self, sent: tuple[Message, ...]) -> None:
        self._messages += sent
        aim = self._aim
        stage = aim.on_messages(self._stage, sent) if sent else self._stage
        if stage is None:
            self._end = "spoilt"
        else:
            self._stage = stage
        if aim.is_met(stage) and (aim.is_final or self._world.is_done):
            self.is_over = True
        elif any((m.type, m.entity) == (DIED, self._player.name) for m in sent):
            self._end = "died"
        elif self._world.is_done:
            self._end = "done"
        self.is_over |= self._end is not None

    def replay(self, stretch: Stretch) -> None:
        for controls, frames in stretch:
            self.hold(controls, frames)

    def make(self, move: Move) -> None:
        """Plays the move, and then more frames until the player is listed and on the ground."""
        for held, frames in move.presses:
            self.hold(controls := Controls(held), frames)
        began = self._frames
        while not self.is_over:
            player, waited = self._eyes.player(self._world.game), (self._frames - began) * self._dt
            self._player = player or self._player
            if player is None and waited > _LONGEST_ABSENCE:
                self._end, self.is_over = "gone", True
            elif player and (player.state != AIRBORNE or waited > _LONGEST_FALL):
                return
            self.hold(controls if player else _NOTHING, 1)

    def try_out(self, move: Move, grid: Grid, start: GraphNode) -> None:
        """Plays the move as an edge of the graph: a wait or a short move is extended."""
        if move is WAIT:
            self._wait(grid, start)
        elif move.kind == AWAIT:
            stage = start.played.stage
            while not self.is_over and self._frames < move.frames and self._stage == stage:
                self.hold(_NOTHING, 1)
            self.make(WAIT)
        else:
            self._leave_cell(move, grid, start)

    def _wait(self, grid: Grid, start: GraphNode) -> None:
        """Waits until the player's place, the layer or the detail has changed."""
        while not self.is_over and self._frames * self._dt < _LONGEST_WAIT:
            self.hold(_NOTHING, max(WAIT.frames, self._frames // 8))
            sight = self._look()
            at, was = self._player.position, start.reading
            now = grid.read(sight, at)
            if (grid.place(at), now.layer, now.detail) != (start.place, was.layer, was.detail):
                break
        if self._player.state == AIRBORNE or self._look().player is None:
            self.make(WAIT)

    def _leave_cell(self, move: Move, grid: Grid, start: GraphNode) -> None:
        """A move that is shorter than a cell would seem to lead nowhere, so it is repeated."""
        before, cell = start.at, grid.cell(start.at)
        for _ in range(_MOST_REPEATS):
            self.make(move)
            at = self._player.position
            is_stalled = math.dist(at, before) < grid.size / (2 * _MOST_REPEATS)
            if self.is_over or is_stalled or self._messages or grid.cell(at) != cell:
                return
            before = at

    def _look(self) -> Sight:
        self._sight = self._sight or self._eyes.look(self._world.game)
        self._player = self._sight.player or self._player
        return self._sight

    def played(self) -> Played:
        sight, stage, end = self._look(), self._stage, self._end
        if not end and not self._aim.is_met(stage):
            seen = self._aim.on_sight(stage, sight)
            stage, end = (stage, "spoilt") if seen is None else (seen, None)
        stretch, messages = tuple(self._stretch), tuple(self._messages)
        return Played(stretch, self._frames, sight, stage, messages, self._player, end)

    def crashed(self, error: Exception, start: Played) -> Played:
        stretch, frames = tuple(self._stretch), self._frames
        return Played(stretch, frames, start.sight, start.stage, (), start.player, "crashed", error)
