"""One host for each kind of game: a class game and a script."""
