"""Settles whether an aim can be met. The guided search, the proof and the explorer take turns."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from ....engine.hosts.class_game import ClassHost
from .proof import ExactProof, GridProof, Proof, is_continuous
from .search import Search, StopReason

if TYPE_CHECKING:
    from .exploring import Explorer

# Turns are counted and not timed, or a seed would not give the same run.
_TURN, _HEAD_START = 400, 2000  # trials of the guided search
_PROOF_TURN = 20_000  # frames


class Guided(Protocol):
    def run(self, is_spent: Callable[[], bool], *, pause_at: float) -> StopReason: ...


class Solver:
    def __init__(self, search: Search, host: ClassHost, is_spent: Callable[[], bool]) -> None:
        self.search, self._host, self._is_spent = search, host, is_spent
        self.proof: Proof | None = None
        self.explorer: Explorer | None = None
        #: Whether the proof had no state left when it last ran.
        self.has_tried_all = False

    def run(self, guided: Guided) -> StopReason:
        """Returns "exhausted" only if all three are."""
        search, spots, frames = self.search, 0, _PROOF_TURN
        while True:
            why = guided.run(self._is_spent, pause_at=search.count + _TURN)
            if why not in ("spent", "exhausted", "full"):
                return why
            if self._is_spent():
                return "spent"
            # The guided search is the slower, and keeps its share only while it gains ground.
            is_gaining, spots = len(search.graph.spots) > spots, len(search.graph.spots)
            frames = _PROOF_TURN if is_gaining else 4 * frames
            # On the grid a proof finds little that the guided search would not, so it goes last.
            is_early = not self.proof and (
                is_continuous(search) or (is_gaining and search.count < _HEAD_START)
            )
            if why != "spent" or not is_early:
                ended = self._prove(frames if why == "spent" else math.inf)
                if ended and (ended != "spent" or self._is_spent()):
                    return ended

    def _prove(self, frames: float) -> StopReason | None:
        """Returns None if the explorer has found new spots to search from."""
        if self.proof is None:
            kind = GridProof if is_continuous(self.search) else ExactProof
            self.proof = kind(self.search, self._is_spent)
        self.has_tried_all = False
        if (why := self.proof.run(frames)) != "exhausted":
            return why
        self.has_tried_all = True
        from .exploring import Explorer  # which takes a while to import

        self.explorer = self.explorer or Explorer(self.search, self._host, self._is_spent)
        return self.explorer.run()
