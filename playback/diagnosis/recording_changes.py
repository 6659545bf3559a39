"""Blames a divergence on what has changed since the recording was made."""

from dataclasses import replace

from ..model.results import Result
from .cause_search import CauseSearch
from .causes import Cause, Remark, SourceLine
from .conditions import KINDS, outside_file, platform_math
from .locating import describe, trace

_LARGEST_ROUNDING = 1e-9
_OTHER_SYSTEM = (
    "Look at that line for what the game takes from its system: a library that only one side has, "
    "a font, a file outside its folder, or sys.platform."
)


def blame_changes(search: CauseSearch, failed: Result) -> Cause | None:
    """Blames the code, libraries or files that changed since the recording, if any did."""
    changes, files = search.baseline.findings.changes, search.changed_files()
    is_edited = bool(changes.code or files)
    is_upgraded = any(each.startswith(("pygame", "pymunk")) for each in changes.libraries)
    # Beside another change, maths is blamed only for a difference as small as a rounding.
    may_be_maths = _is_rounding(failed) or not (is_edited or is_upgraded)
    functions, machine = search.maths_behind() if may_be_maths else [], changes.machine(is_edited)
    candidates = sum(map(bool, (changes.code, machine or functions, files)))
    if not candidates:
        return None
    blame = trace(search.lab, search.seen, replace(search.under, is_fresh=False))
    is_physics = bool(blame and blame.write.spot and blame.write.spot.is_in_step)
    if functions:
        kind = platform_math.kind_for(functions)
    elif changes.code and not (
        is_physics and any(c.startswith("pymunk") for c in changes.libraries)
    ):
        kind = KINDS["code-changed"]
    elif files and not changes.libraries:
        kind = outside_file.KIND
    else:
        kind = KINDS["library-changed"]
        if all(each.startswith("the platform") for each in machine):
            kind = replace(kind, advice=_OTHER_SYSTEM)
    unlisted = sorted({file.name for file in files} - {*changes.data})
    listed = [
        *(failed.changes or changes.sentences()),
        *map("whether {} is there".format, unlisted),
    ]
    evidence = ["two fresh replays agree with each other, and not with the recording"]
    evidence += (f"changed since the recording: {change}" for change in listed)
    evidence += (
        f"with only the last bit of {x} changed, the same fields differ" for x in functions
    )
    if changes.layout:
        evidence.append(f"only comments or layout changed in: {', '.join(changes.layout)}")
    if candidates > 1:
        evidence.append("any of these may be to blame: undo them one at a time to tell")
    cause = describe(kind, search.seen, blame, file_read(search) if files else [], evidence)
    return replace(cause, functions=tuple(functions))


def _is_rounding(failed: Result) -> bool:
    found = failed.divergence.differences if failed.divergence else ()
    return bool(found) and all((each.distance or 1) < _LARGEST_ROUNDING for each in found)


def file_read(search: CauseSearch) -> list[Remark]:
    paths = {file.path for file in search.changed_files() or search.written_files()}
    uses = [use for use in search.uses(outside_file.KIND) if use.file and use.file.path in paths]
    reads = [use for use in uses if use.file and not use.file.is_write] or uses
    return [Remark(f"the file {u.file.name}", SourceLine.at(u.place)) for u in reads[:1] if u.file]
