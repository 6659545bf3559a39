"""Follows one frame line by line, and finds the line at which two runs of it diverge."""
