"""Fits a cause to a program's own loop, of which a replay runs only the step."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from ...engine.wording import shown_path
from ...statediff.labels import words_in
from .causes import Cause, Remark, SourceLine
from .conditions import global_random, leftover_state, unseeded_random, wall_clock
from .experiments.experiment import ExperimentPlan
from .experiments.lab import Lab
from .failures import ReplayFailure
from .locating import bare_cause
from .run_conditions import RunConditions
from .tracing.places import Place
from .tracing.syntax import functions_in, scope_of, tree_of, word

_MOST_LINES = 8
_KEEP_IN_STATE = (
    "Keep a seeded random.Random, and a count of ticks, in the state, and use only those."
)
#: Each kind that an own loop needs other words for, and the kind in those words.
OWN_LOOP_KINDS = {
    unseeded_random.KIND: replace(unseeded_random.KIND, advice=_KEEP_IN_STATE),
    wall_clock.KIND: replace(wall_clock.KIND, advice=_KEEP_IN_STATE),
    global_random.KIND: replace(
        global_random.KIND,
        meaning="the state depends on the global generators, which each process seeds differently",
        advice=_KEEP_IN_STATE,
    ),
    leftover_state.KIND: replace(
        leftover_state.KIND,
        variant="own loop",
        meaning="the step reads a variable outside the state, which other code may have changed",
        advice="Move that variable into the state.",
    ),
}


def outside_step(cause: Cause, lab: Lab, under: RunConditions, seen: ReplayFailure) -> Cause:
    """Replaces an unknown cause, if fresh replays agree with each other and not with the peer."""
    lab.announce("looking for writes outside the step")
    plan = ExperimentPlan(under, frames=seen.frame or 1, compare=False, skips_capture=True)
    outcome = lab.run_one(plan, replace(lab.settings, coverage=True))
    unreached = {each.rpartition(" ")[0] for each in outcome.result.unreached or ()}
    lines = [SourceLine.at(x) for x in _stores(outcome.findings.sources, seen, unreached)]
    what = "a line that sets it, and that the step never runs"
    evidence = ["that line was found in the source, since a replay does not run it"] * bool(lines)
    found = bare_cause("outside-step", (*cause.evidence, *evidence))
    if not lines:
        return replace(found, file=cause.file, line=cause.line, write=cause.write)
    found = replace(found, origins=tuple(Remark(what, line) for line in lines[:_MOST_LINES]))
    return found if lines[1:] else found.pointing_at(lines[0])


def _stores(files: frozenset[str], seen: ReplayFailure, unreached: set[str]) -> list[Place]:
    """The lines of unreached functions that set the field or, failing that, what holds it."""
    stores = [each for file in sorted(files) for each in _stores_in(file, unreached)]
    steps = [words_in(field) for field in seen.fields or seen.suspects]
    for back in range(1, max(map(len, steps), default=0) + 1):
        words = {each[-back] for each in steps if len(each) >= back}
        if found := [place for name, place in stores if name in words]:
            return [*dict.fromkeys(found)]
    return []


def _stores_in(file: str, unreached: set[str]) -> Iterator[tuple[str, Place]]:
    starts = {f: min(x.lineno for x in (f, *f.decorator_list)) for f in functions_in(file)}
    for node in ast.walk(tree_of(file)):
        if name := _stored(node):
            assert isinstance(node, ast.expr)
            scope = scope_of(Place(file, node.lineno, ""))
            if isinstance(scope, ast.Module):
                yield name, Place(file, node.lineno, "")
            elif f"{shown_path(file)}:{starts[scope]}" in unreached and scope.name != "__init__":
                yield name, Place(file, node.lineno, scope.name)


def _stored(node: ast.AST) -> str:
    """The attribute or key that a node sets, or whose method it calls."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        node = node.func.value
    elif isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        return ""
    key = node.slice if isinstance(node, ast.Subscript) else None
    if isinstance(key, ast.Constant) and isinstance(key.value, str):
        return key.value
    return word(node) if isinstance(node, ast.Attribute | ast.Subscript) else ""
