"""Lets a driver set a script's frame rate. It is apart from `GameClock`, which imports pygame."""

from dataclasses import dataclass


@dataclass(slots=True)
class ForcedRate:
    """What a script did in this frame, while the frames' own dt overrides the rate that it sets."""

    has_waited: bool = False
    has_read: bool = False
