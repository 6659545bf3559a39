"""Finds the faults that show only after many restarts of a level. Runs in the game's process."""
