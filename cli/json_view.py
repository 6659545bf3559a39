"""Results as JSON. Keys that do not apply are left out."""

from __future__ import annotations

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ..playback import Crash, Divergence, Result
from ..playback.model.results import Spread
from ..statediff import Difference
from ..statediff.labels import literal

if TYPE_CHECKING:
    from ..playback.file.frames import TimedMessage
    from ..playback.tools.info import Info

_WIDEST_INT_BITS = 2000


def present(**keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None and value != ()}


def _value(value: object) -> Any:
    """What JSON has no form for is given as Python would print it."""
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value)
    if isinstance(value, int) and value.bit_length() > _WIDEST_INT_BITS:
        return literal(value)
    return repr(value) if isinstance(value, bytes | complex) else value


def _difference(found: Difference) -> dict[str, Any]:
    return {
        "field": found.field,
        "recorded": _value(found.recorded),
        "replayed": _value(found.replayed),
        **present(
            change=None if found.change == "changed" else found.change,
            distance=_value(found.distance),
            ulps=found.ulps,
        ),
    }


def divergence(found: Divergence) -> dict[str, Any]:
    differences = [*map(_difference, found.differences)]
    return {
        "frame": found.frame,
        "count": found.count,
        "differences": differences,
        "input": found.input,
        **present(
            complete=None if found.is_complete else False,
            suspects=tuple(map(asdict, found.suspects)),
        ),
    }


def crash(found: Crash | None) -> dict[str, Any] | None:
    return present(**asdict(found) | {"traceback": found.traceback or None}) if found else None


def _spread(row: Spread) -> dict[str, Any]:
    largest = row.largest and {"field": row.largest[0], "error": _value(row.largest[1])}
    complete = None if row.is_complete else False
    return present(
        frame=row.frame, count=row.count, fields=row.fields, largest=largest, complete=complete
    )


def result(found: Result) -> dict[str, Any]:
    return present(
        result=found.result,
        game=found.game,
        frames=found.frames,
        hash=found.hash,
        recording=found.recording,
        truncated=found.truncated,
        last_clean=found.last_clean,
        divergence=found.divergence and divergence(found.divergence),
        crash=crash(found.crash),
        level=found.level,
        seed=found.seed,
        hash_seed=found.hash_seed,
        ending=found.ending,
        recorded_frames=found.recorded_frames,
        compared=found.compared,
        recorded_crash=crash(found.recorded_crash),
        crash_outcome=found.crash_outcome,
        changes=found.changes,
        spread=tuple(map(_spread, found.spread)),
        saves=found.saves,
        changed_files=found.changed_files,
        avoided=found.avoided,
        unreached=None if found.unreached is None else [*found.unreached],
        ignored=found.ignored,
        uncompared=tuple(map(asdict, found.uncompared)),
        warnings=found.warnings,
    )


def _event(event: TimedMessage) -> dict[str, Any]:
    message, setting = event.message, event.message.setting
    return present(
        frame=event.frame,
        time=event.seconds,
        type=message.type,
        entity=present(name=message.entity, type=setting.entity_type) or None,
        associated=present(name=message.associated, type=setting.associated_type) or None,
        position=setting.position,
    )


def info(found: Info) -> dict[str, Any]:
    header = found.header
    return present(
        result="ok",
        game=header.game,
        frames=found.frames,
        hash=found.hash,
        recording=found.recording,
        truncated=found.ending is None,
        last_clean=found.last_clean,
        rules=header.rules,
        crash=crash(found.crash),
        level=header.level,
        seed=header.seed,
        hash_seed=header.hash_seed,
        ending=found.ending,
        timestep=header.timestep or "real",
        seconds=found.seconds,
        drawn=header.drawn,
        format=found.format,
        size=found.size,
        fields=found.fields,
        messages=found.messages,
        trace=None if found.trace is None else [*map(_event, found.trace)],
        field_names=found.field_names,
        saves=found.saves or None,
        arguments=header.arguments,
        pixels=header.pixels or None,
        slim=header.slim or None,
        code=found.code,
        build=header.build,
        versions=header.versions,
        platform=header.platform,
        created=header.created,
        ignored=header.ignore,
        uncompared=tuple(map(asdict, found.uncompared)),
        warnings=found.warnings,
    )
