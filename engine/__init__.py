"""Runs a game one frame at a time. These are the names that a game may import."""

from .errors import LevelError, UsageError
from .game import Setup
from .input.inputs import Inputs
from .messages import emit
from .text_files import read_text

__all__ = ["Inputs", "LevelError", "Setup", "UsageError", "emit", "read_text"]
