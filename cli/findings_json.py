"""What `check`, `explain` and `shrink` find, as JSON."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from . import json_view
from .json_view import present

if TYPE_CHECKING:
    from ..playback.diagnosis.causes import Cause, Remark
    from ..playback.diagnosis.check import Checked
    from ..playback.diagnosis.explain import Explained
    from ..playback.diagnosis.provocation import ConditionRow
    from ..playback.diagnosis.shrinking.shrink import Shrunk


def _remarks(remarks: tuple[Remark, ...]) -> tuple[dict[str, Any], ...]:
    return tuple({"what": remark.what, **asdict(remark.at)} for remark in remarks)


def _cause(found: Cause) -> dict[str, Any]:
    write = found.write
    return present(
        kind=found.kind,
        file=found.file,
        line=found.line,
        advice=found.advice,
        write=write
        and present(
            **asdict(write.stack[0]),
            frame=write.frame,
            fields=write.fields,
            stack=[*map(asdict, write.stack)],
            in_draw=write.is_in_draw or None,
            in_step=write.is_in_step or None,
            in_thread=write.is_in_thread or None,
            approximate=not write.is_exact or None,
        ),
        origins=_remarks(found.origins),
        writers=_remarks(found.writers),
        draws=_remarks(found.draws),
        touches=_remarks(found.touches),
        evidence=found.evidence,
    )


def _row(row: ConditionRow) -> dict[str, Any]:
    return present(
        name=row.name,
        result=row.result,
        replays=row.replays,
        note=row.note,
        frame=row.frame if row.failed else None,
    )


def checked(found: Checked) -> dict[str, Any]:
    row = found.first_failure
    failed = row.failed if row else None
    return json_view.result(found.run) | present(
        result=found.result,
        divergence=json_view.divergence(failed.divergence)
        if failed and failed.divergence
        else None,
        crash=json_view.crash(found.run.crash or (failed.crash if failed else None)),
        condition=row and row.name,
        cause=found.cause and _cause(found.cause),
        conditions=[*map(_row, found.rows)],
        loose_state=found.loose,
    )


def explained(found: Explained) -> dict[str, Any]:
    cause = found.cause and _cause(found.cause)
    more = present(result=found.result, condition=found.condition, cause=cause)
    return json_view.result(found.replay) | more


def shrunk(found: Shrunk) -> dict[str, Any]:
    run = found.run
    return present(
        result="ok",
        game=run.game,
        frames=run.frames,
        hash=run.hash,
        recording=run.recording,
        divergence=run.divergence and json_view.divergence(run.divergence),
        crash=json_view.crash(run.crash),
        condition=found.condition,
        level=run.level,
        seed=run.seed,
        before={"frames": found.frames[0], "presses": found.presses[0]},
        after={"frames": found.frames[1], "presses": found.presses[1]},
        steps=[present(**asdict(step) | {"name": step.name or None}) for step in found.steps],
        tries=found.tries,
        stop=found.stop,
    )
