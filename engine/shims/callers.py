"""Finds who called a shim: the game, a library, or a module that needs the real function."""

import contextlib
import threading
from collections.abc import Callable
from types import FrameType

from ..crash import Owns
from ..loading.own_files import TOOL_PACKAGES
from ..patches import Patches, is_within
from ..tool_work import this_thread

#: These wait for real processes, so they keep real clocks, threads and descriptors.
PROCESS_MODULES = ("subprocess", "multiprocessing", "concurrent.futures.process")
SHIM_MODULES = (__name__.rpartition(".")[0], Patches.__module__)
_REAL_CLOCK_MODULES = (*PROCESS_MODULES, *TOOL_PACKAGES, "bdb", "pdb")


def module_name(frame: FrameType | None) -> str:
    return str(frame.f_globals.get("__name__")) if frame else ""


def past_shims(frame: FrameType | None, *others: str) -> FrameType | None:
    """The first frame, from this one outwards, that is in no shim and in none of these modules."""
    while frame and is_within(module_name(frame), SHIM_MODULES + others):
        frame = frame.f_back
    return frame


def is_from_process_module(frame: FrameType | None) -> bool:
    """Whether one of `PROCESS_MODULES` has asked for a thread, a socket or a wait."""
    asker = past_shims(frame, "threading", "selectors", "socket")
    return is_within(module_name(asker), PROCESS_MODULES)


class AnyCaller(Patches):
    """Patches whose `set_for_game` also takes the calls of libraries, in the game's threads."""

    def __init__(
        self, stack: contextlib.ExitStack, owns: Owns, has_game_time: Callable[[], bool]
    ) -> None:
        super().__init__(stack, owns)
        self._has_game_time, self._latest = has_game_time, threading.local()

    @property
    def library(self) -> str | None:
        """The package that made this thread's latest call, or None if the game's own code did."""
        return getattr(self._latest, "library", None)

    def is_own(self, frame: FrameType | None, through: tuple[str, ...] = ()) -> bool:
        if this_thread.are_shims_off or not (frame := self.caller(frame, through)):
            return False
        if self.is_own_frame(frame):
            self._latest.library = None
            return self.is_game_thread() or self._has_game_time()
        module = module_name(frame)
        self._latest.library = module.partition(".")[0]
        return self._has_game_time() and not is_within(module, _REAL_CLOCK_MODULES)
