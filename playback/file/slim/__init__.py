"""A frame's state in a few hundred bytes, whatever the world's size (docs/format.md).

A replay has all of the frame before, and nearly all of this one. So a sketch holds only what it
takes to turn the replayed snapshot into the recorded one or, failing that, to tell where they part.
"""
