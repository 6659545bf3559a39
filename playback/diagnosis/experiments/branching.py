"""An experiment that leaves a checkpoint, so that later ones need not play the same frames."""

import os
from itertools import islice
from pathlib import Path

from ....engine.abilities import Abilities
from ....engine.run import Source
from ....engine.tool_work import ToolWork
from ...file.recording import Recording
from ...model.results import Result
from ...process.checkpoints import Branch, leave_checkpoint
from ...process.connection import ConnectionAddress
from ...run.comparer import FrameComparer
from ...run.driver import RunContext, new_capture
from ...run.verifier import Verifier
from ..run_conditions import RunConditions
from .experiment import Experiment, ExperimentPlan

_LONGEST_BRANCH = 60.0  # seconds


def can_branch(plan: ExperimentPlan, trunk: RunConditions) -> bool:
    """Whether this plan's run is the same as one under `trunk`, as far as its checkpoint."""
    changed = plan.conditions.changes_from(trunk).keys()
    return not (plan.records or plan.inputs) and changed <= {"dormant", "only", "draws_from"}


class Trunk(Experiment):
    """Leaves a checkpoint at `varies_after`. In each fork of that, it plays the requested plan.

    A fork answers only if it ends cleanly. After a crash the lab makes a whole run instead.
    """

    def __init__(
        self, plan: ExperimentPlan, folder: Path, abilities: Abilities, address: ConnectionAddress
    ) -> None:
        super().__init__(plan, folder, abilities)
        self._address = address
        self._branch: Branch | None = None

    def _source(self, context: RunContext) -> Source:
        yield from islice(context.source, self._plan.conditions.varies_after)
        self._branch = leave_checkpoint(self._address, _LONGEST_BRANCH)
        yield from self._follow(self._branch.request, context) if self._branch else context.source

    def _follow(self, plan: ExperimentPlan, context: RunContext) -> Source:
        assert plan.playback and context.recording
        self._plan, host = plan, context.host
        recording = Recording(plan.playback, plan.frames)
        comparer = FrameComparer(
            recording, context.ignored, self.is_caused_by_driver, deciding=host.deciding_fields
        )
        self._verifier = Verifier(
            recording,
            comparer if plan.compare else None,
            lambda: None,
            sent_differences=host.exchanges.differences,
        )
        self._connect(context, [self._verifier, host.collector], new_capture(host, context.ignored))
        return islice(self._verifier.source(), self._run.frame, plan.frames)

    def _report(self, context: RunContext) -> None:
        if not self._branch:
            super()._report(context)

    def play(self, context: RunContext) -> bool:
        try:
            is_done = super().play(context)
            if self._branch:
                self._end(self._branch, context, is_done)
            return is_done
        finally:
            if self._branch:
                os._exit(1)

    def _end(self, branch: Branch, context: RunContext, is_done: bool) -> None:
        assert context.recording
        with ToolWork():
            self._verifier.finish(is_done)
            found, game = self._verifier.divergence, context.recording.header.game
            result = Result("diverged" if found else "match", game, divergence=found)
            branch.end((result, self._observations(context)))
