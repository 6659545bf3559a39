"""What `sim update` did, as text and as JSON."""

from typing import Any

from ..playback.tools.update import Updated
from . import failure_text, json_view

_HEADS = {
    "unchanged": "{} still matches, and was left as it is",
    "updated": "UPDATED {}",
    "changed": "CHANGED {} was not updated: values have changed",
    "survives": "{} is kept as it is, as a test that the game survives",
    "crashed": "CRASH in {}, which was not updated",
    "unsteady": "FAILED to update {}: two new runs of its input differ",
}
_NEXT = {
    "changed": "If that was meant, pass -force.",
    "unsteady": "The game is not deterministic. See sim explain.",
}
_LISTED = 20


def verdict(found: list[Updated]) -> str:
    statuses = {each.status for each in found}
    worst = next((status for status in ("error", "crashed") if status in statuses), None)
    return worst or ("failed" if statuses & {*_NEXT} else "ok")


def text(found: Updated) -> str:
    if found.message:
        return f"Error: {found.message}"
    lines = [_HEADS[found.status].format(found.recording)]
    renamed = [f"{old} to {new}" for old, new in found.renamed]
    for word, names in (("added", found.added), ("removed", found.removed), ("renamed", renamed)):
        lines += (f"  {word} {name}" for name in names[:_LISTED])
        lines += [f"  {word} {len(names) - _LISTED} more"] * (len(names) > _LISTED)
    if found.divergence:
        sides = ("first", "second") if found.status == "unsteady" else ("was", "now")
        lines.append(f"  values first differ on frame {found.divergence.frame}:")
        lines += (f"  {line}" for line in failure_text.differences(found.divergence, sides))
    if found.crash:
        was = "it was" if found.status == "survives" else "it dies of"
        lines.append(f"  {was} {failure_text.crash_summary(found.crash)}")
    lines += (f"  changed since the recording: {change}" for change in found.changes)
    return "\n".join(lines + [f"  {_NEXT.get(found.status)}"] * (found.status in _NEXT))


def data(game: str, found: list[Updated]) -> dict[str, Any]:
    message = next((each.message for each in found if each.message), None)
    recordings = [*map(_one, found)]
    return json_view.present(
        result=verdict(found), message=message, game=game, recordings=recordings
    )


def _one(found: Updated) -> dict[str, Any]:
    return json_view.present(
        recording=found.recording,
        status=found.status,
        message=found.message,
        added=found.added,
        removed=found.removed,
        renamed=tuple({"from": old, "to": new} for old, new in found.renamed),
        divergence=found.divergence and json_view.divergence(found.divergence),
        crash=json_view.crash(found.crash),
        changes=found.changes,
    )
