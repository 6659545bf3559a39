"""`sim nightly`: checks every level on many seeds, and writes a report."""

from __future__ import annotations

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from ...engine.errors import UsageError
from ...engine.wording import count, duration, shown_path
from ...playback.model.paths import recording_path
from .. import exit_codes, options, rates_check, sync_check
from ..config import Config, find_config
from ..flags import FLOAT, INT, TIME, flag
from ..terminal import print_result, print_text

if TYPE_CHECKING:
    from ...playtest.jobs.values import Level
    from ...playtest.nightly.ledger import Done
    from ...playtest.nightly.plan import NightPlan, NightRequest
    from ...playtest.nightly.summary import Night

#: The kinds of failure whose details are printed.
_DETAILED_KINDS = ("error", "canary", "bot", "test", "assert", "nan", "thread")


@flag("out", "FOLDER", "Where the reports go. Default: report.")
@flag("seeds", "N", "Monkey runs for each level. Default 5, or until -budget.", type=INT)
@flag("budget", "TIME", "Begin no further seed after this, such as 8h.", type=TIME)
@flag("frames", "N", "Of each monkey run. Default 2000.", type=INT)
@flag("level", "LEVEL", "Only this one. May be repeated.", multiple=True)
@flag("seed", "N", "The first seed. Default: a new one, which is printed.", type=INT)
@flag("restarts", "N", "Of each level in one process. Default 100.", type=INT)
@flag("restart-frames", "N", "Of each of those. Default 100.", type=INT)
@flag("bots", "N", "Bot runs for each level. Default 1, if it has moves.", type=INT)
@flag("explore", "TIME", "Search each level for this long, as sim explore does.", type=TIME)
@flag("frame-budget", "MS", "Fail on slower frames, and list them.", type=FLOAT)
@flag("skip", "CAUSE,CAUSE", "Leave out sim check's conditions for these.")
@flag("resume", None, "Go on with a night that was cut short.")
@options.workers
@flag("job-timeout", "TIME", "For each step of a job. Default 30m.", type=TIME)
@flag("shrink-budget", "TIME", "For each failure. Default 30s.", type=TIME)
@options.game
@flag("keys", "A,B", "What the monkey presses.")
@flag("never", "A,B", "What the monkey must not press.")
def run(as_json: bool, **flags: Any) -> int:
    """Check every level on many seeds, and the golden recordings, and write a report."""
    from ...playtest.nightly.night import nightly
    from ...playtest.nightly.reports.data import as_data

    request = _request(find_config(), flags)
    night = nightly(request, _Log(sys.stderr if as_json else sys.stdout))
    print_result(as_data(night) if as_json else to_text(night))
    return exit_codes.BY_RESULT[night.result] if night.is_finished else exit_codes.INTERRUPTED


def _request(config: Config, flags: dict[str, Any]) -> NightRequest:
    from ...playtest.nightly.plan import NightRequest

    if flags["game"] is None and flags["env"] is None and config.game is None:
        raise UsageError(
            "sim nightly needs a game, and does not default to the sample.\n"
            'Pass -game, or add game = "main.py" under [tool.sim] in pyproject.toml.'
        )
    table = {key.replace("-", "_"): value for key, value in config.nightly.items()}
    # -jobs overrides the file's scheduler, and -scheduler overrides the file's jobs.
    if flags["jobs"] or flags["scheduler"]:
        table.pop("scheduler" if flags["jobs"] else "jobs", None)
    given = table | {key: value for key, value in flags.items() if value is not None}
    base, arguments = config.base, options.script_arguments()
    copied = ("seed", "seeds", "frames", "restarts", "restart_frames", "bots", "jobs", "scheduler")
    explore = options.seconds(given.get("explore"))
    return NightRequest(
        target=replace(
            options.job_target(config, arguments, given, {}),
            sync=sync_check.asked(config.check, {}),
            rates=rates_check.asked(config.check, {}),
            explore=explore,
            assertions=tuple(each.text for each in options.expressions(config)) if explore else (),
        ),
        out=options.out_path(flags["out"], base / table["out"] if "out" in table else "report"),
        golden=config.golden_folder(),
        tests=tuple(map(shown_path, config.gameplay_tests())),
        levels=_levels(table.get("levels", ()), base, arguments),
        only=flags["level"],
        bot_levels=tuple(config.bot["levels"]) if "levels" in config.bot else None,
        budget=options.seconds(given.get("budget")),
        resume=flags["resume"],
        **{key: given.get(key) for key in copied},
    )


def _levels(given: Any, base: Path, arguments: tuple[str, ...] | None) -> tuple[Level, ...]:
    """Arguments after `--` go to every level."""
    from ...playtest.jobs.values import Level

    starts = given if isinstance(given, dict) else {name: [] for name in given}
    levels = [
        Level(name, playback=shown_path(recording_path(start, base)))
        if isinstance(start, str)
        else Level(name, (*start, *(arguments or ())))
        for name, start in starts.items()
    ]
    return (Level(None, arguments),) if arguments and not levels else tuple(levels)


class _Log:
    """Prints a night's progress as it runs."""

    def __init__(self, stream: TextIO) -> None:
        self._print = partial(print_text, stream=stream)

    def began(self, plan: NightPlan, done: int) -> None:
        seeds = "seeds" if plan.seeds is None else count(plan.seeds, "seed")
        parts = [
            count(len(plan.levels), "level"),
            f"{seeds} from {plan.seed}",
            count(len(plan.golden), "golden recording"),
            *[count(len(plan.tests), "gameplay test")] * bool(plan.tests),
            *[f"bots on {count(len(plan.bot_levels), 'level')}"]
            * bool(plan.bots and plan.bot_levels),
            *[f"{plan.restarts} restarts"] * bool(plan.restarts),
            *[f"{count(len(plan.explored), 'level')} to explore"] * bool(plan.explored),
        ]
        resumed = f"\n  going on after {count(done, 'finished job')}, as it was begun" * bool(done)
        self._print(f"Nightly of {plan.target.game}: {', '.join(parts)}{resumed}")
        if all(job.kind == "canary" for job in plan.due()):
            self.warned("This night plays nothing of the game. Raise -seeds.")

    def finished(self, done: Done) -> None:
        outcome = done.outcome
        kinds = "".join(f", {each.kind}" for each in outcome.failures)
        spent = duration(outcome.seconds)
        self._print(f"  {outcome.status:7} {done.job.name} ({spent}{kinds})")

    def warned(self, warning: str) -> None:
        self._print(f"Warning: {warning}")


def to_text(found: Night) -> str:
    from ...playtest.nightly.reports import words

    failures = words.failures(found)
    start = found.result.upper() + f" {failures}:" * bool(failures)
    about = found.tally, f"{found.frames:,} frames", duration(found.seconds)
    lines = [f"{start} {', '.join(about)}, {words.seeds(found)}"]
    for bug in found.bugs:
        lines.append(f"  {'new ' * bug.is_new}{bug.failure.kind}: {bug.failure.title}")
        facts = (f"{name}: {text}" for name, text in words.facts(bug.failure).items())
        more = bug.failure.details.splitlines() if bug.failure.kind in _DETAILED_KINDS else []
        lines += (f"    {each}" for each in (f"in: {words.jobs(bug)}", *facts, *more, bug.command))
    lines += (f"  fixed: {known.title}" for known in found.fixed)
    for row in found.rows:
        notes = words.notes(row) if row.kind == "explore" else row.notes
        lead = row.status if row.status == "not comparable" else row.kind
        lines += (f"  {lead} {row.name}: {note}" for note in notes[:1])
    lines += ["  Pass -resume to go on."] * (not found.is_finished)
    return "\n".join([*lines, f"report: {found.folder}/index.html"])
