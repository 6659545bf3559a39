"""The recording file, and what is done with it."""

import importlib

TYPE_CHECKING = False  # `typing` is slow to import

__all__ = [
    "Crash",
    "DivergedError",
    "Divergence",
    "LoopPlayback",
    "LoopRecorder",
    "Result",
    "diff",
    "open_recording",
    "record",
    "record_play",
    "verify",
]

#: Each is imported when it is asked for, so that a process loads only the parts that it uses.
_HOMES = {
    "Crash": "..engine.crash",
    "diff": ".api",
    "open_recording": ".api",
    "record": ".api",
    "verify": ".api",
    "record_play": ".flight.start",
    "Divergence": ".model.results",
    "Result": ".model.results",
    "DivergedError": ".own_loop",
    "LoopPlayback": ".own_loop",
    "LoopRecorder": ".own_loop",
}

if TYPE_CHECKING:  # PyInstaller follows these too
    from ..engine.crash import Crash
    from .api import diff, open_recording, record, verify
    from .flight.start import record_play
    from .model.results import Divergence, Result
    from .own_loop import DivergedError, LoopPlayback, LoopRecorder
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        found = globals()[name] = getattr(importlib.import_module(_HOMES[name], __name__), name)
        return found

    def __dir__():
        return sorted({*globals(), *__all__})
