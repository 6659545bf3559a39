"""`sim bisect`: finds the first commit at which a recording's values change."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...engine.wording import count, some
from .. import exit_codes, failure_text, json_view, options
from ..flags import flag
from ..json_view import present
from ..terminal import print_result, status_line

if TYPE_CHECKING:
    from ...playback.tools.bisect import Bisected
    from ...playback.tools.commit_trials import Tried


@flag("good", "REV", "A commit at which it matches. Default: the one that it was recorded at.")
@flag("bad", "REV", "Default HEAD.", default="HEAD")
@options.game
@options.recording
def run(good: str | None, bad: str, as_json: bool, **flags: Any) -> int:
    """Find the first git commit at which a recording's values change."""
    from ...playback.tools.bisect import bisect

    options.take_recording(flags)
    settings = options.settings(**flags)
    with status_line(logs=True) as show:
        found = bisect(settings, good, bad, show)
    print_result(to_json(found) if as_json else to_text(found))
    return exit_codes.DIVERGED if found.culprit else exit_codes.OK


def to_text(found: Bisected) -> str:
    if found.culprit:
        lines = [*_culprit(found, found.culprit)]
    else:
        lines = [
            f"MATCH at {found.last.commit}",
            "  Changes that are not committed were not tried.",
        ]
    shown = found.culprit or found.last
    if renamed := [f"{old} to {new}" for old, new in shown.renamed]:
        lines.append(f"  taken as renamed: {some(renamed)}")
    if uncompared := (*shown.added, *shown.removed):
        lines.append(f"  added or removed, and so not compared: {some(uncompared)}")
    lines.append(
        f"  {count(found.commits, 'commit')} since {found.good}, "
        f"of which {sum(each.commit != found.good for each in found.tried)} tried"
    )
    skipped = (each for each in found.tried if each.status == "skipped")
    lines += (
        f"  skipped {x.commit}, which does not start: {x.reason.splitlines()[0]}" for x in skipped
    )
    return "\n".join(lines)


def _culprit(found: Bisected, culprit: Tried) -> Iterator[str]:
    commit = culprit.commit
    yield f"CHANGED by {commit}"
    yield f"  {commit.author}, {commit.date}" + ", a merge" * (len(commit.parents) > 1)
    if found.doubtful:
        ids = some([each.id[:12] for each in found.doubtful])
        yield f"  or by one just before it that does not start: {ids}"
    if culprit.divergence:
        yield from failure_text.changed_values(culprit.divergence, ("was", "now"))
    elif culprit.crash:
        yield f"  it dies of {failure_text.crash_summary(culprit.crash)}"


def to_json(found: Bisected) -> dict[str, Any]:
    culprit, shown = found.culprit, found.culprit or found.last
    return present(
        result="diverged" if culprit else "match",
        game=found.game,
        recording=found.recording,
        good=found.good.id,
        commit=culprit and culprit.commit.id,
        subject=culprit and culprit.commit.subject,
        divergence=culprit and json_view.divergence(culprit.divergence),
        crash=culprit and json_view.crash(culprit.crash),
        doubtful=tuple(commit.id for commit in found.doubtful),
        added=shown.added,
        removed=shown.removed,
        renamed=json_view.renames(shown.renamed),
        commits=found.commits,
        tried=[
            present(commit=each.commit.id, status=each.status, reason=each.reason or None)
            for each in found.tried
        ],
    )
