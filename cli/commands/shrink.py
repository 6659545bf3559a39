"""`sim shrink`: cuts a failing run down to the input that matters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...engine.errors import UsageError
from ...engine.wording import count
from ...playback.model.paths import recording_path
from .. import failure_text, json_view, options, text_view
from ..config import find_config
from ..flags import TIME, duration, flag
from ..json_view import present
from ..terminal import print_result, status_line

if TYPE_CHECKING:
    from ...playback.diagnosis.shrinking.shrink import Shrunk

_MOST_STEPS = 60
_STOPS = {
    "minimal": "",
    "budget": " The time ran out: shrink the result again, or raise -budget.",
    "interrupted": " It was interrupted: shrink the result again to go on.",
}


@flag("record", "OUT", "Where to write the result.")
@flag("budget", "TIME", "How long to search, as 90, 90s or 5m. Default 45s.", type=TIME)
@options.game
@options.recording
def run(record: str | None, budget: float | None, as_json: bool, **flags: Any) -> None:
    """Find the shortest, simplest input that crashes or diverges in the same way."""
    from ...playback.diagnosis.shrinking.shrink import DEFAULT_BUDGET, shrink

    options.take_recording(flags)
    if record is None:
        raise UsageError("sim shrink needs a name for its result. Add -record=small.")
    budget = budget or duration(find_config().shrink.get("budget")) or DEFAULT_BUDGET
    settings = options.settings(**flags)
    with status_line(logs=True) as show:
        found = shrink(settings, recording_path(record), budget, show)
    print_result(to_json(found) if as_json else to_text(found, options.game_flags(flags)))


def to_text(found: Shrunk, game_flags: list[str]) -> str:
    run, frames, presses = found.run, found.frames, found.presses
    lines = [
        f"SHRUNK from {count(frames[0], 'frame')} to {frames[1]}, and from "
        f"{presses[0]} press{'es' * (presses[0] != 1)} to {presses[1]}, in {run.recording}",
        f"  Inputs tried: {found.tries}.{_STOPS[found.stop]}",
        text_view.game_line(run),
    ]
    lines += failure_text.steps(found.steps, _MOST_STEPS)
    lines += failure_text.failure(run, found.condition)
    if run.crash and not found.condition:
        lines += text_view.next_command(run, None, [*game_flags, f"-break={frames[1]}"])
    else:
        lines += text_view.next_command(run, "explain", game_flags)
    return "\n".join(lines)


def to_json(found: Shrunk) -> dict[str, Any]:
    run = found.run
    return present(
        result="ok",
        game=run.game,
        frames=run.frames,
        hash=run.hash,
        recording=run.recording,
        divergence=json_view.divergence(run.divergence),
        crash=json_view.crash(run.crash),
        condition=found.condition,
        level=run.level,
        seed=run.seed,
        before={"frames": found.frames[0], "presses": found.presses[0]},
        after={"frames": found.frames[1], "presses": found.presses[1]},
        steps=json_view.steps(found.steps),
        tries=found.tries,
        stop=found.stop,
    )
