"""The cause of a divergence as text and as JSON, for `sim check` and `sim explain`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from .json_view import present

if TYPE_CHECKING:
    from ..playback.diagnosis.causes import Cause, Remark, SourceLine, Write

_LONGEST_SOURCE, _MOST_CALLERS = 110, 8


def lines(found: Cause, is_traced: bool = True) -> Iterator[str]:
    yield f"CAUSE {found.kind}: {found.meaning}"
    if found.write:
        yield from _write(found.write)
    elif is_traced and not found.file:
        yield "  no line of the replay was seen to write those fields on that frame"
    for origin in found.origins:
        if found.write and origin.at == found.write.stack[0]:
            yield f"  it comes from {origin.what}, on that line"
        else:
            yield f"  it comes from {origin.what}, at {_place(origin.at)}"
            yield f"      {_source(origin.at)}"
        for line in _shown(origin.library):
            yield f"    through {_place(line)}"
            yield f"      {_source(line)}"
    yield from _listed(
        "earlier lines that wrote it on that frame, any of which may differ", found.writers
    )
    yield from _listed("lines that drew from the generator", found.draws)
    yield from _listed("lines that touched the space on that frame", found.touches)
    if found.write and found.write.is_in_step and not found.touches:
        yield "  no line of the game touched the space on that frame"
    title = "tried:" if found.kind == "unknown" else "evidence:"
    for number, sentence in enumerate(found.evidence):
        yield f"  {title if not number else ' ' * len(title)} {sentence}"
    yield f"  cure: {found.advice}"


def _shown(library: tuple[SourceLine, ...]) -> list[SourceLine]:
    """The lines from the game's call inwards. A long list loses its middle."""
    inner, outer = library[: _MOST_CALLERS - 1], library[_MOST_CALLERS - 1 :]
    return [*outer[-1:], *reversed(inner)]


def _place(line: SourceLine) -> str:
    return f"{line.file}:{line.line}" + f", in {line.function}" * bool(line.function)


def _source(line: SourceLine) -> str:
    return line.source[:_LONGEST_SOURCE] + "..." * (len(line.source) > _LONGEST_SOURCE)


def _write(write: Write) -> Iterator[str]:
    yield from write_lines(write, "first written" if write.is_compared else "given its last value")
    what = ", ".join(write.fields[:2]) + ", ..." * bool(write.fields[2:]) or "a differing value"
    yield f"    which changes {what} on frame {write.frame}"
    yield from caller_lines(write)


def write_lines(write: Write, verb: str) -> Iterator[str]:
    where = " inside space.step," * write.is_in_step + " by a thread," * write.is_in_thread
    where = " in draw()," if write.is_in_draw else where
    yield f"  {verb}{where} {'at' if write.is_exact else 'near'} {_place(write.stack[0])}"
    yield f"      {_source(write.stack[0])}"


def caller_lines(write: Write) -> Iterator[str]:
    return (f"    called from {_place(caller)}" for caller in write.stack[1 : _MOST_CALLERS + 1])


def _listed(title: str, remarks: tuple[Remark, ...]) -> Iterator[str]:
    if remarks:
        yield f"  {title}:"
        yield from (f"    {_place(remark.at)}: {remark.what}" for remark in remarks)


def to_json(found: Cause) -> dict[str, Any]:
    return present(
        kind=found.kind,
        file=found.file,
        line=found.line,
        advice=found.advice,
        write=found.write and write_json(found.write),
        origins=_remarks(found.origins),
        writers=_remarks(found.writers),
        draws=_remarks(found.draws),
        touches=_remarks(found.touches),
        functions=found.functions,
        evidence=found.evidence,
    )


def write_json(write: Write) -> dict[str, Any]:
    return present(
        **asdict(write.stack[0]),
        frame=write.frame,
        fields=write.fields,
        stack=[*map(asdict, write.stack)],
        in_draw=write.is_in_draw or None,
        in_step=write.is_in_step or None,
        in_thread=write.is_in_thread or None,
        approximate=not write.is_exact or None,
    )


def _remarks(remarks: tuple[Remark, ...]) -> tuple[dict[str, Any], ...]:
    return tuple(
        {
            "what": remark.what,
            **asdict(remark.at),
            **present(package=remark.package, library=tuple(map(asdict, remark.library))),
        }
        for remark in remarks
    )
