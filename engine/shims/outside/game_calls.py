"""Tells whether a call that reaches outside is the game's, in a process that may do other work."""

import sys
import threading
import weakref
from _thread import get_ident
from types import FrameType
from typing import Any

from ...loading.own_files import TOOL_PACKAGES
from ...patches import Patches
from ...tool_work import this_thread
from ..callers import SHIM_MODULES, module_name
from ..threads.scheduler import Scheduler

#: The game's own code starts a program through these.
_STARTERS = (*SHIM_MODULES, "subprocess", "os", "asyncio", "webbrowser", "contextlib")
_THREAD_STARTS = ("threading", "concurrent.futures.thread", "multiprocessing.pool")
#: The module that calls a class game, whose `update` may be a library's.
_CLASS_LOOP = f"{__name__.partition('.shims')[0]}.hosts.class_loop"


class GameCalls:
    def __init__(
        self, patches: Patches, scheduler: Scheduler | None, owns_every_thread: bool = False
    ) -> None:
        """`owns_every_thread` is for a process that runs nothing but the game."""
        self._patches, self._scheduler = patches, scheduler
        self._owns_every_thread = owns_every_thread
        #: The threads that the game has started, if there is no scheduler to know them.
        self._threads = weakref.WeakSet[threading.Thread]()
        real = threading.Thread.start

        def start(thread: threading.Thread) -> Any:
            if self.is_game():
                self._threads.add(thread)
            return real(thread)

        if not scheduler:
            patches.set(threading.Thread, start=start)

    def is_game(self) -> bool:
        """Whether the game has led to this call, itself or through a library."""
        if this_thread.are_shims_off:
            return False
        scheduler, ident = self._scheduler, get_ident()
        if scheduler and (ident in scheduler.tasks or ident in scheduler.free):
            return True
        if self._owns_every_thread and not self._patches.is_game_thread():
            return True
        frame: FrameType | None = sys._getframe()
        is_in_own = False
        while frame:
            # A test in the game's folder runs between two frames, with no frame of ours outside it.
            name = module_name(frame)
            if name == _CLASS_LOOP or (is_in_own and name.startswith(TOOL_PACKAGES)):
                return True
            is_in_own, frame = is_in_own or self._patches.is_own_frame(frame), frame.f_back
        if is_in_own:
            return not self._patches.is_game_thread()
        return any(thread.ident == ident and thread.is_alive() for thread in [*self._threads])

    def is_own_start(self) -> bool:
        """Whether the game's own code starts this program. A library's only probes the machine."""
        if not (self.is_game() and (frame := self._patches.caller(sys._getframe(), _STARTERS))):
            return False
        # A pool may call `subprocess.run` for the game, with no frame of the game's above it.
        return self._patches.is_own_frame(frame) or module_name(frame) in _THREAD_STARTS
