"""Builds a run's result. If the child dies, the parent builds it from the facts last sent."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...engine.crash import Crash
from ...engine.maths import Math
from ...statediff.difference import Uncompared
from ..model.documents import Ending
from ..model.results import Divergence, Result, Spread, Verdict
from .environment import Changes
from .heartbeat import Heartbeat


class FileFacts(NamedTuple):
    """The recording that a result names: the one that was replayed, or else the one written."""

    name: str | None = None
    truncated: bool | None = None
    last_clean: str | None = None


class ReplayFacts(NamedTuple):
    recorded_frames: int | None = None
    recorded_crash: Crash | None = None
    divergence: Divergence | None = None
    compared: int | None = None
    changes: Changes = Changes()
    spread: tuple[Spread, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class RunFacts:
    """What is known of a run so far. `Result` describes the fields that it shares."""

    game: str
    seed: int | None
    math: Math | None = None
    hash_seed: int | None = None
    level: str | None = None
    drawn: bool = False
    ignored: tuple[str, ...] = ()
    uncompared: tuple[Uncompared, ...] = ()
    warnings: tuple[str, ...] = ()
    unreached: tuple[str, ...] | None = None
    functions: int = 0
    suspects: tuple[tuple[str, tuple[int, int]], ...] = ()
    has_reached_out: bool = False
    saves: tuple[str, ...] = ()
    stale_saves: tuple[str, ...] = ()
    stale_assets: tuple[str, ...] = ()
    unread_saves: tuple[str, ...] = ()
    changed_files: tuple[str, ...] = ()
    recorded_drawn: bool | None = None
    #: Whether the run has created the file that it records to.
    has_recorded: bool = False
    file: FileFacts = FileFacts()  # noqa: RUF009
    replay: ReplayFacts = ReplayFacts()  # noqa: RUF009


def conclude(facts: RunFacts, heartbeat: Heartbeat, ending: Ending, crash: Crash | None) -> Result:
    frames, file, replay = heartbeat.finished or 0, facts.file, facts.replay
    crash_outcome = _crash_outcome(facts, frames, crash)
    has_died = replay.recorded_crash or (crash and replay.recorded_frames is None)
    has_failed = replay.divergence or crash_outcome or crash
    return Result(
        _verdict(replay, ending, crash),
        facts.game,
        frames=frames,
        hash=heartbeat.hash,
        level=facts.level,
        seed=facts.seed,
        math=facts.math,
        hash_seed=facts.hash_seed,
        seconds=heartbeat.seconds,
        ending=ending,
        drawn=facts.drawn,
        recording=file.name,
        truncated=file.truncated,
        last_clean=file.last_clean if file.truncated or has_died else None,
        divergence=replay.divergence,
        crash=crash,
        ignored=facts.ignored,
        uncompared=facts.uncompared,
        warnings=facts.warnings,
        unreached=facts.unreached,
        functions=facts.functions,
        suspects=facts.suspects,
        has_reached_out=facts.has_reached_out,
        recorded_frames=replay.recorded_frames,
        saves=facts.saves,
        stale_saves=facts.stale_saves,
        stale_assets=facts.stale_assets,
        unread_saves=facts.unread_saves,
        changed_files=facts.changed_files,
        recorded_drawn=facts.recorded_drawn,
        compared=replay.compared,
        recorded_crash=replay.recorded_crash,
        crash_outcome=crash_outcome,
        changes=replay.changes.sentences() if has_failed else (),
        variable_reads=replay.changes.variable_reads,
        is_edited=bool(replay.changes.code or replay.changes.data),
        foreign=replay.changes.foreign,
        spread=replay.spread,
    )


def _crash_outcome(
    facts: RunFacts, frames: int, crash: Crash | None
) -> Literal["same", "different", "survived"] | None:
    if (recorded := facts.replay.recorded_crash) is None:
        return None
    if crash:
        return "same" if crash.is_like(recorded) else "different"
    # A crash on a finished frame is a crash in `draw`, and only drawing can try that again.
    was_drawing = facts.recorded_drawn and recorded.frame == facts.replay.recorded_frames
    return "survived" if frames >= recorded.frame and (facts.drawn or not was_drawing) else None


def _verdict(replay: ReplayFacts, ending: Ending, crash: Crash | None) -> Verdict:
    if crash:
        return "hung" if crash.is_hang else "crashed"
    if replay.divergence:
        return "diverged"
    # A playback that was stopped has shown nothing of the frames that it did not reach.
    return "match" if replay.compared is not None and ending in ("frames", "done") else "ok"
