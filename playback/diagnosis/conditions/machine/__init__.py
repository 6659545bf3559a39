"""Plays as on another player's machine. Each module is one row of `sim check`."""

from . import cores, language, screen, sound, time_zone
from .row import NAME

__all__ = ["KINDS", "NAME"]

KINDS = tuple(row.KIND for row in (language, time_zone, cores, sound, screen))
