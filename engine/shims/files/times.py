"""Records the file times that a script reads. They differ in each checkout and each overlay."""

import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from ...in_place import original
from ...loading.fingerprints import fingerprint
from ...patches import Patches
from ...tool_work import this_thread
from ..callers import SHIM_MODULES, module_name
from ..outside.calls import Call
from ..outside.channels import FILE_TIMES, Channel
from ..outside.log import ExchangeLog
from .file_calls import path_text

#: The functions of `os` that take a path and give a `stat_result`.
STAT_CALLS = ("stat", "lstat")

_KINDS = ("st_atime", "st_mtime", "st_ctime", "st_birthtime")
_NAMES = frozenset(name for kind in _KINDS for name in (kind, f"{kind}_ns", kind.upper()))
# These use a time only for a cache of their own, or to copy it to another file.
_REAL_TIME_MODULES = (
    "importlib",
    "_frozen_importlib",
    "zipimport",
    "linecache",
    "shutil",
    "py_compile",
)
_FIRST_TIME = 7  # the index, in a `stat_result` as a tuple
_BILLION, _LARGEST = 10**9, 2**95


class FileTimes:
    """Times are recorded when they differ from the last that were read under the same name.

    That name is the last part of the path, so it is the same on another machine.
    """

    def __init__(self, patches: Patches, log: ExchangeLog) -> None:
        self._patches, self._log = patches, log
        self._latest: dict[str, list[int]] = {}
        patches.set(os, fstat=self.around(original(os.fstat)))
        patches.set(os.DirEntry, stat=self.around(original(vars(os.DirEntry)["stat"])))

    def around(self, real: Callable[..., os.stat_result]) -> Callable[..., os.stat_result]:
        def stat(*arguments: Any, **options: Any) -> os.stat_result:
            found = real(*arguments, **options)
            if this_thread.are_shims_off or self._log.progress.is_over:
                return found
            if not self._reads_times(sys._getframe().f_back):
                return found
            path = path_text(arguments[0] if arguments else options.get("path"))
            # A fingerprint, since the home folder's name is its owner's.
            name = fingerprint(os.fsencode(os.path.basename(path or "")))
            return self._as_recorded(name, found)

        return stat

    def _reads_times(self, caller: FrameType | None) -> bool:
        """Whether the caller may use the times. Most, such as `os.path.exists`, do not."""
        while caller and (
            module_name(caller).startswith(SHIM_MODULES) or caller.f_code.co_name in STAT_CALLS
        ):
            caller = caller.f_back
        if caller is None:
            return False
        if self._patches.is_own_frame(caller):
            return True
        is_named = not _NAMES.isdisjoint(caller.f_code.co_names)
        return is_named and not module_name(caller).startswith(_REAL_TIME_MODULES)

    def _as_recorded(self, name: str, found: os.stat_result) -> os.stat_result:
        real = _times_of(found)
        changed = None if real == self._latest.get(name) else real
        call = Call(Channel(FILE_TIMES), f"stat {name}", lambda: changed, changed, is_harmless=True)
        if _are_times(times := self._log.poll(call)):
            self._latest[name] = times
        times = self._latest.get(name, real)
        return found if times == real else _with_times(found, times)


def _times_of(found: os.stat_result) -> list[int]:
    """In nanoseconds. Not every system keeps the time of a file's birth."""
    birth = getattr(found, "st_birthtime", found.st_ctime)
    birth_ns = getattr(found, "st_birthtime_ns", round(birth * _BILLION))
    return [found.st_atime_ns, found.st_mtime_ns, found.st_ctime_ns, birth_ns]


def _are_times(times: object) -> bool:
    is_list = isinstance(times, list) and len(times) == len(_KINDS)
    return is_list and all(type(x) is int and abs(x) < _LARGEST for x in times)  # type: ignore[attr-defined]


def _with_times(found: os.stat_result, times: list[int]) -> os.stat_result:
    named: dict[str, Any] = found.__reduce__()[1][1]  # type: ignore[assignment]
    for kind, time in zip(_KINDS, times, strict=True):
        seconds, rest = divmod(time, _BILLION)
        forms = {kind: seconds + rest * 1e-9, f"{kind}_ns": time}  # rounded as Python rounds it
        named |= {name: value for name, value in forms.items() if name in named}
    whole_seconds = (time // _BILLION for time in times[:3])
    return os.stat_result((*found[:_FIRST_TIME], *whole_seconds), named)
