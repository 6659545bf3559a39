"""Plays a plan on the real game, and carries out a bot's commands."""
