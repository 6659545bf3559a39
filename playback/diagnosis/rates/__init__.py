"""Plays the same presses at several frame rates, and compares.

The grid is the moments at which every rate begins a frame, and a cell is the time between two.
"""
