"""Notes where the game lists a folder, and sorts, reverses or shuffles the listing."""

import random
import sys
from dataclasses import replace
from typing import Any

from ....engine.shims.files.disk import Disk
from ..call_sites import FILE_MODULES, CallSiteRecorder
from ..run_conditions import STILL
from .kind import CauseKind

_REVERSED, _SHUFFLED = 1, 2


def _order_listings(disk: Disk, call_sites: CallSiteRecorder, setting: int | None) -> Disk:
    def order(names: list[Any]) -> list[Any]:
        if not call_sites.note(sys._getframe(), FILE_MODULES) or setting is None:
            return names
        way = setting if call_sites.is_chosen else STILL
        ordered = sorted(names, reverse=way == _REVERSED)
        if way >= _SHUFFLED:
            random.Random(way).shuffle(ordered)
        return ordered

    return replace(disk, order=order)


KIND: CauseKind = CauseKind(
    name="file-order",
    meaning="the state depends on the order in which a folder is listed",
    advice="Wrap the listing in sorted().",
    conditions={"folder order": [_REVERSED, STILL, _SHUFFLED, _SHUFFLED + 1]},
    precedence=50,
    needs_use=True,
    hook_disk=_order_listings,
    held_as="listings",
    may_differ=lambda failed: (
        failed.under.setting(KIND.name) is not None or not failed.abilities.stores_files
    ),
    source="a listing",
    varies_by_line=True,
)
