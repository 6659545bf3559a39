"""Processes that wait for a run, as where there is no fork."""

import contextlib
import os

import psutil
import pytest

from simreplay.engine.loading.spec import GameSpec
from simreplay.playback.model.settings import Settings
from simreplay.playback.process.launch import launch
from simreplay.playback.process.supervisor import ChildProcess
from simreplay.playback.process.warm import WarmProcesses
from simreplay.playback.run.preparation import prepare

THREAD = "import threading as t; t.Thread(target=t.Event().wait, daemon=True).start()"


@pytest.mark.parametrize(
    ("is_reusing", "more", "processes"), [(False, "", 2), (True, "", 1), (True, THREAD, 2)]
)
def test_a_process_plays_again_only_if_asked_and_left_clean(sim, is_reusing, more, processes):
    game = sim.game(f"open('saved', 'x').close()\n{more}\nraise KeyError(os.getpid())")
    given = Settings(game=GameSpec.parse(game), frames=1, render="no", writes="scratch")
    settings = prepare(given)
    server = WarmProcesses(settings.hash_seed, ())
    with contextlib.closing(server), server.reusing() if is_reusing else contextlib.nullcontext():
        runs = [launch(settings, None, ChildProcess(server=server)) for _ in range(2)]
    played_in = {int(run.result.crash.message) for run in runs}
    assert len(played_in) == processes and not os.path.exists("saved")
    assert not any(map(psutil.pid_exists, played_in))
