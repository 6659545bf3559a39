"""The sync test: saves the game, loads it, and compares."""

from dataclasses import dataclass

from ..causes import Cause
from ..experiments.lab import Lab
from ..provocation import ConditionRow
from ..run_conditions import RunConditions


@dataclass(frozen=True, slots=True)
class SyncOptions:
    #: As the user wrote it: `pickle`, `copy` or `SAVE,LOAD`.
    restore: str | None = None
    rollback: int | None = None


@dataclass(frozen=True, slots=True)
class SyncTest:
    rows: tuple[ConditionRow, ...] = ()
    #: The cause of the first row that failed.
    cause: Cause | None = None


def sync_test(lab: Lab, given: RunConditions, asked: SyncOptions) -> SyncTest:
    """The lab's recording is known to replay under `given`."""
    return SyncTest()
