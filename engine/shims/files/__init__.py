"""Shims for files: the overlay that takes a run's writes, and the save files that it stores."""
