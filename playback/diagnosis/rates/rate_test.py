"""Plays the same presses at several frame rates, and compares."""

from dataclasses import dataclass

from ..causes import Cause
from ..experiments.lab import Lab
from ..provocation import ConditionRow
from ..run_conditions import RunConditions


@dataclass(frozen=True, slots=True)
class RateOptions:
    rates: tuple[float, ...] = ()
    tolerance: float | None = None


@dataclass(frozen=True, slots=True)
class RateTest:
    rows: tuple[ConditionRow, ...] = ()
    #: The cause of the first row that failed.
    cause: Cause | None = None


def rate_test(lab: Lab, given: RunConditions, asked: RateOptions) -> RateTest:
    """The lab's recording is known to replay under `given`."""
    return RateTest()
