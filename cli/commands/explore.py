"""`sim explore`: plays a game as deeply as it can, and records each failure that it finds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...engine.wording import count, duration, shown_path
from ...playback.model.command_lines import command_line
from .. import exit_codes, failure_text, json_view, options, text_view
from ..config import find_config
from ..flags import FLOAT, INT, TIME, flag
from ..json_view import present
from ..terminal import hide_pygame_banner, print_result, status_line

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ...playtest.explore.values import Exploration, Finding

_MOST_STEPS = 20


@flag("out", "FOLDER", "Where the recordings, the page and the kept inputs go. Default: found.")
@flag("budget", "TIME", "How long to search, as 90, 90s or 5m. Default 5m.", type=TIME)
@flag("until", "EXPRESSION", "Stop with a recording that gets there, as in 'level == 3'.")
@flag("assert", "EXPRESSION", "It must hold on every frame. May be repeated.", multiple=True)
@flag("failures", "N", "Stop after so many.", type=INT)
@flag("jobs", "N", "How many runs at a time. Default: one a core.", type=INT)
@options.game
@options.level_and_seed
@flag("timestep", "SECONDS", "Default 1/60, or a script's own rate.", type=FLOAT)
@options.steering
def run(as_json: bool, **flags: Any) -> int:
    """Search for crashes, hangs and broken assertions, or for a way to a goal."""
    from ...playtest.explore.exploring import explore
    from ...playtest.explore.values import DEFAULT_BUDGET, ExploreOptions

    hide_pygame_banner()
    config = find_config()
    own = {name: flags.pop(name) for name in ("out", "budget", "until", "failures", "jobs")}
    given = config.explore | {name: value for name, value in own.items() if value is not None}
    asked = ExploreOptions(
        out=options.out_path(own["out"], config.base / given["out"] if "out" in given else "found"),
        budget=options.seconds(given.get("budget")) or DEFAULT_BUDGET,
        jobs=given.get("jobs"),
        failures=given.get("failures"),
        expressions=options.expressions(config, flags.pop("assertions"), given.get("until")),
    )
    settings = options.settings(**flags)
    with status_line(logs=True) as show:
        found = explore(settings, asked, show)
    print_result(to_json(found) if as_json else to_text(found, options.game_flags(flags)))
    return exit_codes.BY_RESULT[found.result]


def to_text(found: Exploration, game_flags: list[str]) -> str:
    from ...playtest.explore.folder import PAGE
    from ...playtest.explore.page import headline

    word = {"ok": "PASSED", "interrupted": "INTERRUPTED"}.get(found.result, "FAILED")
    taken, replayed = found.resumed
    spent = f"{found.frames:,} frames in {duration(found.seconds)}"
    lines = [
        f"{word} after {spent}: {headline(found)}",
        text_view.game_line(found),
        f"  reached: functions {found.functions}, lines {found.lines}",
    ]
    if taken:
        lines.append(f"  went on from {replayed} of the last search's {count(taken, 'input')}")
    if found.map:
        lines.append(f"  visited {count(len(found.map.places), 'place')} of {found.map.fields}")
    if found.quitting_keys:
        lines.append(f"  kept off what made the game quit: {', '.join(found.quitting_keys)}")
    lines += (f"  its deepest run is {shown_path(path)}" for path in found.deepest)
    lines += text_view.warnings(found.warnings)
    for finding in (*found.failures, *filter(None, [found.reached])):
        lines += ["", *_finding(finding, game_flags)]
    return "\n".join([*lines, "", f"report: {shown_path(found.options.out / PAGE)}"])


def _finding(finding: Finding, game_flags: list[str]) -> Iterator[str]:
    if finding.crash:
        yield from failure_text.crash(finding.crash)
    else:
        word = "REACHED" if finding.kind == "until" else "FAILED"
        yield f"{word} at frame {finding.frame}: {finding.title}"
    yield from (f"  {line}" for line in finding.details.splitlines())
    yield from failure_text.steps(finding.steps, _MOST_STEPS)
    if finding.crash and not finding.is_simplest:
        words = ["sim", "shrink", shown_path(finding.recording), *game_flags, "-record=small"]
        yield f"  Shrinking was cut short. To go on: {command_line(words)}"
    if finding.pack:
        yield f"  pack: {shown_path(finding.pack)}"
    yield "  " + text_view.next_line("view", shown_path(finding.recording), *game_flags)


def to_json(found: Exploration) -> dict[str, Any]:
    from ...playtest.explore.folder import COVERAGE, PAGE

    out, reached = found.options.out, found.reached
    return present(
        result=found.result,
        game=found.game,
        level=found.level,
        seed=found.seed,
        frames=found.frames,
        seconds=round(found.seconds, 1),
        failures=[*map(_finding_json, found.failures)],
        reached=reached and shown_path(reached.recording),
        goal=reached and _finding_json(reached),
        coverage=found.functions._asdict() | {"lines": found.lines._asdict()},
        coverage_data=shown_path(out / COVERAGE),
        report=shown_path(out / PAGE),
        deepest=tuple(map(shown_path, found.deepest)),
        position=found.map and found.map.fields,
        resumed=found.resumed[1] or None,
        avoided=found.quitting_keys,
        interrupted=found.is_interrupted or None,
        warnings=found.warnings,
    )


def _finding_json(finding: Finding) -> dict[str, Any]:
    return present(
        kind=finding.kind,
        title=finding.title,
        frame=finding.frame,
        seconds=round(finding.seconds, 1),
        recording=shown_path(finding.recording),
        pack=finding.pack and shown_path(finding.pack),
        crash=json_view.crash(finding.crash),
        details=finding.details or None,
        steps=json_view.steps(finding.steps),
    )
