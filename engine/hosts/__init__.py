"""One host for each kind of game: a class game, a script, an environment and an own loop."""
