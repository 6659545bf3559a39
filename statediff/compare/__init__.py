"""Decodes snapshots, and tells how two of them differ."""
