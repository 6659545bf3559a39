"""Runs a game one frame at a time. These are the names that a game may import."""

from .errors import LevelError, UsageError
from .game import Setup
from .inputs import Inputs
from .messages import emit

__all__ = ["Inputs", "LevelError", "Setup", "UsageError", "emit"]
