"""Puts a crash or a divergence in a report's terms, with the marks by which it is one bug.

A mark has a line's text and not its number, so that it is the same after an edit elsewhere.
"""

import ast
import contextlib
import linecache
import re
from dataclasses import replace
from pathlib import Path

from ....engine.crash import OUT_OF_MEMORY, Crash
from ....engine.wording import shown_path
from ....playback.diagnosis.causes import Cause
from ....playback.diagnosis.failures import failure_of
from ....playback.model.results import Result
from ....statediff.graph import Text
from ....statediff.labels import literal
from ..values import Failure, FailurePlace

_STACK = re.compile(r'  File "(.*)", line (\d+), in (.*)')
_PRESENTS = r"display\.(flip|update)\(|event\.get\("
_ROWS, _LONGEST_VALUE = 8, 200
#: Where one of these is the cause, it is the one thing that is wrong, whatever it has touched.
_CHANGES = ("code-changed", "library-changed")


def place_of(file: str, line: int) -> FailurePlace:
    return FailurePlace(file, line, linecache.getline(file, line).strip())


def mark(place: FailurePlace) -> str:
    return f"{Path(place.file).name}: {place.source}"


def of_crash(crash: Crash) -> Failure:
    place = place_of(crash.file, crash.line) if crash.file and crash.line else None
    title = f"{crash.type}: {crash.message}".removesuffix(": ").splitlines()[0][:_LONGEST_VALUE]
    kind, where = "crash", f"{crash.function} {mark(place)}" if place else ""
    if crash.is_hang:
        place = _loop(crash) or place
        kind, title, where = "hang", "A frame never ends", mark(place) if place else ""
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
    """A hang is caught on any line of its loop, or in any function that the loop calls."""
    stack = [(file, int(line)) for file, line, _ in _STACK.findall(crash.traceback)]
    home = Path(crash.file or ".").resolve().parent
    for file, line in reversed(stack):
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            if not Path(file).is_relative_to(home.parent) or "site-packages" in file:
                continue
            loops = [
                node
                for node in ast.walk(ast.parse(Path(file).read_bytes()))
                if isinstance(node, ast.While) and node.lineno <= line <= (node.end_lineno or 0)
            ]
            # A script's own main loop is in every stack.
            if loops := [loop for loop in loops if not re.search(_PRESENTS, ast.unparse(loop))]:
                return place_of(shown_path(file), loops[0].lineno)
    return None


def of_replay(replay: Result, cause: Cause | None, condition: str | None) -> Failure:
    """A replay that has diverged or, with no cause to it, simply crashed."""
    seen, found = failure_of(replay), replay.divergence
    if replay.crash and not (cause or found):
        return replace(of_crash(replay.crash), condition=condition)
    assert seen
    rows = (
        [(d.field, _value(d.recorded), _value(d.replayed)) for d in found.differences]
        if found
        else []
    )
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
    origins = [
        FailurePlace(each.at.file, each.at.line, each.at.source) for each in cause.origins[:1]
    ]
    marks: list[str] = []
    if cause.kind in _CHANGES:
        marks = [cause.kind]
    elif cause.kind != "unknown":
        marks = [f"{cause.kind} {mark(each)}" for each in (*origins, place) if each]
    told = [
        f"it comes from {r.what}, at {r.at.file}:{r.at.line}: {r.at.source}" for r in cause.origins
    ]
    return replace(
        failure,
        marks=tuple(marks),
        cause=f"{cause.kind}: {cause.meaning}",
        advice=cause.advice,
        place=place,
        origin=origins[0] if origins and origins[0] != place else None,
        details="\n".join([*told, *cause.evidence]),
    )


def _value(value: object) -> str:
    return (repr(value) if type(value) is Text else literal(value) or "")[:_LONGEST_VALUE]
