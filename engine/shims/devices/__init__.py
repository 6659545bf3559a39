"""Shims for pygame's input devices, display and mixer."""
