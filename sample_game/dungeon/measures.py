"""Grades a finished layout: what was asked for, what is there, and what is broken."""

from collections.abc import Iterator

from .layout import Layout
from .survey import Survey

Measures = dict[str, int | bool | list[str]]


def measure(layout: Layout) -> Measures:
    survey, asked = Survey(layout), layout.asked
    columns: Measures = {}
    check: list[str] = []
    for name, wanted, possible, made in (
        ("room", asked.rooms, layout.rooms_possible, survey.count_rooms()),
        ("loop", asked.loops, layout.loops_possible, survey.count_loops()),
        ("section", asked.sections, layout.sections_possible, len(survey.regions(layout.gateways))),
    ):
        columns |= {f"{name}s_asked": wanted, f"{name}s_possible": possible, f"{name}s_made": made}
        if made != wanted:
            found = _count(possible, "candidate") if made == possible < wanted else f"{made} made"
            check.append(f"{_count(wanted, name)} asked, {found}")
    doors, keys = len(layout.doors), len(layout.keys)
    for name, wanted, made in (("door", asked.doors, doors), ("key", asked.keys, keys)):
        if made != wanted:
            check.append(f"{_count(wanted, name)} asked, {made} made")

    steps = survey.flood(layout.start)
    to_exit, farthest = steps.get(layout.exit), max(steps.values())
    in_dead_end = len(survey.ways.get(layout.exit, ())) == 1
    locks, geometry = [*_lock_faults(survey)], [*_wall_faults(survey), *_section_faults(survey)]
    failed = locks + geometry
    if to_exit is None:
        failed.append(f"the exit at {layout.exit} cannot be reached")
    elif to_exit < farthest:
        check.append(f"the exit is {_count(to_exit, 'step')} away, the farthest cell {farthest}")
    if not in_dead_end:
        check.append(f"the exit at {layout.exit} is not in a dead end")
    if doors and layout.exit in survey.flood(layout.start, layout.doors[-1:]):
        check.append(f"the exit can be reached without Door{doors}")
    return columns | {
        "doors": doors,
        "keys": keys,
        "keys_before_doors": not locks,
        "exit_farthest": to_exit == farthest,
        "exit_in_dead_end": in_dead_end,
        "geometry_sound": not geometry,
        "check": check,
        "failed": failed,
    }


def _lock_faults(survey: Survey) -> Iterator[str]:
    """Plays the level: opens every door whose key is in reach, until no more will open."""
    layout = survey.layout
    keys, locked = dict(enumerate(layout.keys, 1)), dict(enumerate(layout.doors, 1))
    while locked:
        reached = survey.flood(layout.start, locked.values())
        stuck = {number: door for number, door in locked.items() if keys.get(number) not in reached}
        if stuck == locked:
            break
        locked = stuck
    for number, door in locked.items():
        if number not in keys:
            yield f"Door{number} at {door[0]} has no key"
        elif keys[number] not in survey.flood(layout.start):
            yield f"Key{number} at {keys[number]} cannot be reached"
        elif keys[number] not in survey.flood(layout.start, [door]):
            yield f"Key{number} is behind Door{number}, which it opens"
        # A door further on is stuck only because this one is, and would bury the cause.
        elif door[0] in reached or door[1] in reached:
            yield f"Key{number} at {keys[number]} is behind a door that cannot be opened first"


def _wall_faults(survey: Survey) -> Iterator[str]:
    for cell in survey.holes:
        yield f"a hole in the outer wall at {cell}"
    for cell, ways in survey.ways.items():
        for other in ways:
            if cell not in survey.ways[other]:
                yield f"a one-sided wall between {cell} and {other}"
    for first, *rest in survey.regions()[1:]:
        others = f", with {len(rest)} more" if rest else ""
        yield f"the cell at {first} is cut off{others}"


def _section_faults(survey: Survey) -> Iterator[str]:
    layout = survey.layout
    holes = [
        (one, other)
        for one, other in survey.passages
        if layout.section(one) != layout.section(other)
        and (one, other) not in layout.gateways
        and (other, one) not in layout.gateways
    ]
    for hole in holes:
        others = [each for each in holes if each != hole]
        bypassed = [
            f"Door{number}"
            for number, door in enumerate(layout.doors, 1)
            if door[1] in survey.flood(door[0], [door, *others])
        ]
        effect = f" bypasses {' and '.join(bypassed)}" if bypassed else ""
        yield f"a hole in a section's wall between {hole[0]} and {hole[1]}{effect}"
    for number, door in enumerate(() if holes else layout.doors, 1):
        if door[1] in survey.flood(door[0], [door]):
            yield f"Door{number} at {door[0]} can be walked round"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
