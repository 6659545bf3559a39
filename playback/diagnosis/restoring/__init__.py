"""The sync test: saves the game, loads it, and compares."""
