"""The recording file, and what is done with it."""

from ..engine.crash import Crash
from .api import diff, record, verify
from .flight.start import record_play
from .loop_playback import DivergedError, LoopPlayback
from .loop_recorder import LoopRecorder
from .results import Divergence, Result

__all__ = [
    "Crash",
    "DivergedError",
    "Divergence",
    "LoopPlayback",
    "LoopRecorder",
    "Result",
    "diff",
    "record",
    "record_play",
    "verify",
]
