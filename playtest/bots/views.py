"""A bot's report as JSON and as text, shared by `sim bot`, `sim nightly` and `sim levels`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from ...engine.wording import count, some
from .entities import shown
from .report import Report, WanderReport


def non_empty(**keys: Any) -> dict[str, Any]:
    """Drops the keys that do not apply. An empty list stays, and means that none were found."""
    return {key: value for key, value in keys.items() if value not in (None, "", ())}


def data(report: Report) -> dict[str, Any]:
    return non_empty(
        status=report.status,
        progress=report.progress,
        task=report.task,
        reason=report.reason,
        line=report.line,
        seconds=report.seconds,
        difficulty=report.difficulty,
        jumps=report.jumps,
        moves=report.moves,
        hurts=report.hurts,
        pickups={"taken": report.pickups_taken, "present": report.pickups_present},
        stuck_at=report.stuck_at,
        nearest=report.nearest and asdict(report.nearest),
        never_reached=report.never_reached,
        planning=report.planning and asdict(report.planning),
        **(_tour(report.tour) if report.tour else {}),
        path=report.path,
    )


def _tour(tour: WanderReport) -> dict[str, Any]:
    return {
        "coverage": {"reachable": tour.reachable, "visited": tour.visited, "whole": tour.is_whole},
        "one_way": [
            {"entry": area.entry, "trap": area.is_trap, "places": area.places}
            for area in tour.one_way
        ],
        "heat": [*map(asdict, tour.heat)],
    }


def failure_lines(report: Report) -> Iterator[str]:
    """Yields the lines that say why the run failed."""
    if report.reason:
        yield report.reason
    if near := report.nearest:
        far = f", {near.distance:.4g} from the goal" if near.distance is not None else ""
        yield f"{'nearest' if far else 'farthest'} point: {shown(near.position)}{far}"
    elif report.stuck_at:
        yield f"stuck at {shown(report.stuck_at)}"
    if report.never_reached:
        yield f"never reached: {some(report.never_reached)}"


def figures(report: Report) -> Iterator[str]:
    made = [count(sum(report.moves.values()), "move"), count(report.jumps, "jump")]
    if report.pickups_present:
        made.append(f"{report.pickups_taken} of {count(report.pickups_present, 'pickup')}")
    made += [f"hurt {count(report.hurts, 'time')}"] * bool(report.hurts)
    made += [f"difficulty {report.difficulty}"] * (report.difficulty is not None)
    yield ", ".join(made)
    if report.tour:
        yield from _tour_figures(report.tour, report.progress)
    if plan := report.planning:
        graph = f"{count(plan.nodes, 'node')} in {count(plan.layers, 'layer')}, "
        work = f"{count(plan.trials, 'trial')}, {graph * bool(plan.nodes)}grid {plan.grid:g}"
        yield f"planned for {plan.seconds:.1f} s: {work}"
    yield from speed(report)


def speed(report: Report) -> Iterator[str]:
    """After a failure, yields how quick the trials were and what their time went to."""
    if report.status == "PASS" or not (plan := report.planning) or not plan.shares:
        return
    titles = {
        "update": "in update()",
        "copying": f"copying the game and its modules' data ({plan.copy_bytes / 1e3:,.1f} kB)",
        "entities": "in entities()",
        "search": "in the search itself",
    }
    shares = sorted(plan.shares.items(), key=lambda item: -item[1])
    parts = ", ".join(f"{share:.0%} {titles[name]}" for name, share in shares if share >= 0.05)
    yield f"{plan.rate:,} trials a second, with the time spent {parts}"


def _tour_figures(tour: WanderReport, share: float) -> Iterator[str]:
    known = "reachable" if tour.is_whole else "found so far"
    yield f"coverage {share:.0%}: {tour.visited} of {count(tour.reachable, 'place')} {known}"
    for area in tour.one_way:
        trap = ". A trap: the level cannot always be finished from there" * area.is_trap
        size = count(len(area.places), "place")
        yield f"one-way area: {size}, entered at {shown(area.entry)}{trap}"
    for each in tour.heat[:1]:
        yield f"slowest place: {shown(each.position)}, {each.milliseconds:.3g} ms a frame"
