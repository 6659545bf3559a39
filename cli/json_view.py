"""A run's result as JSON. Keys that do not apply are left out."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ..engine.crash import Crash
from ..playback.model.results import Divergence, Result, Spread
from ..statediff import Difference
from ..statediff.labels import literal

if TYPE_CHECKING:
    from ..playback.diagnosis.shrinking.actions import Action

_WIDEST_INT_BITS = 2000


def present(**keys: Any) -> dict[str, Any]:
    """Returns the keys whose values are not None or an empty tuple."""
    return {key: value for key, value in keys.items() if value is not None and value != ()}


def value(given: object) -> Any:
    """A value that JSON cannot hold becomes the text that Python would print."""
    if isinstance(given, float) and not math.isfinite(given):
        return repr(given)
    if isinstance(given, int) and given.bit_length() > _WIDEST_INT_BITS:
        return literal(given)
    return repr(given) if isinstance(given, bytes | complex) else given


def _difference(found: Difference) -> dict[str, Any]:
    return {
        "field": found.field,
        "recorded": value(found.recorded),
        "replayed": value(found.replayed),
        **present(
            change=None if found.change == "changed" else found.change,
            distance=value(found.distance),
            ulps=found.ulps,
        ),
    }


def divergence(found: Divergence | None) -> dict[str, Any] | None:
    if found is None:
        return None
    return {
        "frame": found.frame,
        "count": found.count,
        "differences": [*map(_difference, found.differences)],
        "input": found.input,
        **present(
            complete=None if found.is_complete else False,
            suspects=tuple(map(asdict, found.suspects)),
            libraries=tuple(map(asdict, found.libraries)),
        ),
    }


def crash(found: Crash | None) -> dict[str, Any] | None:
    return present(**asdict(found) | {"traceback": found.traceback or None}) if found else None


def steps(actions: Iterable["Action"]) -> list[dict[str, Any]]:
    return [present(**asdict(action) | {"name": action.name or None}) for action in actions]


def renames(fields: Iterable[tuple[str, str]]) -> tuple[dict[str, str], ...]:
    return tuple({"from": old, "to": new} for old, new in fields)


def _spread(row: Spread) -> dict[str, Any]:
    largest = row.largest and {"field": row.largest[0], "error": value(row.largest[1])}
    complete = None if row.is_complete else False
    return present(
        frame=row.frame, count=row.count, fields=row.fields, largest=largest, complete=complete
    )


def _coverage(found: Result) -> dict[str, int] | None:
    if found.unreached is None:
        return None
    return {"reached": found.functions - len(found.unreached), "total": found.functions}


def result(found: Result) -> dict[str, Any]:
    return present(
        result=found.result,
        game=found.game,
        frames=found.frames,
        hash=found.hash,
        recording=found.recording,
        truncated=found.truncated,
        last_clean=found.last_clean,
        divergence=divergence(found.divergence),
        crash=crash(found.crash),
        level=found.level,
        seed=found.seed,
        hash_seed=found.hash_seed,
        math=found.math,
        ending=found.ending,
        recorded_frames=found.recorded_frames,
        compared=found.compared,
        recorded_crash=crash(found.recorded_crash),
        crash_outcome=found.crash_outcome,
        changes=found.changes,
        spread=tuple(map(_spread, found.spread)),
        saves=found.saves,
        stale_saves=found.stale_saves,
        unread_saves=found.unread_saves,
        changed_files=found.changed_files,
        avoided=found.avoided,
        coverage=_coverage(found),
        unreached=None if found.unreached is None else [*found.unreached],
        ignored=found.ignored,
        uncompared=tuple(map(asdict, found.uncompared)),
        warnings=found.warnings,
    )
