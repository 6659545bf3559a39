"""The public functions. Each imports what it needs, so that importing the package is quick."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from .difference import Comparison, merged
from .registry import registered
from .snapshots import Snapshot

T = TypeVar("T")


def register(kind: type[T], read: Callable[[T], object]) -> None:
    """Compares objects of this type, and of its subclasses, by what `read` gives for them.

    A dict with string keys gives fields named like attributes; any other value stands for the
    object. `read` must change nothing. Register before the run starts: at import is best.
    """
    if not isinstance(kind, type) or not callable(read):
        raise TypeError("register() takes a class, and a function of one of its objects.")
    registered[kind] = read


def snapshot(world: object, *, ignore: Iterable[str] = ()) -> Snapshot:
    """Every field that `world` reaches, as it is now."""
    from .capture import Capture

    capture = Capture(ignore=[ignore] if isinstance(ignore, str) else ignore)
    taken = capture(world)
    taken.dropped_weak = capture.dropped_weak
    return taken


def diff(
    recorded: object,
    replayed: object,
    *,
    ignore: Iterable[str] = (),
    limit: int = 50,
    before: Snapshot | None = None,
) -> Comparison:
    """How two worlds, or snapshots of them, differ. It lists up to `limit` differences.

    The result's `uncompared` has what could not be compared, whether or not they differ.
    `before` is the recorded world a frame earlier, which helps to put the origin first.
    """
    from .compare.comparison import compare
    from .compare.survey import SnapshotSurvey

    patterns = [ignore] if isinstance(ignore, str) else [*ignore]
    first, second = (
        side if type(side) is Snapshot else snapshot(side, ignore=patterns)
        for side in (recorded, replayed)
    )
    found = compare(first.data, second.data, patterns, limit, before.data if before else None)
    sides = dict.fromkeys((side.data, side.dropped_weak) for side in (first, second))
    listed = (
        item for data, weak in sides for item in SnapshotSurvey(data, patterns).uncompared(weak)
    )
    return replace(found, uncompared=merged(listed))
