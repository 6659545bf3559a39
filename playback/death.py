"""Describes a process that died or hung, from its exit status and the stack that it left."""

import linecache
import re
import signal
import traceback
from pathlib import Path

from ..engine.crash import HANG, Crash, crash_at, without_engine
from ..engine.own_files import owns

_PLACE = re.compile(r'  File "(.*)", line (\d+) in (.*)')
_ESCAPE = re.compile(r"\\x([0-9a-f]{2})|\\u([0-9a-f]{4})|\\U([0-9a-f]{8})")
_MEANINGS = {
    "SIGABRT": "The process aborted, as pymunk does on a negative mass, friction or elasticity.",
    "SIGSEGV": "The process had a segmentation fault.",
    "SIGKILL": "The process was killed, by a program or for want of memory.",
}


def hang(frame: int, seconds: float, dump: str, folder: Path) -> Crash:
    return _crash(
        frame, HANG, f"No frame was finished in {seconds:g} s. See -timeout.", dump, folder
    )


def death(frame: int, status: int, dump: str, folder: Path) -> Crash:
    if -status not in signal.Signals.__members__.values():
        return _crash(frame, "Exit", f"The process exited with status {status}.", dump, folder)
    name = signal.Signals(-status).name
    return _crash(frame, name, _MEANINGS.get(name, f"The process died of {name}."), dump, folder)


def _crash(frame: int, kind: str, message: str, dump: str, folder: Path) -> Crash:
    stack = without_engine(_stack(dump))
    text = "Stack (most recent call last):\n" + "".join(traceback.format_list(stack))
    return crash_at(frame, kind, message, stack, text if stack else "", lambda f: owns(folder, f))


def _stack(dump: str) -> list[traceback.FrameSummary]:
    """The game's thread in what faulthandler wrote, which is the last, outermost call first."""
    threads = [found for part in dump.split("\n\n") if (found := _PLACE.findall(part))]
    linecache.clearcache()
    return [
        traceback.FrameSummary(_unescape(file), int(line), _unescape(function))
        for file, line, function in reversed(threads[-1] if threads else [])
    ]


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[found.lastindex or 0], 16)), text)
