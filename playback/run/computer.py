"""What a game can ask of its computer, and a replay does not supply: cores, time zone, screen."""

import os
import sys
import time
from collections.abc import Iterable, Mapping

from ...engine.input import events
from ...engine.input.events import InputEvent
from ...engine.input.machine import offset_name
from ...engine.loading.own_code import OwnCode
from ...engine.tool_work import shims
from ..model.mappings import mismatches

CORES, ZONE, SCREEN = "cores", "zone", "screen"
#: Each is also the `source` of a row of `sim check`, by which `sim explain` matches the two.
TITLES = {CORES: "the number of cores", ZONE: "the time zone", SCREEN: "the size of the screen"}
#: A game can depend on a fact only if its code has one of these names.
_ASKED_BY = {
    CORES: ("cpu_count", "process_cpu_count", "sched_getaffinity", "sysconf"),
    ZONE: (
        *("localtime", "mktime", "strftime", "ctime", "asctime", "timezone", "altzone", "tzname"),
        *("now", "today", "fromtimestamp", "timestamp", "astimezone"),
    ),
    SCREEN: ("get_desktop_sizes", "list_modes", "Info", "FULLSCREEN"),
}


def this_computer(code: OwnCode, only_cores: bool = False) -> dict[str, str]:
    """A script needs `only_cores`, since its recorded input has the time zone and the screen."""
    with shims(on=False):
        facts = {CORES: _cores()}
        if only_cores:
            return facts
        facts[ZONE] = offset_name(-time.timezone)
        display = sys.modules.get("pygame.display")
        if display and display.get_init() and code.names_any(*_ASKED_BY[SCREEN]):
            facts[SCREEN] = "{}x{}".format(*next(iter(display.get_desktop_sizes()), (0, 0)))
    return facts


def in_input(given: Iterable[InputEvent]) -> dict[str, str]:
    """The facts among the events of a script's first frame."""
    fields, facts = {kind: dict(values) for kind, values in given}, dict[str, str]()
    if started := fields.get(events.STARTED):
        facts[SCREEN] = f"{started['w']}x{started['h']}"
        facts[ZONE] = offset_name(int(fields.get(events.ZONE, {}).get("ahead", 0)))
    return facts


def _cores() -> str:
    total = os.cpu_count()
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else total
    return str(total) if usable == total else f"{usable} of {total}"


def unlike_computer(recorded: Mapping[str, str], code: OwnCode) -> dict[str, tuple[str, str]]:
    """The facts that differ, and that the game may ask for, each as it was and as it is."""
    now = this_computer(code, only_cores=ZONE not in recorded) if recorded else {}
    found = mismatches(recorded, now).items()
    return {fact: sides for fact, sides in found if code.names_any(*_ASKED_BY[fact])}
