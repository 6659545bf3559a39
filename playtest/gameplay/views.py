"""A gameplay test's result as JSON, as text, and as the files that are saved after a failure."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...engine import UsageError
from ...engine.wording import some
from ...playback.file.destination import export
from ..bots import views as bots
from . import net_views
from .running import Tested

FOLDER = Path("recordings", "failed")
_NET_KINDS = (".png", ".dot", ".gv")


def stuck_on(tested: Tested) -> str | None:
    stuck = tested.standing.stuck
    return None if stuck is None else str(tested.net.transitions[stuck].goal)


def data(tested: Tested) -> dict[str, Any]:
    report, standing = tested.attempt.findings.report, tested.standing
    objectives = [
        bots.non_empty(**asdict(each.goal)) | {"achieved": each.number in standing.achieved}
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
    about = f"{count}, {report.seconds:.1f} s, {tested.mode}" + tries * (number > 1)
    return f"{report.status} {tested.test.name}: {about}"


def details(tested: Tested) -> Iterator[str]:
    report, standing = tested.attempt.findings.report, tested.standing
    assert report
    if standing.stuck is not None:
        yield f"objective {standing.stuck + 1}, {stuck_on(tested)}: {standing.cause}"
        yield from bots.failure_lines(report)
        yield from bots.speed(report)
    for leg in standing.legs if tested.test.mode == "hybrid" else ():
        achieved = f": {some(leg.achieved, 4)}" * bool(leg.achieved)
        yield f"frames {leg.first} to {leg.last} by the {leg.by}{achieved}"
    if standing.stuck is not None and tested.mode == "hybrid" and tested.test.recording:
        yield "The recorded input was tried too."
    yield from tested.notes


def check_net_name(name: str) -> Path:
    if Path(name).suffix.lower() not in _NET_KINDS:
        raise UsageError(f"-net names a .png or a .dot file, and not {name!r}.")
    return Path(name).expanduser()


def export_net(tested: Tested, path: Path) -> str:
    net, standing = tested.net, tested.standing
    is_picture = path.suffix.lower() == ".png"
    data = net_views.picture(net, standing) if is_picture else net_views.dot(net, standing).encode()
    return export(data, path)


def keep_failure(tested: Tested, folder: Path, stem: str) -> dict[str, str]:
    """Saves `picture` (the map, or else the net), `net` and `recording`. Returns their paths."""
    made = tested.attempt
    files = {"net": export_net(tested, folder / f"{stem}.net.png")}
    picture = made.findings.picture
    files["picture"] = export(picture, folder / f"{stem}.png") if picture else files["net"]
    if made.recording:
        files["recording"] = export(made.recording, folder / f"{stem}.failed.simrec")
    return files
