"""Blames a divergence on what has changed since the recording was made."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...engine.shims.files.disk import FileUse
from ..model.results import Result
from ..run.environment import Changes, variable_title
from .cause_search import CauseSearch, Proof
from .causes import Cause, Remark, SourceLine
from .conditions import KINDS, outside_file, platform_math
from .conditions import machine as machine_rows
from .conditions.kind import CauseKind
from .locating import describe, trace
from .tracing.blame import Blame
from .tracing.places import Place

_LARGEST_ROUNDING = 1e-9
#: The first two differ in every replay, and the others are tried only if they differ.
_KNOWN_TO_DIFFER = ("wall-clock", "unseeded-random", "draw-changes-state", "hash-order")
_OTHER_SYSTEM = (
    "Look at that line for what the game takes from its system: a library that only one side has, "
    "a font, a file outside its folder, or sys.platform."
)
_ENVIRONMENT_VARIABLE = CauseKind(
    name=machine_rows.NAME,
    meaning="the state depends on an environment variable, which a replay does not restore",
    advice="Set it as it was for the recording. To have it recorded, pass it as an argument or "
    "read it from a file.",
)


class _Question(NamedTuple):
    """A line that asked the machine for something."""

    kind: CauseKind
    what: str
    place: Place


def outweighs(search: CauseSearch, failed: Result, proof: Proof) -> bool:
    """Whether something is known to have changed since the recording, and the proof's kind is not.

    A proof shows only that the game is sensitive to its kind, which may be as it was recorded.
    """
    kind, changes = proof.condition.cause, search.baseline.findings.changes
    files, asked = search.changed_files(), _asked_of_machine(search, failed)
    is_asked = kind in (each.kind for each in asked)
    if kind.name in _KNOWN_TO_DIFFER or is_asked or (files and kind is outside_file.KIND):
        return False
    # On another platform anything may differ, such as the order of a folder.
    return bool(changes.code or files or asked or (changes.foreign and not changes.platform))


def blame_changes(search: CauseSearch, failed: Result) -> Cause | None:
    """Blames the code, libraries or files that changed since the recording, if any did."""
    changes, files = search.baseline.findings.changes, search.changed_files()
    is_edited = bool(changes.code or files)
    is_upgraded = any(each.startswith(("pygame", "pymunk")) for each in changes.libraries)
    # Beside another change, maths is blamed only for a difference as small as a rounding.
    may_be_maths = _is_rounding(failed) or not (is_edited or is_upgraded)
    functions, machine = search.maths_behind() if may_be_maths else [], changes.machine(is_edited)
    asked = _asked_of_machine(search, failed)
    candidates = sum(map(bool, (changes.code, machine or functions, files, asked)))
    if not candidates:
        return None
    blame = trace(search.lab, search.seen, replace(search.under, is_fresh=False))
    # Beside another change, the machine is blamed only if the frame that failed asked it.
    near = _nearest(asked, blame)
    if asked and not functions and (candidates == 1 or (near and not changes.code)):
        kind, what, place = near or asked[0]
        sources = [Remark(what, SourceLine.at(place))]
    else:
        kind = platform_math.kind_for(functions) if functions else _kind(changes, files, blame)
        sources = file_read(search) if files else []
    evidence = [*_evidence(failed, changes, files, functions)]
    if candidates > 1 or len({each.what for each in asked}) > 1:
        evidence.append("any of these may be to blame: undo them one at a time to tell")
    cause = describe(kind, search.seen, blame, sources, evidence)
    return replace(cause, functions=tuple(functions))


def _kind(changes: Changes, files: Sequence[FileUse], blame: Blame | None) -> CauseKind:
    """Chooses between the code, a file and a library."""
    is_physics = bool(blame and blame.write.spot and blame.write.spot.is_in_step)
    is_pymunk = is_physics and any(each.startswith("pymunk") for each in changes.libraries)
    if changes.code and not is_pymunk:
        return KINDS["code-changed"]
    if files and not changes.libraries:
        return outside_file.KIND
    if not changes.libraries:
        return replace(KINDS["library-changed"], advice=_OTHER_SYSTEM)
    return KINDS["library-changed"]


def _evidence(
    failed: Result, changes: Changes, files: Sequence[FileUse], functions: Sequence[str]
) -> Iterator[str]:
    yield "two fresh replays agree with each other, and not with the recording"
    for change in failed.changes or changes.sentences():
        yield f"changed since the recording: {change}"
    for name in sorted({file.name for file in files} - {*changes.data}):
        yield f"changed since the recording: whether {name} is there"
    for function in functions:
        yield f"with only the last bit of {function} changed, the same fields differ"
    if changes.layout:
        yield f"only comments or layout changed in: {', '.join(changes.layout)}"


def _asked_of_machine(search: CauseSearch, failed: Result) -> list[_Question]:
    """The game's questions whose answers have changed. Of each sort the latest is first."""
    found = [
        _Question(_ENVIRONMENT_VARIABLE, variable_title(read.name), Place(*read[1:]))
        for read in failed.variable_reads
    ]
    first_used = search.baseline.findings.uses
    for kind in machine_rows.KINDS:
        if any(each.startswith(kind.source) for each in search.baseline.findings.changes.computer):
            uses = (use for use in search.uses(kind) if first_used[use] <= search.seen.frame)
            found += (_Question(kind, kind.source, use.place) for use in uses)
    return found


def _nearest(asked: list[_Question], blame: Blame | None) -> _Question | None:
    """The one whose line ran last before the write, on the same frame."""
    by_line = {each.place[:2]: each for each in reversed(asked)}
    lines = (place[:2] for place in (blame.lines_before() if blame else ()))
    return next((by_line[line] for line in lines if line in by_line), None)


def _is_rounding(failed: Result) -> bool:
    found = failed.divergence.differences if failed.divergence else ()
    return bool(found) and all((each.distance or 1) < _LARGEST_ROUNDING for each in found)


def file_read(search: CauseSearch) -> list[Remark]:
    paths = {file.path for file in search.changed_files() or search.written_files()}
    uses = [use for use in search.uses(outside_file.KIND) if use.file and use.file.path in paths]
    reads = [use for use in uses if use.file and not use.file.is_write] or uses
    return [Remark(f"the file {u.file.name}", SourceLine.at(u.place)) for u in reads[:1] if u.file]
