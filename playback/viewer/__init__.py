"""`sim view` and `sim video`. The game runs off-screen in a child process, which sends its frames.

A copy of a game is not exact, so seeking backwards replays from a checkpoint or from the start.
"""
