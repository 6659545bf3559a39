"""What shows only when a level is played over and over. It runs in the game's process."""
