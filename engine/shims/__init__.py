"""Shims: replacements for the clocks, randomness, devices and files that a game uses."""

from ...statediff.origins import left_out

left_out.append(__name__)
