"""Opens the debugger on one frame."""

import os
import sys
from types import FrameType
from typing import Any

from .crash import Owns, innermost_own
from .loading.spec import GameSpec
from .run import Listener, Step


class Break(Listener):
    """Stops on the first line of the game's own code that runs on this frame."""

    def __init__(self, frame: int, owns: Owns, game: GameSpec) -> None:
        self._frame, self._owns, self._is_script = frame, owns, game.is_script

    def before(self, step: Step) -> None:
        if step.frame != self._frame:
            return
        if os.environ.get("PYTHONBREAKPOINT") or sys.gettrace():
            breakpoint()  # the user has a debugger of their own
            return
        # A script is in the middle of its own loop. A class game is about to be called.
        running = innermost_own(sys._getframe(), self._owns)
        if running and self._is_script:
            running.f_trace = self._on_event
        sys.settrace(self._on_event)

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not self._owns(frame.f_code.co_filename):
            return None
        import pdb

        debugger = pdb.Pdb(nosigint=True)
        debugger.message(f"Before the update of frame {self._frame}. `c` goes on, and `q` ends.")
        debugger.set_trace(frame)
        if event == "line":
            debugger.trace_dispatch(frame, event, argument)
        return frame.f_trace
