"""The state depends on the player's machine."""

from .kind import CauseKind

KIND = CauseKind(name="machine", meaning="the state depends on the player's machine", advice="")
