"""A top-down maze game."""
