"""`sim update`: records a golden run again from its input, after an intended change."""

import contextlib
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from ...engine import UsageError
from ...engine.crash import Crash
from ...engine.shims.outside.recorded import SENT_FIELD
from ...engine.wording import shown_path
from ...statediff import Comparison, Difference
from ...statediff.compare.comparison import compare_graphs
from ...statediff.compare.schema import Migration, Schema
from ...statediff.errors import SnapshotError
from ...statediff.layout import FORMAT
from ..file import destination
from ..file.recording import Recording, damaged
from ..file.temporary import temporary_folder
from ..file.values import Values
from ..model.results import Divergence, StatusCallback
from ..model.settings import Settings
from ..run.comparer import MOST_DIFFERENCES, divergence, ignores_messages, with_messages
from .golden import as_recorded, on_current_assets, record_again, run_with_overlay

#: `changed` needs force. `unsteady` does not match itself, and `survives` was a crash.
Status = Literal["unchanged", "updated", "changed", "survives", "crashed", "unsteady", "error"]


@dataclass(frozen=True, slots=True)
class Updated:
    recording: str
    status: Status
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    renamed: tuple[tuple[str, str], ...] = ()
    #: The first frame on which values have changed or, if it is unsteady, two new runs differ.
    divergence: Divergence | None = None
    crash: Crash | None = None
    #: What has changed since the recording: files, libraries, platform.
    changes: tuple[str, ...] = ()
    #: Why it could not be read, replayed or written.
    message: str | None = None


def update(settings: Settings, force: bool, on_status: StatusCallback) -> Updated:
    try:
        return _update(settings, force, on_status)
    except UsageError as error:
        return Updated(shown_path(settings.playback or ""), "error", message=str(error))


def _update(settings: Settings, force: bool, on_status: StatusCallback) -> Updated:
    path, settings = settings.playback, as_recorded(settings)
    assert path
    name = shown_path(path)
    with temporary_folder() as folder, contextlib.closing(Recording(path)) as old:
        on_status(f"replaying {name}", 0, 0)
        settings, run = on_current_assets(settings, partial(run_with_overlay, folder=folder))
        if run.crash or run.crash_outcome == "survived":
            crash = run.crash or run.recorded_crash
            return Updated(name, "crashed" if run.crash else "survives", crash=crash)
        is_same = not run.divergence and set(run.ignored) == set(old.header.ignore)
        is_same = is_same and {*settings.into} <= {*old.header.into}
        is_same = is_same and settings.math in (None, old.header.math)
        if is_same and old.header.format == FORMAT:
            return Updated(name, "unchanged")
        fresh = folder / "fresh.simrec"
        again = record_again(settings, fresh, old.header.slim)
        if again.result != "match":
            status: Status = "crashed" if again.crash else "unsteady"
            return Updated(name, status, divergence=again.divergence, crash=again.crash)
        if again.math != (wanted := settings.math or old.header.math):
            raise UsageError(f"It cannot have {wanted} maths here. {' '.join(again.warnings)}")
        converted = (f"format {old.header.format} to {FORMAT}",) * (old.header.format != FORMAT)
        if settings.math not in (None, old.header.math):
            converted += (f"{old.header.math} maths to {settings.math}",)
        found = Updated(name, "updated", divergence=run.divergence, changes=run.changes + converted)
        differences = run.divergence.differences if run.divergence else ()
        sends_other = any(each.field.startswith(SENT_FIELD) for each in differences)
        if not (is_same or old.header.slim or sends_other):
            with contextlib.closing(Recording(fresh)) as new:
                try:
                    found = _with_field_changes(found, old, new, on_status)
                except SnapshotError as error:
                    raise damaged(name, error) from None
        if found.divergence and not force:
            return replace(found, status="changed")
        old.close()
        with destination.claimed(path):
            destination.copy(fresh, path)
        return found


def _with_field_changes(
    found: Updated, old: Recording, new: Recording, on_status: StatusCallback
) -> Updated:
    """Every frame is looked at twice: a field may appear late, and a value may change late."""
    ignore, last = new.header.ignore, min(old.frames, new.frames)
    schemas, values = (Schema(ignore), Schema(ignore)), (Values(old), Values(new))
    for number in range(last + 1):
        on_status(f"listing the fields of {found.recording}: frame {number:,} of {last:,}", 0, 0)
        for schema, side in zip(schemas, values, strict=True):
            schema.take(side[number].data)
    migration = Migration(*schemas, ignore)
    kinds = old.messages.keys() & new.messages.keys()
    found = replace(
        found,
        added=(
            *migration.added,
            *(f"emit({kind!r})" for kind in new.messages if kind not in kinds),
        ),
        removed=tuple(migration.removed),
        renamed=tuple(migration.renamed),
    )
    compares_messages = not ignores_messages(ignore)
    seconds = 0.0
    for number, (ours, theirs) in zip(range(last + 1), zip(old, new, strict=False), strict=False):
        on_status(f"comparing the values of {found.recording}: frame {number:,} of {last:,}", 0, 0)
        seconds += ours.dt
        changed = Comparison(0, ())
        if ours.hash != theirs.hash:
            graphs = migration.graphs(values[0][number].data, values[1][number].data)
            changed = compare_graphs(*graphs, ignore, MOST_DIFFERENCES)
        if compares_messages:
            sent = tuple(message for message in theirs.messages if message.type in kinds)
            changed = with_messages(changed, ours.messages, sent, MOST_DIFFERENCES)
        if number == last and not changed and _ends(old) != _ends(new):
            changed = Comparison(1, (Difference("done", _ends(old), _ends(new)),))
        if changed:
            return replace(found, divergence=divergence(number, seconds, changed, ours))
    return replace(found, divergence=None)


def _ends(recording: Recording) -> str:
    return f"on frame {recording.frames}" if recording.ending == "done" else "never"
