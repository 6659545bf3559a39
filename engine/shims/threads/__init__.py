"""Runs the game's threads one at a time, and switches between them where a replay does too."""
