"""One recorded play of a shipped game. Whatever goes wrong on our side, the game plays on."""

import contextlib
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any

from ...engine import UsageError, seeds
from ...engine.crash import Crash, is_interrupt
from ...engine.host import DEFAULT_TIMESTEP, Options, Shipped
from ...engine.in_place import original, redirected
from ...engine.input import keys
from ...engine.input.events import CHANGED
from ...engine.loading.fingerprints import fingerprint
from ...engine.loading.spec import GameSpec
from ...engine.maths import Math
from ...engine.run import Frame, Listener, Step
from ...engine.shims.files.disk import Disk, FileUse
from ...engine.shims.files.saves import LARGEST_SAVE
from ..file.format import MAX_UNPACKED
from ..model import manifest
from ..model.documents import Ending
from ..model.settings import Settings
from ..process.launch import InProcess, launch
from ..run.driver import Driver, RunContext
from . import say
from .plays import Plays
from .reporter import Notify, Reporter
from .script import calling_script, imports_undone

_LARGEST_PLAY = MAX_UNPACKED * 7 // 8
_SIZE_CHECK_EVERY = 1024  # frames


def prepare_play(
    caller: FrameType, folder: Path, keep: int, hotkey: str | None, notify: Notify | None
) -> "RecordedPlay | None":
    """Returns None if the caller is not part of the script that was started."""
    if type(keep) is not int or keep < 1:
        raise UsageError(f"keep must be a whole number, 1 or more, and is {keep!r}.")
    if hotkey is not None:
        keys.check_button(hotkey)
    game = calling_script(caller)
    return RecordedPlay(game, Plays(folder), keep, hotkey, notify) if game else None


class RecordedPlay(Driver[None], Listener):
    records_from_frame_0 = True

    def __init__(
        self, game: GameSpec, plays: Plays, keep: int, hotkey: str | None, notify: Notify | None
    ) -> None:
        self._game, self._plays, self._keep = game, plays, keep
        self._hotkey, self._reporter = hotkey, Reporter(plays, notify)
        self._listeners: list[Listener] = []
        self._has_begun: Callable[[], bool] = bool
        self._is_hotkey_pressed = self._has_failed = self._stores_private = False
        self._error: BaseException | None = None

    def run(
        self, build: str | None, ignore: tuple[str, ...], stores_private: bool, math: Math
    ) -> SystemExit:
        """Plays the game, and returns the exit to raise. Raises only if the game never started."""
        self._stores_private = stores_private
        try:
            with imports_undone(self._game):
                launch(
                    self._settings(build, ignore, math), self, InProcess(stops_on_interrupt=False)
                )
        except Exception as error:
            if not self._has_begun():
                self._plays.finish()
                raise
            if self._error is None and not isinstance(error, UsageError):
                self._fail(error)
        return self._finish()

    def _settings(self, build: str | None, ignore: tuple[str, ...], math: Math) -> Settings:
        return Settings(
            game=self._game,
            seed=seeds.secret_seed(),
            timestep=DEFAULT_TIMESTEP,
            record=self._plays.path,
            slim=True,
            math=math,
            render="yes",
            ignore=ignore,
            cwd=Path.cwd(),
            arguments=tuple(sys.argv[1:]),
            build=build or manifest.read().commit,
            forces_timestep=False,
        )

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        self._reporter.install(stack)
        self._on_sudden_exit(stack)
        beside = [Path(sys.executable).resolve().parent] * bool(self._game.bundle)
        shipped = Shipped(
            folders=(*beside, Path.cwd()),
            is_save=self._is_save,
            on_fault=self._fail,
            on_end=self._on_end,
        )
        return replace(
            options,
            shipped=shipped,
            disk=Disk(None, on_file=self._on_file),
            on_save=self._guarded(options.on_save),
            on_late_input=self._guarded(options.on_late_input),
            warn=self._guarded(options.warn),
            outside=replace(
                options.outside,
                stores_private=self._stores_private,
                on_exchange=self._guarded(options.outside.on_exchange),
            ),
        )

    def _on_sudden_exit(self, stack: contextlib.ExitStack) -> None:
        """Some games exit by `os._exit`, or restart by `os.execv`. Neither is a crash."""

        def leave(real: Callable[..., None], first: Any, *more: Any) -> None:
            if more or not first:
                self._plays.finish()
            real(first, *more)

        for function in os._exit, os.execv, os.execve:
            stack.enter_context(redirected(function, partial(leave, original(function))))

    def _on_file(self, use: FileUse) -> None:
        if use.is_write and not os.path.isabs(use.name):
            self._plays.note_written(use.name)

    def _is_save(self, name: str, path: str) -> bool:
        """Guesses when the file is read, since a play may crash before it writes its saves."""
        if name in self._plays.written or not os.path.exists(path):
            return True
        built = manifest.read().data.get(name)
        if not self._game.bundle or (built is None and Path(path).is_relative_to(self._game.base)):
            return False
        with contextlib.suppress(OSError):
            is_small = os.path.getsize(path) <= LARGEST_SAVE and not name.startswith("~/")
            if is_small and os.path.isfile(path):
                return fingerprint(Path(path).read_bytes()) != built
        return False

    def play(self, context: RunContext) -> bool:
        self._has_begun = lambda: "__main__" in context.host.code.loaded
        self._listeners = [each for each in context.listeners if each is not context.host.collector]
        with contextlib.suppress(Exception):
            self._reporter.report_unfinished()
            self._plays.prune(self._keep)
        return context.play(context.new_run(listeners=[self, context.host.collector]))

    def before(self, step: Step) -> None:
        self._is_hotkey_pressed = bool(self._hotkey and _went_down(self._hotkey, step))
        for listener in self._listeners:
            self._guarded(listener.before)(step)
        if self._is_hotkey_pressed and self._has_failed:
            self._reporter.report_now()

    def after(self, frame: Frame) -> None:
        for listener in self._listeners:
            listener.after(frame)
        if self._is_hotkey_pressed and not self._has_failed:
            self._reporter.report_now()
        if (
            frame.number % _SIZE_CHECK_EVERY == 0
            and self._plays.path.stat().st_size > _LARGEST_PLAY
        ):
            raise UsageError("The recording is as long as a report can hold.")

    def _guarded(self, function: Callable[..., object]) -> Callable[..., None]:
        def call(*arguments: Any) -> None:
            try:
                if not self._has_failed:
                    function(*arguments)
            except Exception as error:
                self._fail(error)

        return call

    def _fail(self, error: Exception) -> None:
        if not self._has_failed:
            cause = str(error) if isinstance(error, UsageError) else repr(error)
            say(f"The recording has stopped, and the game goes on. {cause.splitlines()[0]}")
        self._has_failed, self._listeners = True, []

    def _on_end(self, error: BaseException | None) -> None:
        """Prints the traceback, as Python does when a script raises."""
        self._error = error
        if error and self._has_begun() and not isinstance(error, SystemExit):
            with contextlib.suppress(BaseException):
                sys.excepthook(type(error), error, _game_traceback(error))
        elif error and not self._has_begun():
            raise error

    def ended(self, ending: Ending, crash: Crash | None) -> tuple[Ending, Crash | None]:
        """A crash after the recording has stopped is left out, since no replay can reach it."""
        return ("error", None) if self._has_failed else (ending, crash)

    def _finish(self) -> SystemExit:
        error = self._error
        try:
            if error:
                self._reporter.report_end(error, is_late=self._has_failed)
        finally:
            self._plays.finish()
        if isinstance(error, SystemExit):
            return SystemExit(error.code)
        return SystemExit(130 if is_interrupt(error) else int(error is not None))


def _game_traceback(error: BaseException) -> TracebackType | None:
    """Returns the traceback without our own frames above the script's."""
    place = error.__traceback__
    while place and place.tb_frame.f_globals.get("__name__") != "__main__":
        place = place.tb_next
    return error.with_traceback(place or error.__traceback__).__traceback__


def _went_down(key: str, step: Step) -> bool:
    """A key that comes up again within one slow frame is only among the frame's events."""
    changes = (dict(fields) for kind, fields in step.inputs.controls.events if kind == CHANGED)
    return step.inputs.pressed(key) or any(x["name"] == key and x["is_down"] for x in changes)
