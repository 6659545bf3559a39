"""A night as people read it, while it runs and at its end."""

from typing import TextIO

from ..engine.wording import count, duration
from ..playtest.nightly.ledger import Done
from ..playtest.nightly.night import Watcher
from ..playtest.nightly.plan import NightPlan
from ..playtest.nightly.reports import words
from ..playtest.nightly.summary import Night
from .terminal import print_text

_TOLD_IN_FULL = ("error", "canary", "bot", "test")


class Log(Watcher):
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def _say(self, text: str) -> None:
        print_text(text, self._stream)
        self._stream.flush()

    def began(self, plan: NightPlan, done: int) -> None:
        seeds = "seeds" if plan.seeds is None else count(plan.seeds, "seed")
        parts = [
            count(len(plan.levels), "level"),
            f"{seeds} from {plan.seed}",
            count(len(plan.golden), "kept recording"),
            *[count(len(plan.tests), "gameplay test")] * bool(plan.tests),
            *[f"bots on {count(len(plan.bot_levels), 'level')}"]
            * bool(plan.bots and plan.bot_levels),
            *[f"{plan.restarts} restarts"] * bool(plan.restarts),
        ]
        resumed = f"\n  going on after {count(done, 'finished job')}, as it was begun" * bool(done)
        self._say(f"Nightly of {plan.target.game}: {', '.join(parts)}{resumed}")
        if all(job.kind == "canary" for job in plan.due()):
            self.warned("This night plays nothing of the game. Raise -seeds.")

    def finished(self, done: Done) -> None:
        outcome = done.outcome
        kinds = "".join(f", {each.kind}" for each in outcome.failures)
        spent = duration(outcome.seconds)
        self._say(f"  {outcome.status:7} {done.job.name} ({spent}{kinds})")

    def warned(self, warning: str) -> None:
        self._say(f"Warning: {warning}")


def night(found: Night) -> str:
    word, _, rest = words.headline(found).partition(":")
    about = found.tally, f"{found.frames:,} frames", duration(found.seconds)
    lines = [f"{word.upper()}{rest and f'{rest}:'} {', '.join(about)}, {words.seeds(found)}"]
    for bug in found.bugs:
        lines.append(f"  {'new ' * bug.is_new}{bug.failure.kind}: {bug.failure.title}")
        told = (f"{name}: {text}" for name, text in words.facts(bug.failure).items())
        more = bug.failure.details.splitlines() if bug.failure.kind in _TOLD_IN_FULL else []
        lines += (f"    {each}" for each in (f"in: {words.jobs(bug)}", *told, *more, bug.command))
    lines += (f"  fixed: {known.title}" for known in found.fixed)
    for row in found.rows:
        lead = row.status if row.status == "not comparable" else row.kind
        lines += (f"  {lead} {row.name}: {note}" for note in row.notes[:1])
    lines += ["  Pass -resume to go on."] * (not found.is_finished)
    return "\n".join([*lines, f"report: {found.folder}/index.html"])
