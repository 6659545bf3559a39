"""The flags, text and JSON of one part of `sim check`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .flags import INT, flag, together

if TYPE_CHECKING:
    from ..playback.diagnosis.restoring.sync_test import SyncOptions, SyncTest

options = together(
    flag("restore", "pickle|copy|SAVE,LOAD", "Also save and load the game, and compare."),
    flag("rollback", "N", "How many frames -restore goes back. Default 8.", type=INT),
)


def asked(table: dict[str, Any], flags: dict[str, Any]) -> SyncOptions:
    """Pops its flags. They override `table`, which is [tool.sim.check]."""
    from ..playback.diagnosis.restoring.sync_test import SyncOptions

    return SyncOptions(flags.pop("restore"), flags.pop("rollback"))


def lines(found: SyncTest) -> list[str]:
    """What follows the table of rows: the failure in full, or a suggestion."""
    return []


def to_json(found: SyncTest) -> dict[str, Any]:
    return {}
