"""Runs of a game in which what it may depend on is held still, or is changed on purpose."""
