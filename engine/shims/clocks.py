"""Makes `time` and `datetime` return game time and the recorded time zone to the game."""

import datetime
import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol

from ..in_place import original
from ..patches import Patches, dry_run
from . import overrides

MS = 1000  # game time is in whole microseconds
SECOND = 1000 * MS
UPTIME = 1000 * SECOND  # monotonic clocks do not start at zero either
#: Modules that read the clock and sleep for the game.
CALLERS = ("sched",)
_DAY = 86400  # seconds
_YEAR_1970 = datetime.datetime(1970, 1, 1)
_DIRECTIVE = re.compile("%.")

_gmtime, _strftime, _asctime = (original(x) for x in (time.gmtime, time.strftime, time.asctime))
_from_timestamp = vars(datetime.datetime)["fromtimestamp"]
_timestamp, _astimezone = datetime.datetime.timestamp, datetime.datetime.astimezone


class Zone(NamedTuple):
    #: Seconds ahead of UTC.
    ahead: int = 0
    name: str = "UTC"
    is_dst: int = 0


class ClockSource(Protocol):
    @property
    def epoch(self) -> float:
        """When the run began, as seconds since 1970."""

    def read(self) -> int:
        """Returns the microseconds since the run began."""

    def zone_at(self, seconds: float) -> Zone:
        """Returns the local time zone at this Unix time."""


def install(patches: Patches, clock: ClockSource) -> None:
    """`patches` decides which callers get these, and which the real clock."""
    read = readers(clock)
    patches.set_for_game(time, CALLERS, dry_run, **read, **_by_clock_id(read))
    install_local_time(patches, clock)


def install_local_time(patches: Patches, clock: ClockSource) -> None:
    local = _LocalTime(clock)
    patches.set_for_game(time, CALLERS, dry_run, **local.time_functions())
    patches.set_for_game(datetime.datetime, (), dry_run, **local.datetime_methods())
    patches.set_for_game(datetime.date, (), dry_run, **local.date_methods())


def readers(clock: ClockSource) -> dict[str, Callable[..., Any]]:
    steady = ("monotonic", "perf_counter", "process_time", "thread_time")
    return {
        **dict.fromkeys(steady, lambda: (UPTIME + clock.read()) / SECOND),
        **{f"{name}_ns": lambda: (UPTIME + clock.read()) * 1000 for name in steady},
        "time": lambda: clock.epoch + clock.read() / SECOND,
        "time_ns": lambda: (round(clock.epoch * SECOND) + clock.read()) * 1000,
    }


def _by_clock_id(read: dict[str, Callable[..., Any]]) -> dict[str, Callable[..., Any]]:
    def get_time(suffix: str, which: int) -> Any:
        return read[("time" if which == time.CLOCK_REALTIME else "monotonic") + suffix]()

    return {f"clock_gettime{suffix}": partial(get_time, suffix) for suffix in ("", "_ns")}


class _LocalTime:
    """Converts to and from local time by the clock's zone, and not by this machine's."""

    def __init__(self, clock: ClockSource) -> None:
        self._clock, self._now = clock, readers(clock)["time"]

    def _zone_at(self, seconds: float) -> Zone:
        other = overrides.zone()
        return Zone(*other) if other else self._clock.zone_at(seconds)

    def time_functions(self) -> dict[str, Any]:
        return {
            "gmtime": lambda seconds=None: _gmtime(self._now() if seconds is None else seconds),
            "localtime": self._localtime,
            "mktime": self._mktime,
            "strftime": self._strftime,
            "asctime": lambda when=None: _asctime(when or self._localtime()),
            "ctime": lambda seconds=None: _asctime(self._localtime(seconds)),
        }

    def datetime_methods(self) -> dict[str, Callable[..., Any]]:
        def utcnow(kind: Any) -> Any:
            return self._datetime(kind, self._now(), datetime.UTC).replace(tzinfo=None)

        def astimezone(moment: Any, tz: Any = None) -> Any:
            moment = self._aware(moment)
            return _astimezone(moment, self._tzinfo(_timestamp(moment)) if tz is None else tz)

        return {
            "now": lambda kind, tz=None: self._datetime(kind, self._now(), tz),
            "utcnow": utcnow,
            "fromtimestamp": self._datetime,
            "timestamp": lambda moment: _timestamp(self._aware(moment)),
            "astimezone": astimezone,
        }

    def date_methods(self) -> dict[str, Callable[..., Any]]:
        def today(kind: Any) -> Any:
            make = self._datetime if issubclass(kind, datetime.datetime) else self._date
            return make(kind, self._now())

        return {"today": today, "fromtimestamp": self._date}

    def _localtime(self, seconds: float | None = None) -> time.struct_time:
        seconds = self._now() if seconds is None else seconds
        zone = self._zone_at(seconds)
        fields = _gmtime(seconds + zone.ahead)[:8]
        return time.struct_time((*fields, zone.is_dst, zone.name, zone.ahead))

    def _zones_of(self, local: float) -> list[Zone]:
        """Returns the zones before and after a clock change at this time, or one zone twice."""
        near = [self._zone_at(local + days * _DAY) for days in (-1, 1)]
        fitting = [zone for zone in near if self._zone_at(local - zone.ahead) == zone]
        return fitting * 2 if len(fitting) == 1 else near

    def _mktime(self, when: Any) -> float:
        year, month, day, hour, minute, second, _, _, is_dst = when
        years, month = divmod(month - 1, 12)  # any field may be past its range
        days = datetime.date(year + years, month + 1, 1).toordinal() - _YEAR_1970.toordinal()
        local = (days + day - 1) * _DAY + hour * 3600 + minute * 60 + second
        zones = self._zones_of(local)
        if is_dst >= 0:  # mktime obeys the flag even in the other half of the year
            seasons = [*zones, *(self._zone_at(local + days * _DAY) for days in (-182, 182))]
            zones = [zone for zone in seasons if zone.is_dst == bool(is_dst)] or zones
        return float(local - zones[0].ahead)

    def _strftime(self, form: str, when: Any = None) -> str:
        when = when or self._localtime()

        def expanded(directive: re.Match[str]) -> str:
            if directive[0] not in ("%s", "%z", "%Z"):
                return directive[0]
            seconds = self._mktime(when)
            zone = self._zone_at(seconds)
            if getattr(when, "tm_gmtoff", None) is not None:
                zone = Zone(when.tm_gmtoff, when.tm_zone)
            hours, minutes = divmod(abs(zone.ahead) // 60, 60)
            offset = f"{'-' if zone.ahead < 0 else '+'}{hours:02}{minutes:02}"
            return {"%s": f"{seconds:.0f}", "%z": offset, "%Z": zone.name}[directive[0]]

        return str(_strftime(_DIRECTIVE.sub(expanded, form), when))

    def _datetime(self, kind: Any, timestamp: float, tz: Any = None) -> Any:
        if tz is not None:
            return _from_timestamp(kind, timestamp, tz)
        ahead = self._zone_at(timestamp).ahead
        is_second_time = self._zones_of(timestamp + ahead)[0].ahead != ahead
        moment = _from_timestamp(kind, timestamp, self._tzinfo(timestamp))
        return moment.replace(tzinfo=None, fold=int(is_second_time))

    def _date(self, kind: Any, timestamp: float) -> Any:
        return kind(*self._localtime(timestamp)[:3])

    def _tzinfo(self, seconds: float) -> datetime.timezone:
        zone = self._zone_at(seconds)
        return datetime.timezone(datetime.timedelta(seconds=zone.ahead), zone.name)

    def _aware(self, moment: Any) -> Any:
        if moment.utcoffset() is not None:
            return moment
        local = (moment.replace(tzinfo=None) - _YEAR_1970).total_seconds()
        ahead = datetime.timedelta(seconds=self._zones_of(local)[moment.fold].ahead)
        return moment.replace(tzinfo=datetime.timezone(ahead))
