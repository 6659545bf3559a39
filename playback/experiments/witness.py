"""Notes which of the game's lines ask for things that can differ from run to run."""

import contextlib
import sys
from dataclasses import dataclass
from types import FrameType

from ...engine import stand_ins
from ...engine.crash import Owns
from ...engine.script import __name__ as _SCRIPT_HOST
from ...engine.stand_ins.overlay import FileUse
from ...engine.stand_ins.patches import Patches
from ..tracing.places import Place, place_of

_TOOL = __name__.partition(".")[0]
_STAND_INS = (stand_ins.__name__, f"{_SCRIPT_HOST}.limits", f"{__package__}.varied")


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


class Witness(Patches):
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
        while frame and not self.owns(frame.f_code.co_filename):
            if not _is_passing_on(frame, self.go_betweens + through):
                return False
            frame = frame.f_back
        if frame is not None:
            place = place_of(frame)
            self._uses.add(Use(self._kind, place, file))
            self.is_chosen = self._only in (None, place)
        return frame is not None


def _is_passing_on(frame: FrameType, go_betweens: tuple[str, ...]) -> bool:
    module = str(frame.f_globals.get("__name__"))
    package = module.partition(".")[0]
    if frame.f_code.co_filename == "<string>":  # such as a dataclass's `__init__`
        return True
    if package == _TOOL:
        return module.startswith(_STAND_INS)
    return package in go_betweens or package not in sys.stdlib_module_names
