"""Hosts an unmodified pygame script."""

from ....statediff.origins import left_out

# Our own objects are not game state, even if the game holds them: they follow from the input.
left_out.append(__name__)
