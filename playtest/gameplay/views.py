"""A gameplay test's result as JSON, as text, and as the files that are saved after a failure."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from ...engine.wording import some
from ..bots import views as bots
from .running import Tested


def stuck_on(tested: Tested) -> str | None:
    stuck = tested.standing.stuck
    return None if stuck is None else str(tested.net.transitions[stuck].goal)


def data(tested: Tested) -> dict[str, Any]:
    report, standing = tested.attempt.findings.report, tested.standing
    objectives = [
        {k: v for k, v in asdict(each.goal).items() if v}
        | {"achieved": each.number in standing.achieved}
        for each in tested.net.transitions
    ]
    found = (bots.data(report) if report else {}) | {
        "file": tested.test.name,
        "mode": tested.mode,
        "attempts": tested.attempts,
        "objectives": objectives,
        "stretches": [*map(asdict, standing.legs)],
    }
    if standing.stuck is not None:
        found |= {"objective": objectives[standing.stuck], "why": standing.cause}
    return {key: value for key, value in found.items() if key != "task"}


def headline(tested: Tested) -> str:
    report, standing = tested.attempt.findings.report, tested.standing
    assert report
    count = f"{len(standing.achieved)} of {len(tested.net.transitions)} objectives"
    number = tested.attempts
    tries = f", attempt {number}" if report.status == "PASS" else f", {number} attempts"
    about = f"{count}, {report.seconds:.1f} s, {tested.mode}" + tries * (tested.attempts > 1)
    return f"{report.status} {tested.test.name}: {about}"


def details(tested: Tested) -> Iterator[str]:
    report, standing = tested.attempt.findings.report, tested.standing
    assert report
    if standing.stuck is not None:
        yield f"objective {standing.stuck + 1}, {stuck_on(tested)}: {standing.cause}"
        yield from bots.shortfall(report)
    for leg in standing.legs if tested.test.mode == "hybrid" else ():
        achieved = f": {some(leg.achieved, 4)}" * bool(leg.achieved)
        yield f"frames {leg.first} to {leg.last} by the {leg.by}{achieved}"
    if standing.stuck is not None and tested.mode == "hybrid" and tested.test.recording:
        yield "The recorded input was tried too."
    yield from tested.notes
