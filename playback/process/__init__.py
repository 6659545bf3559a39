"""Starts a game's process, watches it and gets its answer. No other package does that."""
