"""All that a run may depend on besides its input and its code."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from ...engine.host import Render
from .tracing.places import Place

#: The setting at which a condition is the same in every run. Each higher one is another fixed way.
STILL = 0


def start_overlay_from(files: Path | None, overlay: Path) -> None:
    """Copies the overlay that an earlier run left, if it left one, for a new run to start from."""
    if files and files.is_dir():
        shutil.copytree(files, overlay, symlinks=True)


@dataclass(frozen=True, slots=True)
class EarlierGame:
    """A game that is played first, in the same process. None stands for the run's own."""

    frames: int
    seed: int | None = None
    level: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class RunConditions:
    hash_seed: int
    drawn: bool = False
    draws_from: int = 0
    #: Whether some frames are drawn several times.
    has_fast_display: bool = False
    #: Whether most frames are drawn with the surface clipped, which is quicker.
    may_clip: bool = False
    #: Settings by a kind of cause's key. A kind with none is left alone, as in a plain playback.
    settings: frozenset[tuple[str, int]] = frozenset()
    earlier: tuple[EarlierGame, ...] = ()
    #: The overlay that an earlier run left, to start from.
    files: Path | None = None
    #: If given, a kind that `varies_by_line` is varied only for calls from this line.
    only: Place | None = None
    #: Up to this frame the run is not compared, and kinds that `varies_by_line` are held still.
    varies_after: int = 0
    #: The keys of the kinds that stay still after it too. A fork of a checkpoint may vary them.
    dormant: frozenset[str] = frozenset()
    #: Whether the run needs a new process, with its libraries at new addresses, and not a fork.
    is_fresh: bool = False

    @property
    def render(self) -> Render:
        return "offscreen" if self.drawn else "no"

    def setting(self, kind: str) -> int | None:
        return dict(self.settings).get(kind)

    def with_settings(self, changes: Mapping[str, int]) -> "RunConditions":
        return replace(self, settings=frozenset({**dict(self.settings), **changes}.items()))

    def changes_from(self, base: "RunConditions") -> dict[str, Any]:
        """What differs, by the name of its field or the key of its setting."""
        names = (field.name for field in fields(self) if field.name != "settings")
        ours = {name: getattr(self, name) for name in names}
        changed = {name: value for name, value in ours.items() if value != getattr(base, name)}
        return changed | dict(self.settings - base.settings)

    def with_changes(self, changes: Mapping[str, Any]) -> "RunConditions":
        own = {field.name: changes[field.name] for field in fields(self) if field.name in changes}
        return replace(self, **own).with_settings({k: changes[k] for k in changes.keys() - own})
