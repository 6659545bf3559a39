"""Bots: they plan on copies of a class game, and play the real one through its inputs."""
