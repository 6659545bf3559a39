"""`sim view` and `sim video`. The game runs off-screen in a child, and sends its pictures here.

A copy of a game is not exact, so to seek back is to replay from the start.
"""
