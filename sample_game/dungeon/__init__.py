"""A top-down maze with generated levels, written as a user would write one."""

from .game import Dungeon

__all__ = ["Dungeon"]
