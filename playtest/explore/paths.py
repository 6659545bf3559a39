"""The inputs that the search keeps. They form a tree, since each plays on from an earlier one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, repeat
from typing import NamedTuple

from ...engine.input.inputs import Controls

#: Controls, and how many frames they last.
Move = tuple[Controls, int]
Moves = tuple[Move, ...]


def length(moves: Iterable[Move]) -> int:
    return sum(frames for _, frames in moves)


def frames_of(moves: Iterable[Move]) -> Iterator[Controls]:
    return chain.from_iterable(repeat(*move) for move in moves)


def moves_of(frames: Iterable[Controls]) -> Iterator[Move]:
    return ((controls, sum(1 for _ in same)) for controls, same in groupby(frames))


def cut(moves: Iterable[Move], start: int, end: int) -> Iterator[Move]:
    """The moves after the first `start` frames, up to `end` frames."""
    at = 0
    for controls, frames in moves:
        if at >= end:
            return
        if (kept := min(end, at + frames) - max(start, at)) > 0:
            yield controls, kept
        at += frames


@dataclass(frozen=True, slots=True, eq=False)
class InputPath:
    """The moves of one rollout."""

    #: Where they begin. None for the start of the game.
    start: Spot | None
    moves: Moves
    #: Whether a joystick was plugged in at the start of the game.
    has_joystick: bool = False

    @property
    def first_frame(self) -> int:
        return self.start.frame if self.start else 0


class Spot(NamedTuple):
    """The moment on a path after so many frames of the game."""

    path: InputPath
    frame: int

    def ancestry(self) -> Iterator[Spot]:
        """Yields this spot, and then the one at which each path on the way here was left."""
        spot: Spot | None = self
        while spot:
            yield spot
            spot = spot.path.start

    def earlier(self, frames: int) -> Spot:
        """Goes back no farther than the end of the first path, which starts the game."""
        frame = self.frame - frames
        for path, last in self.ancestry():
            if path.start is None:
                return Spot(path, last)
            if frame > path.first_frame:
                break
        return Spot(path, frame)

    def moves(self, since: int = 0) -> Moves:
        """The moves that lead here from that frame."""
        parts = []
        for path, last in self.ancestry():
            parts.append(cut(path.moves, since - path.first_frame, last - path.first_frame))
            if path.first_frame <= since:
                break
        return (*chain.from_iterable(reversed(parts)),)

    def then(self, moves: Moves) -> InputPath:
        return InputPath(self, moves, self.path.has_joystick)

    def after(self, moves: Moves) -> Spot:
        """The spot at which these moves end, when they are played from here."""
        return Spot(self.then(moves), self.frame + length(moves))
