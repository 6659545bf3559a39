"""The state depends on the global generators, which the environment's seed does not set."""

from .kind import CauseKind

KIND = CauseKind(
    name="global-random",
    meaning="the state depends on the global generators, which the environment's seed does not set",
    advice="",
)
