"""`sim update`: records a golden run again from its input, after an intended change."""

import contextlib
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from ...engine import UsageError
from ...engine.crash import Crash
from ...engine.wording import shown_path
from ...statediff.errors import SnapshotError
from ...statediff.layout import FORMAT
from ..file import destination
from ..file.recording import Recording, damaged
from ..file.temporary import temporary_folder
from ..model.results import Divergence, StatusCallback
from ..model.settings import Settings
from .golden import (
    as_recorded,
    diverged_in_sends,
    on_current_assets,
    record_again,
    run_with_overlay,
)
from .value_changes import ValueComparison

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
        math = settings.math or old.header.math
        is_same = is_same and math == old.header.math
        if is_same and old.header.format == FORMAT:
            return Updated(name, "unchanged")
        fresh = folder / "fresh.simrec"
        again = record_again(settings, fresh, old.header.slim)
        if again.result != "match":
            status: Status = "crashed" if again.crash else "unsteady"
            return Updated(name, status, divergence=again.divergence, crash=again.crash)
        if again.math != math:
            raise UsageError(f"It cannot have {math} maths here. {' '.join(again.warnings)}")
        converted = (f"format {old.header.format} to {FORMAT}",) * (old.header.format != FORMAT)
        if math != old.header.math:
            converted += (f"{old.header.math} maths to {math}",)
        found = Updated(name, "updated", divergence=run.divergence, changes=run.changes + converted)
        if not (is_same or old.header.slim or diverged_in_sends(run)):
            with contextlib.closing(Recording(fresh)) as new:
                try:
                    found = _with_field_changes(found, ValueComparison(old, new, on_status))
                except SnapshotError as error:
                    raise damaged(name, error) from None
        if found.divergence and not force:
            return replace(found, status="changed")
        old.close()
        with destination.claimed(path):
            destination.copy(fresh, path)
        return found


def _with_field_changes(found: Updated, compared: ValueComparison) -> Updated:
    return replace(
        found,
        added=compared.added,
        removed=tuple(compared.migration.removed),
        renamed=tuple(compared.migration.renamed),
        divergence=compared.first_change(),
    )
