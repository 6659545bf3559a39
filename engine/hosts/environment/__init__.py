"""Hosts a Gymnasium or PettingZoo environment as a class game. Neither is a dependency."""
