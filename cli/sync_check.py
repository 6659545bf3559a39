"""The flags, text and JSON of the sync test, which is `sim check -restore`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..engine.errors import UsageError
from ..engine.wording import some
from . import failure_text
from .flags import INT, flag, together
from .json_view import present

if TYPE_CHECKING:
    from ..playback.diagnosis.restoring.findings import Finding
    from ..playback.diagnosis.restoring.sync_test import SyncOptions, SyncTest

options = together(
    flag("restore", "pickle|copy|SAVE,LOAD", "Also save and load the game, and compare."),
    flag("rollback", "N", "How many frames -restore goes back. Default 8.", type=INT),
)


def asked(table: dict[str, Any], flags: dict[str, Any]) -> SyncOptions:
    """Pops -restore and -rollback from `flags`. They override `table`, [tool.sim.check]."""
    from ..playback.diagnosis.restoring.sync_test import SyncOptions

    restore, rollback = flags.pop("restore", None), flags.pop("rollback", None)
    restore = table.get("restore") if restore is None else restore
    if rollback is not None and restore is None:
        raise UsageError("-rollback needs a way to save the game. Pass -restore too.")
    return SyncOptions(
        restore and restore.replace(" ", ""),
        table.get("rollback") if rollback is None else rollback,
    )


def lines(found: SyncTest) -> list[str]:
    """What follows the table of rows: the failure in full, or a suggestion."""
    if found.suggestion:
        return [
            f"  The game can be saved and loaded. To test that, pass -restore={found.suggestion}."
        ]
    text = []
    if found.scratch:
        text.append(f"  scratch variables, which a load need not restore: {some(found.scratch)}")
    if found.kept:
        text.append(
            f"  The load makes {found.kept[0]} part of the game. Copy it, if a save may be "
            "loaded twice."
        )
    if found.finding:
        row = next(row for row in found.rows if row.failed)
        text += ["", *_failure(found.finding, row.name)]
    return text


def _failure(found: Finding, row: str) -> list[str]:
    from ..playback.diagnosis.restoring.findings import Fault
    from ..playback.diagnosis.restoring.sync_test import ROLLBACK

    if not found.divergence:
        return [*failure_text.crash(found.crash)] if found.crash else []
    sides = "original", "loaded"
    if found.fault is Fault.SAVE_CHANGES_GAME:
        what, sides = f"a save on frame {found.saved}", ("unsaved", "saved")
    elif row == ROLLBACK:
        what = f"a rollback from frame {found.loaded_at} to {found.saved}"
    else:
        what = f"a new game loaded the save of frame {found.saved}"
    is_later = found.frame != found.saved
    return [
        f"DESYNC at frame {found.frame}, {'' if is_later else 'straight '}after {what}",
        *failure_text.differences(found.divergence, sides, with_input=is_later),
    ]


def to_json(found: SyncTest) -> dict[str, Any]:
    finding = found.finding
    details = present(
        suggestion=found.suggestion,
        fault=finding and finding.fault.name.lower().replace("_", "-"),
        saved=finding and finding.saved,
        kept=found.kept or None,
        scratch=found.scratch or None,
    )
    return {"restore": details} if details else {}
