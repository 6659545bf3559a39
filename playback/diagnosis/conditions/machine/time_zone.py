"""Puts the game's local time far to the east and to the west."""

import time
from functools import partial
from types import ModuleType

from .....engine.in_place import original
from .....engine.input.machine import offset_name
from .....engine.shims import clocks, overrides
from .....engine.shims.clocks import Zone
from .....statediff import Difference
from ....run.computer import TITLES, ZONE
from ...call_sites import CallSiteRecorder
from .row import IF_ONLY_SHOWN, MachineShim, is_made_of, machine_kind

_HOUR = 3600
_ZONES = (Zone(14 * _HOUR, "+14"), Zone(-11 * _HOUR, "SST"), Zone(23 * _HOUR // 4, "+0545"))


class _TimeZone(MachineShim):
    epoch = 0.0

    def __init__(self, call_sites: CallSiteRecorder, setting: int) -> None:
        super().__init__(call_sites, setting)
        self._zone = _ZONES[setting - 1] if self.is_varied else None
        # Taken before a script's own clocks are installed, which count every read.
        self._now = original(time.time_ns)
        call_sites.through = ("datetime", "calendar")
        clocks.install_local_time(call_sites, self)
        call_sites.set(overrides, zone=self._ask)
        self._watch_constants()

    def read(self) -> int:
        return int(self._now()) // 1000

    def zone_at(self, seconds: float) -> Zone:
        return Zone()  # as in `wall_clock`, when there is no override

    def is_answer(self, value: object) -> bool:
        ahead = self._zone.ahead if self._zone else 0
        return is_made_of(value, [ahead, -ahead])

    def is_output(self, difference: Difference) -> bool:
        """A formatted time is never a literal, though a translation may be."""
        return self.is_changed_text(difference) and not self.is_between_literals(difference)

    def _ask(self) -> Zone | None:
        self.note_call()
        return self._zone

    def _watch_constants(self) -> None:
        """Only a property of the module's class can see `time.timezone` being read."""
        zone = self._zone or Zone()
        values = {"timezone": -zone.ahead, "altzone": -zone.ahead, "daylight": 0}
        members = {
            name: property(partial(self._constant, name, value), partial(_set_constant, name))
            for name, value in (values | {"tzname": (zone.name, zone.name)}).items()
        }
        self.call_sites.stack.callback(setattr, time, "__class__", type(time))
        time.__class__ = type("module", (ModuleType,), members | {"__module__": "builtins"})

    def _constant(self, name: str, varied: object, module: ModuleType) -> object:
        return varied if self.note_call() and self.is_varied else vars(module)[name]


def _set_constant(name: str, module: ModuleType, value: object) -> None:
    vars(module)[name] = value


KIND = machine_kind(
    "time zone",
    [f"the time zone set to {offset_name(zone.ahead)}" for zone in _ZONES],
    advice="Work in UTC, as with time.gmtime or datetime.fromtimestamp(seconds, datetime.UTC), "
    f"and use local time only to show it. {IF_ONLY_SHOWN}",
    install=_TimeZone,
    source=TITLES[ZONE],
)
