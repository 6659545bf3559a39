"""The real window, and what a headless run uses in its place."""
