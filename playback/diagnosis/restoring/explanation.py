"""Turns what the sync test found into a cause, with its evidence and its cure."""

from dataclasses import replace

from ....engine.wording import some
from ..causes import Cause, Remark, SourceLine
from ..conditions import physics_cache, save_restore
from ..failures import ReplayFailure
from ..locating import describe
from ..tracing.blame import Blame
from .findings import Fault, Finding, Observed
from .saving import COPY

_GLOBAL_GENERATORS = "random", "numpy.random"
_GENERATOR_ADVICE = (
    "Draw from a generator that is saved with the game, such as setup.rng. Or save the state of "
    "the global generator too, and set it in the load."
)
_CLOSURE_ADVICE = (
    "A lambda or a nested function is never copied, so it keeps the old game's objects. Use a "
    "bound method, such as self.hit, or functools.partial."
)
_UNCOPIED_ADVICE = (
    "A deep copy still shares a function's default arguments, a built-in's method such as "
    "items.append, a weak reference, and whatever __deepcopy__ passes on. Hold that object in a "
    "plain attribute, and let __deepcopy__ copy it."
)
#: For each fault: its evidence, and its cure if that is not the kind's own.
_EVIDENCE_AND_CURE = {
    Fault.LEFT_OUT: (
        "{field} was left out: after the load it is as it was before the load",
        "Save {field}, and set it in the load. If play never depends on it, ignore it.",
    ),
    Fault.ALTERED: (
        "the load gives {field} a value that it did not have when the game was saved",
        "Save {field} and load it exactly: the same value and type, in the same order. Objects "
        "that were one must stay one. If play never depends on it, ignore it.",
    ),
    Fault.SHARED: (
        "the save shares an object with the live game: {shared} changed as the game played on",
        "Copy that object in the save, with copy.deepcopy if it holds other objects.",
    ),
    Fault.LATER: (
        "the load restored every compared field, and the game still went another way",
        "",
    ),
    Fault.SAVE_CHANGES_GAME: (
        "the game was only saved, and not loaded",
        "Make the save read the game and change nothing, not even a random generator.",
    ),
    Fault.PHYSICS: (
        "a second run, which made up for what pymunk lost, found no fault in the save or the load",
        "",
    ),
}


def _as_failure(finding: Finding) -> ReplayFailure:
    differences = finding.divergence.differences if finding.divergence else ()
    return ReplayFailure(finding.frame, tuple(each.field for each in differences), finding.crash)


def cause_of(finding: Finding, observed: Observed, blame: Blame | None, restore: str) -> Cause:
    failure, fault = _as_failure(finding), finding.fault
    field = failure.fields[0] if failure.fields else ""
    shared = some(finding.shared, 3)
    evidence, advice = (
        words.format(field=field, shared=shared) for words in _EVIDENCE_AND_CURE[fault]
    )
    if finding.crash and fault is Fault.LATER:
        evidence = "that happens only if the game is saved and loaded"
    if field in _GLOBAL_GENERATORS and fault is Fault.LEFT_OUT:
        advice = _GENERATOR_ADVICE
    elif fault is Fault.SHARED and "<closure>" in finding.shared[0]:
        advice = _CLOSURE_ADVICE
    elif fault is Fault.SHARED and restore == COPY:
        advice = _UNCOPIED_ADVICE
    kind = physics_cache.KIND if fault is Fault.PHYSICS else save_restore.KIND
    cause = describe(kind, failure, blame, [], [evidence])
    cause = replace(cause, advice=advice or cause.advice)
    if fault is Fault.PHYSICS:  # whatever else differs is not to blame
        cause = replace(cause, origins=())
    is_save = fault in (Fault.SHARED, Fault.SAVE_CHANGES_GAME)
    place = observed.save_at if is_save else observed.load_at
    if cause.file or not place:
        return cause
    line = SourceLine.at(place)
    what = "the save" if is_save else "the load"
    return replace(cause.pointing_at(line), origins=(Remark(what, line),))
