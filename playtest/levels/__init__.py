"""Grades levels, each by its game's own measures and by a bot."""
