"""The state depends on the frame rate."""

from .kind import CauseKind

KIND = CauseKind(name="frame-rate", meaning="the state depends on the frame rate", advice="")
