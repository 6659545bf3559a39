"""Hosts an unmodified pygame script. Each module supplies one thing, and is undone on exit."""

from ....statediff.origins import left_out

# Clocks, polled keys, channels and the rest all follow from the recorded input.
left_out.append(__name__)
