"""Reads and writes a recording (docs/format.md)."""
