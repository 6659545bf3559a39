"""The state depends on the frame rate. `rates/` finds that, so it has no condition here."""

from .kind import CauseKind

KIND = CauseKind(
    name="frame-rate",
    meaning="the state depends on the frame rate",
    advice="Count seconds and not frames, or update in fixed steps with an accumulator.",
)
