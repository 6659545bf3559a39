"""Notes which of the game's lines use things that can differ from run to run."""

import contextlib
import sys
from dataclasses import dataclass
from types import FrameType

from ...engine import in_place, patches, shims
from ...engine.crash import Owns
from ...engine.hosts import class_loop, environment
from ...engine.loading.own_files import TOOL_PACKAGES
from ...engine.patches import Patches
from ...engine.run import Listener, Step
from ...engine.shims.files.disk import FileUse
from .tracing.places import Place, place_of

_SHIMS = (f"{shims.__name__}.", patches.__name__, in_place.__name__, f"{__package__}.conditions.")
_HOSTS = (class_loop.__name__, environment.__name__)
#: The standard modules through which a game reaches files and folders.
FILE_MODULES = (
    *("os", "posixpath", "ntpath", "genericpath", "pathlib", "glob", "shutil", "codecs"),
    *("shelve", "dbm", "configparser", "gzip", "zipfile", "contextlib", "xml", "fileinput"),
    *("bz2", "lzma", "tarfile"),
)


@dataclass(frozen=True, slots=True)
class Use:
    #: The name of the kind of cause.
    kind: str
    place: Place
    file: FileUse | None = None


class Uses(Listener):
    """Maps each use to the frame on which it first happened. The most recent use is last."""

    def __init__(self) -> None:
        self.frame = 0
        self.found: dict[Use, int] = {}

    def before(self, step: Step) -> None:
        self.frame = step.frame

    def add(self, use: Use) -> None:
        self.found[use] = self.found.pop(use, self.frame)


class CallSiteRecorder(Patches):
    """Patches that note each call from the game, or from a library that it called, in any thread.

    A call made by a standard module counts only if `through` names it: the rest need real clocks.
    """

    def __init__(
        self, stack: contextlib.ExitStack, owns: Owns, kind: str, uses: Uses, only: Place | None
    ) -> None:
        super().__init__(stack, owns)
        self._kind, self._uses, self._only = kind, uses, only
        self.through: tuple[str, ...] = ()
        #: Whether the game's latest call came from a line that is to be varied.
        self.is_chosen = True

    def is_own(self, frame: FrameType | None, through: tuple[str, ...] = ()) -> bool:
        return self.note(frame, through)

    def note(
        self, frame: FrameType | None, through: tuple[str, ...] = (), file: FileUse | None = None
    ) -> bool:
        """Notes a use, and returns True, if the call in `frame` was made for the game."""
        frame = self._caller(frame, self.through + through)
        if frame is not None:
            place = place_of(frame)
            self._uses.add(Use(self._kind, place, file))
            self.is_chosen = self._only in (None, place)
        return frame is not None

    def _caller(self, frame: FrameType | None, through: tuple[str, ...]) -> FrameType | None:
        """The game's innermost frame, or the library's if the game inherits `update` from one."""
        library = None
        while frame and not self.owns(frame.f_code.co_filename):
            module = str(frame.f_globals.get("__name__"))
            if module.startswith(TOOL_PACKAGES) and not module.startswith(_SHIMS):
                return library if module.startswith(_HOSTS) else None
            if module.partition(".")[0] in sys.stdlib_module_names:
                if module.partition(".")[0] not in through:
                    return None
            elif not module.startswith(TOOL_PACKAGES):
                library = library or frame
            frame = frame.f_back
        return frame
