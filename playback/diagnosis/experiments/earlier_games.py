"""Plays other games before a run, in its process, so that their leftover state reaches it."""

import contextlib
from collections.abc import Iterable, Sequence
from itertools import islice

from ....engine import UsageError
from ....engine.crash import GameCrashedError
from ....engine.input.inputs import Controls
from ....engine.run import Listener, Step
from ...run.driver import RunContext, no_capture
from ...run.heartbeat import Heartbeat
from ..run_conditions import EarlierGame


def other_levels(context: RunContext) -> tuple[str, ...]:
    return tuple(level for level in context.host.levels if level != context.host.level)


def play_earlier(
    context: RunContext,
    games: Iterable[EarlierGame],
    inputs: Sequence[tuple[Controls, float]] | None = None,
    listeners: Sequence[Listener] = (),
) -> None:
    """Gives each the recording's input, or `inputs`. One that fails is not this run's failure."""
    assert context.recording
    host, heartbeat = context.host, context.heartbeat
    listeners = [_Beats(heartbeat), host.collector, *listeners]
    for game in games:
        recorded = context.recording.each_input()
        run = context.new_run(islice(inputs or recorded, game.frames), listeners, no_capture)
        seed = context.recording.header.seed if game.seed is None else game.seed
        heartbeat.beat(busy=True)
        with (
            contextlib.suppress(GameCrashedError, UsageError),
            host.starting_with(seed, game.level or host.level),
        ):
            context.play(run)
    host.exchanges.differences()  # forgets what they sent


class _Beats(Listener):
    """Keeps the hang detector quiet, and counts no frames."""

    def __init__(self, heartbeat: Heartbeat) -> None:
        self._heartbeat = heartbeat

    def before(self, step: Step) -> None:
        self._heartbeat.beat(busy=True)
