"""The reports for CI: junit.xml, with a case for each job, and summary.md."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ....engine.wording import duration, printable
from ....playback.tools.markdown import block, cell, code
from ..ledger import Done
from ..summary import Bug, LevelRow, Night
from . import words


def junit(night: Night) -> str:
    root, kinds = Element("testsuites", name="sim nightly"), dict[str, list[Done]]()
    for done in night.results:
        kinds.setdefault(done.job.kind, []).append(done)
    for kind, results in kinds.items():
        suite = SubElement(root, "testsuite", name=kind, timestamp=night.plan.started[:-1])
        suite.extend(_case(night, done) for done in results)
    if not night.is_finished:  # otherwise the jobs so far would read as a pass
        case = SubElement(SubElement(root, "testsuite", name="night"), "testcase", name="finished")
        SubElement(case, "error", message="The night has not finished. See -resume.")
    for each in (root, *root):
        cases = [*each.iter("testcase")]
        each.set("tests", str(len(cases)))
        each.set("time", f"{sum(float(case.get('time', 0)) for case in cases):.3f}")
        for key, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            each.set(key, str(sum(case.find(tag) is not None for case in cases)))
    del root.attrib["skipped"]  # the schema allows it only on a suite
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'


def _case(night: Night, done: Done) -> Element:
    job, outcome = done.job, done.outcome
    names = {
        "name": printable(job.name),
        "classname": printable(f"{job.kind}.{job.level.name or 'game'}"),
    }
    case = Element("testcase", names, time=f"{outcome.seconds:.3f}")
    if failures := outcome.failures:
        commands = [bug.command for bug in night.bugs if job in bug.jobs]
        lines = [line for each in failures for line in (each.title, *words.failure_lines(each), "")]
        message = printable("; ".join(each.title for each in failures))
        found = SubElement(case, "failure", type=failures[0].kind, message=message)
        found.text = printable("\n".join([*lines, *commands]))
    elif outcome.status == "not comparable":
        SubElement(case, "skipped", message=printable(f"Not comparable: {' '.join(outcome.notes)}"))
    elif outcome.status == "skipped":
        SubElement(case, "skipped", message=printable(" ".join(outcome.notes)))
    if outcome.reach:
        row = LevelRow(job.kind, job.name, (done,))
        SubElement(case, "system-out").text = printable("\n".join(words.notes(row)))
    return case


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
        if rows := [row for row in night.rows if row.kind == kind]:
            parts += f"## {title}", *_table(head, rows)
    return "\n\n".join(parts) + "\n"


def _table(head: str, rows: list[LevelRow]) -> Iterator[str]:
    """Yields the table, and then a link to the page of each search in it."""
    lines = [f"| {head} | {' | '.join(words.COLUMNS)} |", "|---" * 5 + "|"]
    lines += (
        f"| {cell(row.name)} | {row.passed}/{len(row.results)} | {row.status} "
        f"| {row.frames:,} | {duration(row.seconds)} |"
        for row in rows
    )
    yield "\n".join(lines)
    for row in rows:
        if link := words.search_page(row.shown):
            yield f"{code(row.name)} {words.notes(row)[0]}: [its page]({link})."


def _bug(bug: Bug) -> Iterator[str]:
    failure = bug.failure
    yield f"## {'New ' * bug.is_new}{failure.kind}: {code(failure.title)}"
    yield f"In {code(words.jobs(bug))}."
    yield block("\n".join([*words.failure_lines(failure), "", bug.command]))
