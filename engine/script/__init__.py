"""Hosts an unmodified pygame script. Each module supplies one thing, and is undone on exit."""
