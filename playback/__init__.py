"""The recording file, and what is done with it."""

from ..engine.crash import Crash
from .api import diff, record, verify
from .flight.start import record_play
from .model.results import Divergence, Result
from .own_loop import DivergedError, LoopPlayback, LoopRecorder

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
