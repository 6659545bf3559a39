"""The clock shims of rules 1: `datetime` is a subclass, and nothing converts from local time."""

import copyreg
import datetime
import importlib
import sys
import time
from collections.abc import Callable
from typing import Any

from ...statediff.origins import pinned
from ..in_place import original
from ..patches import Patches
from .clocks import SECOND, ClockSource, readers


def install(patches: Patches, clock: ClockSource) -> None:
    patches.set_for_game(time, (), **_python_clocks(clock))
    _install_datetime(patches, clock)


def _python_clocks(clock: ClockSource) -> dict[str, Callable[..., Any]]:
    gmtime, strftime, asctime = map(original, (time.gmtime, time.strftime, time.asctime))

    wall = readers(clock)["time"]

    def broken_down(seconds: float | None = None) -> Any:
        return gmtime((wall() if seconds is None else seconds) + clock.zone_at(0).ahead)

    return {
        **readers(clock),
        "gmtime": lambda seconds=None: gmtime(wall() if seconds is None else seconds),
        "localtime": broken_down,
        "strftime": lambda form, when=None: strftime(form, when or broken_down()),
        "asctime": lambda when=None: asctime(when or broken_down()),
        "ctime": lambda seconds=None: asctime(broken_down(seconds)),
    }


def _install_datetime(patches: Patches, clock: ClockSource) -> None:
    real = datetime.datetime
    importlib.import_module("sqlite3")  # it registers an adapter, which must be for the real class

    @pinned("clocks._install_datetime.<locals>.Meta")
    class Meta(type):
        def __instancecheck__(cls, instance: object) -> bool:
            if cls is Virtual:
                return isinstance(instance, real)
            return super().__instancecheck__(instance)

    def at(kind: Any, seconds: float, zone: Any, ahead: int) -> Any:
        make = vars(real)["fromtimestamp"]
        if zone:
            return make(kind, seconds, zone)
        return make(kind, seconds + ahead, datetime.UTC).replace(tzinfo=None)

    def now(kind: Any, zone: Any, fallback: Callable[[], Any], is_local: bool = True) -> Any:
        if not patches.is_own(sys._getframe(2)):
            return fallback()
        return at(
            kind, clock.epoch + clock.read() / SECOND, zone, clock.zone_at(0).ahead * is_local
        )

    class Virtual(real, metaclass=Meta):  # type: ignore[misc, valid-type]
        __slots__ = ()

        def __new__(cls, *arguments: Any, **options: Any) -> Any:
            # Return real datetimes, since libraries such as sqlite3 check the exact type.
            return real.__new__(real if cls is Virtual else cls, *arguments, **options)

        @classmethod
        def now(cls, tz: Any = None) -> Any:
            return now(cls, tz, lambda: real.now(tz))

        @classmethod
        def today(cls) -> Any:
            return now(cls, None, real.today)

        @classmethod
        def utcnow(cls) -> Any:
            return now(cls, None, lambda: real.now(datetime.UTC).replace(tzinfo=None), False)

        @classmethod
        def fromtimestamp(cls, timestamp: float, tz: Any = None) -> Any:
            if patches.is_own(sys._getframe(1)):
                return at(cls, timestamp, tz, clock.zone_at(0).ahead)
            return vars(real)["fromtimestamp"](cls, timestamp, tz)

    Virtual.__name__ = Virtual.__qualname__ = Virtual.__module__ = "datetime"
    for name in ("__new__", "now", "today", "utcnow", "fromtimestamp"):
        vars(Virtual)[name].__func__.__module__ = "clocks"  # their names in recordings
    patches.set(datetime, datetime=Virtual)
    # pickle wants to find an object's class under its name, where ours now is.
    copyreg.pickle(real, lambda moment: (Virtual, moment.__reduce_ex__(4)[1]))  # type: ignore[arg-type, return-value, unused-ignore]
    patches.stack.callback(copyreg.dispatch_table.pop, real)
