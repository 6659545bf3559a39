"""`launch` is the one way to run a game: with a driver, in this process or in a child."""

import contextlib
from dataclasses import dataclass, replace
from typing import Any

from ..file import destination
from ..model.results import Result
from ..model.settings import Settings
from ..run.driver import Answer, Driver
from ..run.heartbeat import Heartbeat
from ..run.preparation import prepare
from ..run.quit_keys import avoiding_quit_keys
from .interrupts import on_interrupt
from .spawn import TrialOutput
from .supervisor import ChildProcess, Launched, run_child


@dataclass(frozen=True, slots=True)
class InProcess:
    """The game runs in this process, where a debugger can see it. Its hang or abort is ours too."""

    #: Whether Ctrl-C ends the run between two frames. If not, it is the game's to handle.
    stops_on_interrupt: bool = True


Isolation = InProcess | ChildProcess


def launch(
    settings: Settings, driver: Driver[Answer] | None, isolation: Isolation
) -> Launched[Answer]:
    """Runs the game, and returns its result and the driver's answer.

    With no driver it also locks the recording's path, and runs again to avoid keys that quit.
    Settings that have a hash seed count as prepared, so `prepare` them again after changing
    `playback`. Bad input raises UsageError, or the subclass that the game's process raised.
    """
    settings = settings if settings.is_prepared else prepare(settings)
    if driver:
        return _run(settings, driver, isolation)
    with destination.claimed(settings.record) if settings.record else contextlib.nullcontext():
        if isinstance(isolation, InProcess):
            return _run(settings, Driver(), isolation)
        with contextlib.closing(TrialOutput(isolation.output)) as output:
            result = avoiding_quit_keys(
                settings,
                lambda each: _run(each, Driver(), replace(isolation, output=output.next())).result,
            )
            if result.avoided:
                output.show_last()
            return Launched(result, None)


def finished(result: Result) -> Result:
    """Passes on a Ctrl-C that stopped the run, for a caller that must stop too."""
    if result.ending == "interrupted":
        raise KeyboardInterrupt
    return result


def _run(settings: Settings, driver: Driver[Any], isolation: Isolation) -> Launched[Any]:
    if isinstance(isolation, ChildProcess):
        return run_child(settings, driver, isolation)
    from ..run.session import Caller, run_here  # which a parent has no need to import

    heartbeat, caller = Heartbeat(), Caller()

    def interrupt() -> None:
        if heartbeat.is_stopped:  # a second Ctrl-C, for a frame that does not end
            raise KeyboardInterrupt
        heartbeat.stop()

    with on_interrupt(interrupt) if isolation.stops_on_interrupt else contextlib.nullcontext():
        return Launched(run_here(settings, driver, heartbeat, caller), caller.answer)
