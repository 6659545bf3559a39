"""Gameplay tests: what a recording achieved is achieved again, in the level as it now is."""
