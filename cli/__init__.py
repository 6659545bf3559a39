"""The `sim` command: it parses, calls and prints."""

from .entry import main

__all__ = ["main"]
