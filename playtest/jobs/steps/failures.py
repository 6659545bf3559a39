"""Turns a crash or a divergence into a Failure, with the marks that group failures into bugs.

A mark has a line's text and not its number, so that it is the same after an edit elsewhere.
"""

import ast
import contextlib
import linecache
import re
from dataclasses import replace
from pathlib import Path

from ....engine.crash import OUT_OF_MEMORY, Crash
from ....engine.loading.recompiling import parsed, statements
from ....engine.wording import shown_path
from ....playback.diagnosis.causes import Cause
from ....playback.diagnosis.failures import failure_of
from ....playback.model.results import Result
from ....statediff.labels import value_text
from ..values import Failure, FailurePlace

_STACK = re.compile(r'  File "(.*)", line (\d+), in (.*)')
_FRAME_CALLS = r"display\.(flip|update)\(|event\.get\("
_ROWS, _MAX_VALUE = 8, 200
#: All failures with one of these causes are one bug, whichever fields they affect.
_CHANGES = ("code-changed", "library-changed")


def place_of(file: str, line: int) -> FailurePlace:
    return FailurePlace(file, line, linecache.getline(file, line).strip())


def mark(place: FailurePlace) -> str:
    return f"{Path(place.file).name}: {place.source}"


def of_crash(crash: Crash) -> Failure:
    place = place_of(crash.file, crash.line) if crash.file and crash.line else None
    title = crash.title[:_MAX_VALUE]
    kind, where = "crash", f"{crash.function} {mark(place)}" if place else ""
    if crash.is_hang:
        place = _loop(crash) or place
        kind, where = "hang", mark(place) if place else ""
    elif crash.type == OUT_OF_MEMORY:
        kind, where = "memory", ""
    return Failure(
        kind=kind,
        title=title,
        marks=(f"{crash.type} {where}",),
        frame=crash.frame,
        place=place,
        details=crash.traceback,
    )


def _loop(crash: Crash) -> FailurePlace | None:
    """Finds the loop that hangs. The game may be stopped on any line of it, or in a callee."""
    stack = [(file, int(line)) for file, line, _ in _STACK.findall(crash.traceback)]
    home = Path(crash.file or ".").resolve().parent
    for file, line in reversed(stack):
        with contextlib.suppress(OSError, ValueError):
            if not Path(file).is_relative_to(home.parent) or "site-packages" in file:
                continue
            loops = [
                node
                for node in statements(parsed(Path(file).read_bytes()))
                if isinstance(node, ast.While) and node.lineno <= line <= (node.end_lineno or 0)
            ]
            # A script's own main loop is in every stack.
            if loops := [loop for loop in loops if not re.search(_FRAME_CALLS, ast.unparse(loop))]:
                return place_of(shown_path(file), loops[0].lineno)
    return None


def of_replay(replay: Result, cause: Cause | None, condition: str | None) -> Failure:
    """Describes a replay that diverged, or that crashed with no known cause."""
    seen, found = failure_of(replay), replay.divergence
    if replay.crash and not (cause or found):
        return replace(of_crash(replay.crash), condition=condition)
    assert seen
    differences = found.differences if found else ()
    rows = [(d.field, _value(d.recorded), _value(d.replayed)) for d in differences]
    what = seen.marks[0] if seen.marks else "the state"
    failure = Failure(
        kind="desync",
        title=f"{what} differs" if found else f"It crashes in some runs only: {what}",
        weak_marks=tuple(f"field {each}" for each in seen.marks[:_ROWS] or [what]),
        frame=seen.frame,
        table=(("field", "recorded", "replayed"), *rows[:_ROWS]) if rows else (),
        condition=condition,
        details="\n".join(f"changed since the recording: {change}" for change in replay.changes),
    )
    return _with_cause(failure, cause) if cause else failure


def _with_cause(failure: Failure, cause: Cause) -> Failure:
    place = place_of(cause.file, cause.line) if cause.file and cause.line else None
    origins = [FailurePlace(o.at.file, o.at.line, o.at.source) for o in cause.origins[:1]]
    marks: list[str] = []
    if cause.kind in _CHANGES:
        marks = [cause.kind]
    elif cause.kind != "unknown":
        marks = [f"{cause.kind} {mark(each)}" for each in (*origins, place) if each]
    sources = ((each.what, each.at) for each in cause.origins)
    lines = [f"it comes from {what}, at {at.file}:{at.line}: {at.source}" for what, at in sources]
    return replace(
        failure,
        marks=tuple(marks),
        cause=f"{cause.kind}: {cause.meaning}",
        advice=cause.advice,
        place=place,
        origin=origins[0] if origins and origins[0] != place else None,
        details="\n".join([*lines, *cause.evidence]),
    )


def _value(value: object) -> str:
    return value_text(value)[:_MAX_VALUE]
