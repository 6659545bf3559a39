"""Searches the graph of a game's moves for a way to a goal.

trial   one move, played on a copy of the game
step    the unit of distance: about as far as one walking move goes
cell    a square of the grid, half a step wide; a place is a square one step wide
layer   the lasting state of the level, such as which doors are open
spot    a layer and a place
state   in a proof, all that `entities()` tells; a node tells less, to keep the graph small
"""
