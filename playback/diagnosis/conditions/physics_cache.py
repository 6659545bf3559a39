"""A load restores every field, and not what pymunk remembers of its last step."""

from .kind import CauseKind

KIND = CauseKind(
    name="physics-cache",
    meaning="every field was restored, and pymunk's hidden contacts were not",
    advice="No save holds them, so make every peer drop them alike. Save the whole space with "
    "pickle or copy, and begin each update with `self.space = self.space.copy()`. Copy whatever "
    "refers to its bodies in the same deepcopy. Step at least twice in each update, since only "
    "the second step pushes overlapping shapes apart.",
)
