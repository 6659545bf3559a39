"""The part of the search that runs in the game's process."""
