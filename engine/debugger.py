"""Opens the debugger on one frame."""

import os
import sys
from types import FrameType
from typing import Any

from .crash import Owns
from .run import Listener, Step


class Break(Listener):
    """Stops on the first line of the game's own code that runs on this frame."""

    def __init__(self, frame: int, owns: Owns) -> None:
        self._frame, self._owns = frame, owns

    def before(self, step: Step) -> None:
        if step.frame != self._frame:
            return
        if os.environ.get("PYTHONBREAKPOINT") or sys.gettrace():
            breakpoint()  # the user has a debugger of their own
        else:
            sys.settrace(self._on_call)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not self._owns(frame.f_code.co_filename):
            return None
        import pdb

        debugger = pdb.Pdb(nosigint=True)
        debugger.message(f"Before the update of frame {self._frame}. `c` goes on, and `q` ends.")
        debugger.set_trace(frame)
        return debugger.trace_dispatch
