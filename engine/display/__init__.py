"""The window, and what a run has in its place when it has none."""
