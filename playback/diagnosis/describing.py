"""Puts a cause together, from its kind and from what the trace shows."""

from dataclasses import replace

from ...statediff.graph import Text
from ...statediff.labels import literal
from . import locating
from .causes import IN_STEP_ADVICE, KINDS, Cause, Remark, SourceLine
from .failures import ReplayFailure
from .tracing import origins
from .tracing.blame import Blame
from .tracing.loose import plain_name

_LONGEST_VALUE = 40


def describe(
    kind: str,
    failure: ReplayFailure,
    blame: Blame | None,
    sources: list[Remark],
    evidence: list[str],
) -> Cause:
    write = locating.write_of(blame, failure) if blame else None
    is_in_draw, drawn_at = bool(write and write.is_in_draw), None
    if blame and not (sources or is_in_draw) and (variable := origins.variable_behind(blame)):
        sources = [Remark(_variable(variable), SourceLine.at(variable.read_at))]
        if variable.drawn_at and kind == "draw-changes-state":
            drawn_at = SourceLine.at(variable.drawn_at.stack[0])
            sources.append(Remark(f"draw(), which changes {variable.name}", drawn_at))
    if blame and blame.branch and not is_in_draw:
        choice = Remark("a choice that the two runs make differently", SourceLine.at(blame.branch))
        sources = [*sources, choice]
    at = drawn_at or (
        write.stack[0] if write else failure.crash or (sources[0].at if sources else None)
    )
    cause = Cause(
        kind=kind,
        advice=KINDS[kind].advice,
        file=at.file if at else None,
        line=at.line if at else None,
        write=write,
        origins=tuple(sources),
        evidence=tuple(evidence),
    )
    if not (blame and write):
        return cause
    return replace(
        cause,
        advice=IN_STEP_ADVICE.get(kind, cause.advice) if write.is_in_step else cause.advice,
        writers=locating.writers(blame, write),
        draws=locating.draws(blame, [*write.fields, *failure.fields[:3]]),
        touches=locating.touches(blame) if write.is_in_step else (),
    )


def _variable(variable: origins.Variable) -> str:
    found = variable.difference
    sides = (s if type(s) is Text else literal(s) or "" for s in (found.recorded, found.replayed))
    values = " in one run and ".join(side[:_LONGEST_VALUE] for side in sides)
    return f"{plain_name(found.field)}, which is not compared, and is {values} in the other"
