"""Describes a game's crash, with the engine's own calls removed from the traceback."""

import os
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from types import FrameType

from .errors import UsageError
from .wording import shown_path

#: Returns whether a source file is the game's own code, and not a library's or ours.
Owns = Callable[[str], bool]
Stack = Sequence[traceback.FrameSummary]

_ENGINE = os.path.dirname(os.path.realpath(__file__))
_HOSTS = os.path.join(_ENGINE, "hosts")
_ENTRIES = [
    os.path.join(_HOSTS, *name.split("/"))
    for name in ("class_loop.py", "own_loop.py", "script/main_module.py")
]
_COLLECTOR = os.path.join(_ENGINE, "garbage.py")
_CAPTURE_CODE = (
    os.path.join(_ENGINE, "run.py"),
    os.path.join(_HOSTS, "script", "state.py"),
    os.path.join(os.path.dirname(_ENGINE), "statediff"),
)
_LONGEST_TEXT = 20_000

HANG, OUT_OF_MEMORY = "Hang", "OutOfMemory"


@dataclass(frozen=True, slots=True)
class Crash:
    frame: int
    #: An exception's class, a signal's name, `Exit`, `Hang` or `OutOfMemory`.
    type: str
    message: str
    #: The innermost place in the game's own code.
    file: str | None = None
    line: int | None = None
    function: str | None = None
    traceback: str = ""

    @property
    def title(self) -> str:
        """One line, for a list of failures."""
        whole = f"{self.type}: {self.message}".removesuffix(": ")
        return "A frame never ends" if self.is_hang else whole.splitlines()[0]

    @property
    def is_hang(self) -> bool:
        return self.type == HANG

    def is_like(self, other: "Crash") -> bool:
        """Whether both are the same crash. Lines may differ, and so may a hang's function."""
        if self.type == other.type == OUT_OF_MEMORY:  # it may be noticed on any frame
            return True
        if (self.frame, self.type) != (other.frame, other.type):
            return False
        return self.is_hang or self.function == other.function


class GameCrashedError(Exception):
    def __init__(self, crash: Crash) -> None:
        super().__init__(crash.message)
        self.crash = crash


def is_clean_exit(error: BaseException | None) -> bool:
    return isinstance(error, SystemExit) and not error.code


def is_interrupt(error: BaseException | None) -> bool:
    """Whether it is Ctrl-C or the debugger's `q`. Comparing by name avoids importing bdb."""
    return isinstance(error, KeyboardInterrupt) or type(error).__name__ == "BdbQuit"


def _real(file: str) -> str:
    """Resolves a path. In a packaged build our own files have relative paths."""
    is_ours = file.replace("\\", "/").startswith(f"{__name__.partition('.')[0]}/")
    return os.path.realpath(os.path.join(_ENGINE, "..", "..", file) if is_ours else file)


def without_engine(stack: Stack) -> list[traceback.FrameSummary]:
    """Returns the stack from the engine's call into the game onwards, without the shims."""
    files = [_real(place.filename) for place in stack]
    entries = [n for n, file in enumerate(files) if file in _ENTRIES]
    start = entries[-1] + 1 if entries else 0
    return [stack[n] for n in range(start, len(stack)) if not files[n].startswith(_ENGINE + os.sep)]


def crash_at(frame: int, kind: str, message: str, stack: Stack, text: str, owns: Owns) -> Crash:
    own = [place for place in stack if owns(place.filename)] or stack
    crash = Crash(frame, kind, message[:_LONGEST_TEXT], traceback=text[-_LONGEST_TEXT:])
    if not own:
        return crash
    place = own[-1]
    return replace(crash, file=shown_path(place.filename), line=place.lineno, function=place.name)


def crash_from(error: BaseException, frame: int, owns: Owns) -> Crash:
    report = traceback.TracebackException.from_exception(error)
    report.stack = traceback.StackSummary.from_list(without_engine(report.stack))
    # The report's text, unlike str(error), survives a broken __str__.
    message, text = str(report), "".join(report.format())
    return crash_at(frame, type(error).__name__, message, report.stack, text, owns)


def crash_of(error: Exception, frame: int, owns: Owns) -> Crash | None:
    """Returns the crash that an error out of a run stands for, or None if it is not the game's."""
    if isinstance(error, GameCrashedError):
        return error.crash
    return crash_from(error, frame, owns) if _raised_by_game(error, owns) else None


def _raised_by_game(error: Exception, owns: Owns) -> bool:
    """Whether the game's code raised this in the middle of ours, as a signal handler may."""
    files = [place.filename for place in traceback.extract_tb(error.__traceback__)]
    return not isinstance(error, UsageError) and bool(files) and owns(files[-1])


def is_tools_fault(stack: Stack, owns: Owns) -> bool:
    """Whether a process that died with this stack was taking or comparing the state."""
    for place in reversed(stack):
        file = _real(place.filename)
        if owns(place.filename) or file == _COLLECTOR:  # which frees the game's objects
            return False
        if file.startswith(_CAPTURE_CODE):
            return True
    return False


def innermost_own(frame: FrameType | None, owns: Owns) -> FrameType | None:
    """Returns the nearest stack frame in the game's own code, from `frame` outwards."""
    while frame and not owns(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def describe_error(error: BaseException, owns: Owns) -> str:
    """Returns the error's type and text for a message, followed by `describe_place`."""
    return f"{type(error).__name__}: {error}{describe_place(error, owns)}"


def describe_place(error: BaseException, owns: Owns) -> str:
    """Returns a line for a message that says where in the game's code the error was raised."""
    own = [place for place in traceback.extract_tb(error.__traceback__) if owns(place.filename)]
    if isinstance(error, SyntaxError) or not own:
        return ""
    return f"\n  at {shown_path(own[-1].filename)}:{own[-1].lineno}: {own[-1].line}"
