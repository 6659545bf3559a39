"""All that a run may depend on besides its input and its code."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..tracing.places import Place

#: The setting at which a thing is the same in every run. Each higher one is another fixed way.
STILL = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class RunConditions:
    """None leaves a thing to the machine, as a plain playback does."""

    hash_seed: int
    drawn: bool = False
    draws_from: int = 0
    addresses: int | None = None
    entropy: int | None = None
    clock: int | None = None
    threads: int | None = None
    listings: int | None = None
    #: A plain playback holds this one still itself.
    garbage: int = STILL
    #: For how many frames another game is played first, in the same process.
    first_run: int = 0
    #: The overlay that an earlier run left, to start from.
    files: Path | None = None
    #: If given, a clock, entropy or listing is varied only where this line asks for it.
    only: Place | None = None
    #: Whether it needs a new process, whose libraries lie at addresses of their own.
    is_fresh: bool = False

    def held_still(self) -> "RunConditions":
        return replace(
            self, addresses=STILL, entropy=STILL, clock=STILL, threads=STILL, listings=STILL
        )
