"""Describes a process that died or hung, from its exit status and the stack that it left."""

import linecache
import re
import signal
import traceback

from ...engine.crash import (
    HANG,
    OUT_OF_MEMORY,
    Crash,
    Owns,
    crash_at,
    is_tools_fault,
    without_engine,
)

TOOL_FAILED = "simreplay itself failed, and not the game. Please report this."

_PLACE = re.compile(r'  File "(.*)", line (\d+) in (.*)')
_NEXT_THREAD = re.compile(r"\n\n|\(most recent call first\):")
_ESCAPE = re.compile(r"\\x([0-9a-f]{2})|\\u([0-9a-f]{4})|\\U([0-9a-f]{8})")
_MEANINGS = {
    "SIGABRT": (
        "The process aborted. If it uses pymunk, look for a negative mass, friction or elasticity."
    ),
    "SIGSEGV": "The process had a segmentation fault.",
    "SIGKILL": "The process was killed, by a program or for want of memory.",
}

#: How faulthandler begins a dump.
_SIGNAL_BY_DUMP_TEXT = {
    "error: segmentation fault": "SIGSEGV",
    "exception: access violation": "SIGSEGV",
    "error: bus error": "SIGBUS",
    "error: floating": "SIGFPE",
    "error: illegal instruction": "SIGILL",
    "fatal python error": "SIGABRT",
}


def hang(seconds: float, frame: int, dump: str, is_own: Owns) -> Crash:
    message = f"No frame was finished in {seconds:g} s. See -timeout."
    return _crash(frame, HANG, message, dump, is_own)


def out_of_memory(megabytes: int, frame: int, dump: str, is_own: Owns) -> Crash:
    message = f"The process took more than {megabytes:,} MB. See -memory."
    return _crash(frame, OUT_OF_MEMORY, message, dump, is_own)


def death(frame: int, status: int, dump: str, is_own: Owns) -> Crash:
    if -status not in signal.Signals.__members__.values():
        # On Windows an abort or a fault is only a status, and the dump says which it was.
        if status and (said := crash_from_dump(frame, dump, is_own)):
            return said
        message = f"The process exited with status {status}."
        return _crash(frame, "Exit", message, dump, is_own)
    return _signalled(frame, signal.Signals(-status).name, dump, is_own)


def tool_failure(dump: str, is_own: Owns) -> str | None:
    """What to tell the user, if the process had a fault and that was in the tool's own code."""
    name, stack = _fault_named(dump), _stack(dump)
    if not (name and is_tools_fault(stack, is_own)):
        return None
    return f"{TOOL_FAILED} It died of {name} at:\n{''.join(traceback.format_list(stack[-12:]))}"


def _fault_named(dump: str) -> str | None:
    return next(
        (name for words, name in _SIGNAL_BY_DUMP_TEXT.items() if words in dump.lower()), None
    )


def crash_from_dump(frame: int, dump: str, is_own: Owns) -> Crash | None:
    """The crash of a process with no supervisor. None if it left no dump, as when killed."""
    name = _fault_named(dump)
    return _signalled(frame, name, dump, is_own) if name else None


def _signalled(frame: int, name: str, dump: str, is_own: Owns) -> Crash:
    return _crash(frame, name, _MEANINGS.get(name, f"The process died of {name}."), dump, is_own)


def _crash(frame: int, kind: str, message: str, dump: str, is_own: Owns) -> Crash:
    stack = without_engine(_stack(dump))
    text = "Stack (most recent call last):\n" + "".join(traceback.format_list(stack))
    return crash_at(frame, kind, message, stack, text if stack else "", is_own)


def _stack(dump: str) -> list[traceback.FrameSummary]:
    """The game's thread in what faulthandler wrote, which is the last, outermost call first."""
    parts = _NEXT_THREAD.split(dump)
    threads = [found for part in parts if (found := _PLACE.findall(part))]
    linecache.clearcache()
    return [
        traceback.FrameSummary(_unescape(file), int(line), _unescape(function))
        for file, line, function in reversed(threads[-1] if threads else [])
    ]


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[found.lastindex or 0], 16)), text)
