"""Runs the game in this process, where a debugger can see it and a hang or an abort is ours too."""

import contextlib
from dataclasses import replace

from . import destination
from .interrupts import on_interrupt
from .preparation import prepare
from .pulse import Pulse
from .results import Result
from .settings import Settings

_NO_HASH_SEED = (
    "The hash seed cannot be set in this process, so this recording may not replay if the game "
    "depends on the order of a set. Record with sim, or start Python with PYTHONHASHSEED set."
)


def run_in_process(settings: Settings) -> Result:
    from .session import Parent, run_here

    settings, pulse = prepare(settings)[0], Pulse()

    def interrupt() -> None:
        if pulse.is_stopped:  # a second Ctrl-C, for a frame that does not end
            raise KeyboardInterrupt
        pulse.stop()

    claim = destination.claimed(settings.record) if settings.record else contextlib.nullcontext()
    with claim, on_interrupt(interrupt):
        result = run_here(settings, pulse, Parent())
    if settings.record and result.hash_seed is None:
        return replace(result, warnings=(*result.warnings, _NO_HASH_SEED))
    return result
