"""`sim shrink`: the shortest, simplest input that fails in the same way."""
