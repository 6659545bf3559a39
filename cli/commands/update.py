"""`sim update`: records golden recordings again from their inputs."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...engine.errors import UsageError
from ...engine.wording import shown_path
from ...playback.model.paths import SUFFIX, recording_path
from .. import exit_codes, failure_text, json_view, options
from ..config import find_config
from ..flags import flag
from ..json_view import present
from ..terminal import print_result, print_text, status_line

if TYPE_CHECKING:
    from ...playback.tools.update import Updated

_HEADLINES = {
    "unchanged": "{} still matches, and was left as it is",
    "updated": "UPDATED {}",
    "changed": "CHANGED {} was not updated: values have changed",
    "survives": "{} is kept as it is, as a test that the game survives",
    "crashed": "CRASH in {}, which was not updated",
    "unsteady": "FAILED to update {}: two new runs of its input differ",
}
_ADVICE = {
    "changed": "If that was meant, pass -force.",
    "unsteady": "The game is not deterministic. See sim explain.",
}
_LISTED = 20


@click.argument("names", nargs=-1, metavar="[NAME]...")
@flag("force", None, "Record again even where values have changed.")
@options.game
def run(names: tuple[str, ...], force: bool, as_json: bool, **flags: Any) -> int:
    """Record golden runs again from their inputs. By default, all in recordings/golden."""
    from ...playback.tools.update import update

    settings = options.settings(arguments=None, **flags)
    replays = [replace(settings, playback=path) for path in _recordings(names)]
    found = []
    for replay in replays:
        with status_line() as show:
            found.append(update(replay, force, show))
        if found[-1].message and len(replays) == 1:
            raise UsageError(found[-1].message)
        if not as_json:
            print_text(to_text(found[-1]))
    verdict = _verdict(found)
    if as_json:
        message = next((one.message for one in found if one.message), None)
        game, recordings = settings.game.name, [*map(to_json, found)]
        print_result(present(result=verdict, message=message, game=game, recordings=recordings))
    return exit_codes.BY_RESULT[verdict]


def _recordings(names: tuple[str, ...]) -> list[Path]:
    """A bare name is also looked for in the golden folder. A folder means every recording in it."""
    from ...playback.tools.golden import golden_in

    folder, paths = find_config().golden_folder(), []
    for name in names or (str(folder),):
        path, golden = recording_path(name), folder / f"{name}{SUFFIX}"
        if names and not Path(name).is_dir():
            paths.append(golden if golden.is_file() and not path.is_file() else path)
        elif inside := golden_in(Path(name).resolve()):
            paths += inside
        else:
            raise UsageError(
                f"There are no recordings in {shown_path(name)}. Name the ones to update."
            )
    return [*dict.fromkeys(paths)]


def _verdict(found: list[Updated]) -> str:
    statuses = {each.status for each in found}
    worst = next((status for status in ("error", "crashed") if status in statuses), None)
    return worst or ("failed" if statuses & {*_ADVICE} else "ok")


def to_text(found: Updated) -> str:
    if found.message:
        return f"Error: {found.message}"
    lines = [_HEADLINES[found.status].format(found.recording)]
    renamed = [f"{old} to {new}" for old, new in found.renamed]
    for word, names in (("added", found.added), ("removed", found.removed), ("renamed", renamed)):
        lines += (f"  {word} {name}" for name in names[:_LISTED])
        lines += [f"  {word} {len(names) - _LISTED} more"] * (len(names) > _LISTED)
    if found.divergence:
        sides = ("first", "second") if found.status == "unsteady" else ("was", "now")
        lines += failure_text.changed_values(found.divergence, sides)
    if found.crash:
        was = "it was" if found.status == "survives" else "it dies of"
        lines.append(f"  {was} {failure_text.crash_summary(found.crash)}")
    lines += (f"  changed since the recording: {change}" for change in found.changes)
    return "\n".join(lines + [f"  {_ADVICE.get(found.status)}"] * (found.status in _ADVICE))


def to_json(found: Updated) -> dict[str, Any]:
    return present(
        recording=found.recording,
        status=found.status,
        message=found.message,
        added=found.added,
        removed=found.removed,
        renamed=json_view.renames(found.renamed),
        divergence=json_view.divergence(found.divergence),
        crash=json_view.crash(found.crash),
        changes=found.changes,
    )
