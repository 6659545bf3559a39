"""Tries edits, and keeps each that is simpler and still fails."""

from collections.abc import Callable
from itertools import islice

from ..experiments.experiment import Inputs
from . import edits

#: For each input, the part of it that is needed if it fails in the same way, or else None.
Test = Callable[[list[Inputs]], list[Inputs | None]]


class EditSearch:
    """`best` is always an input that has failed, so the search can be broken off at any time."""

    def __init__(self, start: Inputs, test: Test, at_once: int) -> None:
        self.best, self._cost = start, edits.cost(start)
        self._test, self._at_once = test, at_once
        self._tried: set[int] = set()

    @property
    def tries(self) -> int:
        return len(self._tried)

    def run(self) -> None:
        """Until no edit helps."""
        before = None
        while before is not self.best:
            before = self.best
            for each in edits.passes(len(before)):
                self._run_pass(each)

    def _run_pass(self, make: edits.Pass) -> None:
        at, listed = 0, make(self.best)
        while True:
            made = ((index, listed[index]()) for index in range(at, len(listed)))
            batch = dict(islice((each for each in made if self._is_new(each[1])), self._at_once))
            if not batch:
                return
            results = zip(batch, self._test([*batch.values()]), strict=True)
            failing = [(edits.cost(found), index, found) for index, found in results if found]
            if not failing:
                at = max(batch) + 1
                continue
            # The list is made anew, and the edit that is then at this place has not been tried.
            self._cost, _, self.best = min(failing)
            at, listed = min(index for _, index, _ in failing), make(self.best)

    def _is_new(self, inputs: Inputs) -> bool:
        if not inputs or inputs == self.best or hash(inputs) in self._tried:
            return False
        if len(inputs) == len(self.best) and edits.cost(inputs) >= self._cost:
            return False
        self._tried.add(hash(inputs))
        return True
