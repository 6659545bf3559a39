"""The state depends on whether the game was saved and loaded."""

from .kind import CauseKind

KIND = CauseKind(
    name="save-restore",
    meaning="the state depends on whether the game was saved and loaded",
    advice="",
)
