"""A frame's input: its names, its values, and how it is read from real devices."""
