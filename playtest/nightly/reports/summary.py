"""summary.md, as for a CI job's summary or a chat message."""

from collections.abc import Iterator

from ....engine.wording import duration
from ....playback.tools.markdown import block, cell, code
from ..summary import Bug, Night
from . import words


def summary(night: Night) -> str:
    parts = [
        f"# {words.headline(night)}",
        f"{code(night.plan.target.game)}: {', '.join(words.overview(night))}.",
        *(f"Warning: {code(warning)}" for warning in night.warnings),
        *(part for bug in night.bugs for part in _bug(bug)),
    ]
    if night.fixed:
        parts += "## Fixed", "\n".join(f"- {code(known.title)}" for known in night.fixed)
    for kind, (title, head) in words.TABLES.items():
        rows = [
            f"| {cell(row.name)} | {row.passed}/{len(row.results)} | {row.status} "
            f"| {row.frames:,} | {duration(row.seconds)} |"
            for row in night.rows
            if row.kind == kind
        ]
        heads = [f"| {head} | {' | '.join(words.COLUMNS)} |", "|---" * 5 + "|"]
        parts += [f"## {title}", "\n".join(heads + rows)] * bool(rows)
    return "\n\n".join(parts) + "\n"


def _bug(bug: Bug) -> Iterator[str]:
    failure = bug.failure
    yield f"## {'New ' * bug.is_new}{failure.kind}: {code(failure.title)}"
    yield f"In {code(words.jobs(bug))}."
    yield block("\n".join([*words.told(failure), "", bug.command]))
