"""A small platformer, written as a user would write one. The game is `game.Platformer`."""
