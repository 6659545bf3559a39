"""Plays the same presses at several frame rates, and compares."""
