"""All that a run may depend on besides its input and its code."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from .tracing.places import Place

#: The setting at which a condition is the same in every run. Each higher one is another fixed way.
STILL = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class RunConditions:
    hash_seed: int
    drawn: bool = False
    draws_from: int = 0
    #: Settings by kind of cause. A kind that has none is left alone, as in a plain playback.
    settings: frozenset[tuple[str, int]] = frozenset()
    #: For how many frames another game is played first, in the same process.
    first_run: int = 0
    #: The overlay that an earlier run left, to start from.
    files: Path | None = None
    #: If given, a kind that `varies_by_line` is varied only for calls from this line.
    only: Place | None = None
    #: Whether the run needs a new process, with its libraries at new addresses, and not a fork.
    is_fresh: bool = False

    def setting(self, kind: str) -> int | None:
        return dict(self.settings).get(kind)

    def with_settings(self, changes: Mapping[str, int]) -> "RunConditions":
        return replace(self, settings=frozenset({**dict(self.settings), **changes}.items()))
