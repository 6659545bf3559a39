"""What there is to see in a shot besides its picture. That takes time, so the last few are kept."""

from functools import lru_cache

import zstandard

from ...statediff import Comparison, Difference, Snapshot, diff
from ...statediff.errors import SnapshotError
from . import ghosts
from .ghosts import Ghost, Outlines
from .shots import Shot

_FIELDS_SHOWN = 2
_LONGEST_VALUE = 22
_KEPT = 64


def _snapshot(packed: bytes) -> Snapshot:
    return Snapshot.of([zstandard.decompress(packed)])


@lru_cache(_KEPT)
def bodies(shot: Shot) -> tuple[Outlines, Outlines]:
    """All of them, and those that never move."""
    found = ghosts.outlines(_snapshot(shot.state), shot.ignored).items() if shot.state else ()
    fixed = tuple(line for node, lines in found if ghosts.is_scenery(node) for line in lines)
    return tuple(line for _, lines in found for line in lines), fixed


@lru_cache(_KEPT)
def ghosts_in(shot: Shot) -> tuple[Ghost, ...]:
    try:
        sides = [_snapshot(side) for side in (shot.recorded, shot.state) if shot.recorded]
        return ghosts.ghosts(*(ghosts.outlines(x, shot.ignored) for x in sides)) if sides else ()
    except SnapshotError:
        return ()


@lru_cache(_KEPT)
def differences(shot: Shot) -> tuple[str, ...]:
    """The first few, in words."""
    found = shot.comparison
    if found is None and shot.recorded:
        sides = _snapshot(shot.recorded), _snapshot(shot.state)
        try:
            found = diff(*sides, ignore=shot.ignored, limit=_FIELDS_SHOWN)
        except SnapshotError as error:
            return (f"the recording is damaged here: {error}",)
    failure = [shot.camera] if isinstance(shot.camera, str) and shot.camera else []
    return (*_in_words(found), *failure) if found else ()


def _in_words(found: Comparison) -> tuple[str, ...]:
    lines = [*map(_line, found.differences[:_FIELDS_SHOWN])]
    if not found.is_complete:
        lines += (
            f"{each.field} may differ" for each in found.suspects[: _FIELDS_SHOWN - len(lines)]
        )
        return *lines, "more differs than a slim recording can name"
    more = found.count - len(lines)
    return *lines, *[f"and {more} more"] * (more > 0)


def _line(found: Difference) -> str:
    """Two floats get as few digits as tell them apart."""
    sides = found.recorded, found.replayed
    rounded = ([f"{side:.{n}g}" for side in sides] for n in range(5, 18) if found.ulps)
    recorded, now = next((pair for pair in rounded if pair[0] != pair[1]), map(_short, sides))
    return f"{found.field}: {recorded} recorded, {now} now"


def _short(value: object) -> str:
    is_huge = isinstance(value, int) and value.bit_length() > 256
    text = "<a large number>" if is_huge else repr(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."
