"""Copies a running game, so that moves can be tried on the copy."""
