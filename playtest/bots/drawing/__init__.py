"""Draws a bot's graph and path, as a map and over the running game."""
