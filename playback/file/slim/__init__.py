"""Stores a frame's state in a few hundred bytes, whatever its size (see docs/format.md).

A replay has the previous frame exactly, and nearly all of this one. So a sketch holds only enough
to correct the replayed snapshot into the recorded one or, failing that, to locate the differences.
"""
