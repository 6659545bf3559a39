"""Notes which of the game's lines use things that can differ from run to run."""

import contextlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType

from ...engine import hosts, in_place, patches, shims
from ...engine.crash import Owns
from ...engine.loading import importer, own_code
from ...engine.loading.own_files import TOOL, TOOL_PACKAGES
from ...engine.patches import Patches
from ...engine.run import Listener, Step
from ...engine.shims.callers import module_name
from ...engine.shims.files.disk import FileUse
from .tracing.places import LibraryLine, Place, package_of, place_of

_SHIMS = (f"{shims.__name__}.", patches.__name__, in_place.__name__, f"{__package__}.conditions.")
_HOSTS, _IMPORTERS = f"{hosts.__name__}.", (importer.__name__, own_code.__name__)
#: A package may make a generator as it is imported, or behind a decorator.
_LEAD_INTO_LIBRARIES = (
    "importlib",
    "_frozen_importlib",
    "_frozen_importlib_external",
    "functools",
    "contextlib",
)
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
    #: The lines of installed packages through which `place` made the call, the innermost first.
    library: tuple[LibraryLine, ...] = ()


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
        self,
        stack: contextlib.ExitStack,
        owns: Owns,
        kind: str,
        uses: Uses,
        is_varied: Callable[[Place], bool],
    ) -> None:
        super().__init__(stack, owns)
        self._kind, self._uses, self._is_varied = kind, uses, is_varied
        self.through: tuple[str, ...] = ()
        #: Whether the game's latest call came from a line that is to be varied.
        self.is_chosen = True

    def is_own(self, frame: FrameType | None, through: tuple[str, ...] = ()) -> bool:
        return self.note(frame, through)

    def note(
        self, frame: FrameType | None, through: tuple[str, ...] = (), file: FileUse | None = None
    ) -> bool:
        """Notes a use, and returns True, if the call in `frame` was made for the game."""
        place, library = self._caller(frame, self.through + through)
        if place:
            self._uses.add(Use(self._kind, place, file, tuple(library)))
            self.is_chosen = self._is_varied(place)
        return place is not None

    def _caller(
        self, frame: FrameType | None, through: tuple[str, ...]
    ) -> tuple[Place | None, list[LibraryLine]]:
        """The game's innermost line, and the lines of libraries that it called.

        If the host itself called the library, whose class is the game, it is that one's innermost.
        """
        library: list[LibraryLine] = []
        shipped: Place | None = None  # in a game that comes with this package, as a base class
        while frame and not self.owns(frame.f_code.co_filename):
            module = module_name(frame)
            top = module.partition(".")[0]
            if module.startswith(_HOSTS) and (library or shipped):
                return shipped or library[0].place, library
            if module.startswith(TOOL_PACKAGES):
                if not module.startswith(_SHIMS) and not (library and module in _IMPORTERS):
                    return None, []
            elif top in sys.stdlib_module_names:
                if top not in through and not (library and top in _LEAD_INTO_LIBRARIES):
                    return None, []
            elif package := package_of(frame):
                library.append(LibraryLine(package, place_of(frame)))
            elif top == TOOL:
                shipped = shipped or place_of(frame)
            frame = frame.f_back
        return (place_of(frame) if frame else None), library
