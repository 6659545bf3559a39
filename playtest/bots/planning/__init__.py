"""Searches the graph of a game's moves for a way to a goal."""
