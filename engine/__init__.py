"""Runs a game one frame at a time. These are the names that a game may import."""

import importlib

TYPE_CHECKING = False  # `typing` is slow to import

__all__ = ["Inputs", "LevelError", "Setup", "UsageError", "emit", "portable_math", "read_text"]

#: Each is imported when it is asked for, so that a process loads only the parts that it uses.
_HOMES = {
    "LevelError": ".errors",
    "UsageError": ".errors",
    "Setup": ".game",
    "Inputs": ".input.inputs",
    "emit": ".messages",
    "portable_math": ".maths.portable",
    "read_text": ".text_files",
}

if TYPE_CHECKING:  # PyInstaller follows these too
    from .errors import LevelError, UsageError
    from .game import Setup
    from .input.inputs import Inputs
    from .maths.portable import portable_math
    from .messages import emit
    from .text_files import read_text
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        found = globals()[name] = getattr(importlib.import_module(_HOMES[name], __name__), name)
        return found

    def __dir__():
        return sorted({*globals(), *__all__})
