"""The state depends on what a new array happened to hold."""

from .kind import CauseKind

KIND = CauseKind(
    name="uninitialised-memory",
    meaning="the state depends on what a new array happened to hold",
    advice="",
)
