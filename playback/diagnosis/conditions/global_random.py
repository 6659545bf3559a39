"""Gives the global generators other seeds, while the environment's own seed stays the same."""

import random

from ....engine.abilities import Abilities
from ....engine.host import Host
from ..call_sites import CallSiteRecorder
from .kind import CauseKind, ConditionShim, FailedReplay


class _OtherSeeds(ConditionShim):
    def __init__(self, _: CallSiteRecorder, setting: int) -> None:
        import numpy.random

        self._setting = setting
        if setting:  # for what a module draws as it is imported
            random.seed(setting)
            numpy.random.seed(setting)

    def start(self, host: Host) -> None:
        host.outside.generators.offset = self._setting


def _may_differ(failed: FailedReplay) -> bool:
    """A used environment was made under another play's seeds, and an own loop under any."""
    is_varied = failed.under.setting(KIND.name) is not None or bool(failed.under.earlier)
    return is_varied or failed.abilities.is_own_loop


def _skip_reason(game: Abilities) -> str | None:
    return None if game.is_environment or game.is_own_loop else "the run's seed sets them"


KIND = CauseKind(
    name="global-random",
    meaning="the state depends on the global generators, which the environment's seed does not set",
    advice="Draw from self.np_random, in or after reset(), which seeds it.",
    conditions={"global generators": range(1, 9)},
    precedence=15,
    skip_reason=_skip_reason,
    install=_OtherSeeds,
    is_held_by_playback=True,
    may_differ=_may_differ,
)
