"""The state depends on whether the game was saved and loaded. Only the sync test varies that."""

from .kind import CauseKind

KIND = CauseKind(
    name="save-restore",
    meaning="the state depends on whether the game was saved and loaded",
    advice="Save and load all that update() reads, even what is not compared, such as a cache or "
    "a module's variable. Keep the order of dicts and lists, and which objects are the same one.",
)
