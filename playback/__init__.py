"""The recording file, and what is done with it."""

from ..engine.crash import Crash
from .api import diff, record, verify
from .results import Divergence, Result

__all__ = ["Crash", "Divergence", "Result", "diff", "record", "verify"]
