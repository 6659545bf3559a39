"""Hidden contacts."""

from .kind import CauseKind

KIND = CauseKind(name="physics-cache", meaning="", advice="")
