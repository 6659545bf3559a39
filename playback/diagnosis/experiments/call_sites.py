"""Notes which of the game's lines ask for things that can differ from run to run."""

import contextlib
import sys
from dataclasses import dataclass
from types import FrameType

from ....engine import in_place, patches, shims
from ....engine.crash import Owns
from ....engine.hosts import class_loop
from ....engine.patches import Patches
from ....engine.shims.files.disk import FileUse
from ..tracing.places import Place, place_of

_ROOT = __name__.partition(".")[0]
_TOOL = tuple(f"{_ROOT}.{name}" for name in ("cli", "engine", "playback", "statediff"))
_SHIMS = (f"{shims.__name__}.", patches.__name__, in_place.__name__, f"{__package__}.varied")


@dataclass(frozen=True, slots=True)
class Use:
    #: The kind of cause that it would be.
    kind: str
    place: Place
    file: FileUse | None = None


class Uses:
    """Each use with the frame of its first time, in the order of their last times."""

    def __init__(self) -> None:
        self.frame = 0
        self.found: dict[Use, int] = {}

    def add(self, use: Use) -> None:
        self.found[use] = self.found.pop(use, self.frame)


class CallSiteRecorder(Patches):
    """Takes for the game's own any call that a library makes on its behalf, in any thread.

    Of Python's own modules only those that are named count: the rest need the real clock.
    """

    def __init__(
        self, stack: contextlib.ExitStack, owns: Owns, kind: str, uses: Uses, only: Place | None
    ) -> None:
        super().__init__(stack, owns)
        self._kind, self._uses, self._only = kind, uses, only
        self.go_betweens: tuple[str, ...] = ()
        #: Whether the last call that was the game's came from a line that is to be varied.
        self.is_chosen = True

    def is_own(self, frame: FrameType | None, through: tuple[str, ...] = ()) -> bool:
        return self.note(frame, through)

    def note(
        self,
        frame: FrameType | None,
        through: tuple[str, ...] = (),
        file: FileUse | None = None,
    ) -> bool:
        frame = self._asker(frame, self.go_betweens + through)
        if frame is not None:
            place = place_of(frame)
            self._uses.add(Use(self._kind, place, file))
            self.is_chosen = self._only in (None, place)
        return frame is not None

    def _asker(self, frame: FrameType | None, go_betweens: tuple[str, ...]) -> FrameType | None:
        """The game's innermost line or, if its `update` is inherited from a library, that one's."""
        library = None
        while frame and not self.owns(frame.f_code.co_filename):
            module = str(frame.f_globals.get("__name__"))
            if module.startswith(_TOOL) and not module.startswith(_SHIMS):
                return library if module == class_loop.__name__ else None
            if module.partition(".")[0] in sys.stdlib_module_names:
                if module.partition(".")[0] not in go_betweens:
                    return None
            elif not module.startswith(_TOOL):
                library = library or frame
            frame = frame.f_back
        return frame
