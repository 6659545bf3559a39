"""Runs a script, begins and ends frames from inside its own loop, and reports how it ended."""

import contextlib
import os
import sys
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import NoReturn

import pygame
import xxhash

from ... import messages
from ...abilities import SCRIPT
from ...crash import GameCrashedError, crash_from, is_clean_exit, is_interrupt
from ...errors import UsageError
from ...host import Host, OnStuck, Options
from ...in_place import original
from ...input.events import InputEvent
from ...loading.importer import import_error
from ...loading.spec import GameSpec
from ...patches import Patches
from ...run import Run
from ...shims import timing
from ...shims.shutdown import THREADS_GRACE, Shutdown
from ...tool_work import ToolWork, this_thread
from ..class_loop import swallowed_errors
from .bookmarks import Bookmarks
from .install import LoopHooks, ShimSources, install_shims
from .main_module import run_as_main
from .other_libraries import OtherLibraries
from .state import ScriptState
from .threads import ScriptThreads

_IDLE_CALLS = 4  # this many ticks or queue polls with no drawing mean that the script waits
_MOST_STOP_ATTEMPTS = 50
_real_exit = original(os._exit)


class _RunOver(BaseException):
    """Unwinds the script when there is no more input."""


class _Quit(_RunOver):
    """The script has ended itself by `os._exit(0)`."""


class ScriptLoop:
    def __init__(
        self,
        spec: GameSpec,
        options: Options,
        sources: ShimSources,
        host: Host,
        run: Run,
        on_stuck: OnStuck,
    ) -> None:
        self._spec, self._options, self._sources = spec, options, sources
        self._code = code = host.code
        self._host, self.run, self._on_stuck = host, run, on_stuck
        self._patches = Patches(contextlib.ExitStack(), code.owns, options.rules)
        self._state = ScriptState(code, self._patches, spec.stem, options.format)
        self._ticks = self._polls = self._stop_attempts = 0
        #: What the script raised, and what pymunk's callbacks did and cffi would discard.
        self._errors: list[BaseException] = []
        #: What ended the run: no more input, or an error that the script must not be able to catch.
        self._ending: BaseException | None = None
        self._is_capturing = True
        self._has_main_shown = self._has_other_shown = False
        self._log, self._scheduler = sources.exchanges, sources.clock.scheduler
        self._threads: ScriptThreads | None = None

    def play(self) -> bool:
        self.run.end_frame(None)
        self._log.end_frame()
        with self._patches.stack:
            with ToolWork():
                self._install_shims()
            try:
                self._begin_frame()
                if not self._patches.is_legacy:
                    timing.set_zone_constants(self._patches, self._sources.answers)
                run_as_main(self._spec, self._code, self._options.arguments, self._patches.stack)
            except BaseException as error:
                self._errors.append(error)
            self._finish_exit()
            if shipped := self._options.shipped:
                shipped.on_end(self._ending or next(iter(self._errors), None))
                # Wait for its threads however long they take, and record what it saves on exit.
                self._patches.stack.callback(self._shutdown.run, (), grace=None)
            errors = [*self._errors]
            # A thread may be halfway through a real save.
            waits = self._log.live.is_person and self._options.is_in_child
            grace = None if waits and all(map(is_clean_exit, errors)) else THREADS_GRACE
            try:
                with ToolWork():
                    return self._result()
            finally:
                self._ending, self._log.progress.is_over = _RunOver(), True
                if self._scheduler:
                    self._scheduler.release_all()
                if not shipped:
                    _drop_locals(errors)
                    with self._log.live.waiting():
                        self._shutdown.run(reversed(self._code.loaded.values()), grace)

    def _finish_exit(self) -> None:
        """The last frame of a script that has ended by itself includes its threads and `atexit`."""
        has_failed = not all(map(is_clean_exit, self._errors))
        if self._threads and not (self._ending or has_failed):
            exits, self._errors[:] = [*self._errors], []
            try:
                self._threads.join()
                self._shutdown.call_at_exit()
            except BaseException as error:
                self._errors.append(error)
            self._errors += exits
        self._log.progress.is_over |= bool(self._ending or self._errors)

    def _install_shims(self) -> None:
        enter = self._patches.stack.enter_context
        if not self._options.shipped:
            enter(swallowed_errors(self._errors))
        enter(messages.sent_through(self.run.emit))
        if not (self._options.shipped or self._patches.is_legacy):
            OtherLibraries(self._patches, self._code, self._end)
            self._patches.set(os, _exit=self._exit)
        self._state.install()
        self._shutdown = Shutdown(self._patches, self._options.is_in_child)
        hooks = LoopHooks(self._next_frame, self._on_shown, self._on_tick, self._on_poll, self._end)
        self._input, self._display, self._timers = install_shims(
            self._patches, self._options, self._code, self._sources, hooks
        )
        self._log.end_run = self._end
        if self._scheduler:
            end_run = None if self._options.shipped else self._end
            self._threads = ScriptThreads(
                self._patches, self._scheduler, self._log, self._options.warn, end_run
            )
            self._scheduler.frame_ender = lambda: (
                self._next_frame if self._main_only_waits() else None
            )

    def _main_only_waits(self) -> bool:
        """In a server, and where another thread draws, frames end while the main thread waits."""
        if self._ending or self._has_main_shown:
            return False
        if self._has_other_shown:
            return True
        if not self._log.channels.has_listened or pygame.display.get_surface():
            return False
        return not self._code.names_any("set_mode", "Window", "pgzrun")

    @contextlib.contextmanager
    def state_now(self, frame: FrameType) -> Iterator[object]:
        with ToolWork(), contextlib.closing(self._state):
            yield self._gather(frame)

    def _gather(self, frame: FrameType) -> object:
        state = self._state.gather(frame, self._threads.stacks() if self._threads else ())
        if self._options.format > 1:
            state |= self._timers.pending(self._code.owns)
        if self._options.pixels:
            state[".<pixels>"] = self._picture_hash()
        return state

    def bookmarks(self) -> Bookmarks:
        return Bookmarks(self._sources.clock, self._input, self._timers)

    def picture(self) -> pygame.Surface | None:
        return self._display.picture()

    def _picture_hash(self) -> str | None:
        if (surface := self.picture()) is None:
            return None
        return f"picture {xxhash.xxh3_64_hexdigest(pygame.image.tobytes(surface, 'RGB'))}"

    def on_late_input(self, event: InputEvent) -> None:
        if not self._ending:
            with ToolWork():
                self._options.on_late_input(event)

    def _is_counted(self) -> bool:
        return self._patches.is_game_thread() or not self._scheduler

    def _on_tick(self) -> None:
        self._ticks += self._is_counted()
        if self._ticks >= _IDLE_CALLS:
            self._next_frame()

    def _on_poll(self) -> None:
        self._polls += self._is_counted()
        if self._polls >= _IDLE_CALLS:
            self._next_frame()

    def _on_shown(self) -> None:
        if not _is_tools_call():
            is_main = self._patches.is_game_thread()
            self._has_main_shown |= is_main
            self._has_other_shown |= not is_main
        self._next_frame()

    def _next_frame(self) -> None:
        if _is_tools_call() or not self._patches.is_game_thread():
            return
        if self._ending:
            self._end(self._ending)
        if self._errors:
            self._end(self._crashed(self._errors[0]))
        try:
            self._end_frame()
            self._begin_frame()
        except (Exception, KeyboardInterrupt) as error:
            self._end(error)
        if self._scheduler:
            self._scheduler.start_frame()

    def _end(self, why: BaseException) -> NoReturn:
        self._ending, self._log.progress.is_over = self._ending or why, True
        self._stop_attempts += 1
        if self._stop_attempts == _MOST_STOP_ATTEMPTS:  # the script's loop has a bare `except:`
            self._patches.stack.close()
            self._on_stuck(self._result)
        raise _RunOver if self._patches.is_game_thread() else SystemExit  # which prints nothing

    def _exit(self, status: int) -> NoReturn:
        """Replaces `os._exit`, by which some games quit. A fork of the game's has no turns."""
        has_turn = self._scheduler and self._scheduler.current()
        is_own = has_turn and self._patches.is_own_frame(sys._getframe(1))
        if not is_own or (status != 0 and not self._ending):
            _real_exit(status)
        if not self._ending:
            try:
                if self._errors:
                    raise self._crashed(self._errors[0])
                self._end_last_frame()
                self._ending = _Quit()
            except Exception as error:
                self._ending = error
        if self._log.live.is_person:  # whose real saves no `finally` or `atexit` may now touch
            with ToolWork():
                self._on_stuck(self._result)
        self._end(self._ending)

    def _end_frame(self) -> None:
        self._host.collector.pause(self.run.frame)
        try:
            if self._is_capturing:
                with ToolWork(), contextlib.closing(self._state):
                    self._host.outside.look(self.run.frame)
                    if self._threads:
                        self._threads.look_for_foreign(self.run.frame)
                    self.run.end_frame(self._gather(sys._getframe()))
        except Exception as error:
            if not self._options.shipped:
                raise
            self._is_capturing = False
            with ToolWork():
                self._options.shipped.on_fault(error)
        self._log.end_frame()

    def _begin_frame(self) -> None:
        with ToolWork():
            step = self.run.begin_frame()
            if step is None:
                self._end(_RunOver())
            self._ticks = self._polls = 0
            self._sources.clock.start_frame(step.dt)
            self._input.apply(step.inputs.controls)

    def _crashed(self, error: BaseException) -> GameCrashedError:
        return GameCrashedError(crash_from(error, self.run.frame, self._code.owns))

    def _result(self) -> bool:
        """Returns whether the script ended itself, or raises what went wrong."""
        error = self._errors[0] if self._errors else None
        self._errors.clear()
        # Ignore whatever the script raised while we were stopping it.
        if self._ending is not None:
            if not isinstance(self._ending, _RunOver):
                raise self._ending
            return isinstance(self._ending, _Quit)
        if is_interrupt(error):
            raise KeyboardInterrupt
        if isinstance(error, ImportError | SyntaxError) and self._is_starting():
            raise import_error(self._spec, error, self._code)
        if error is not None and not is_clean_exit(error):
            raise self._crashed(error)
        self._end_last_frame()
        return True

    def _is_starting(self) -> bool:
        return self.run.frame <= SCRIPT.set_up_frames and not self._options.shipped

    def _end_last_frame(self) -> None:
        if self._is_starting():
            raise UsageError(
                f"{self._spec.name} ended without showing a frame. Name the script that has the "
                "game's loop or, for a class game, pass -game=FILE.py:Class."
            )
        self._end_frame()


def _is_tools_call() -> bool:
    return this_thread.is_in_tool or this_thread.are_shims_off


def _drop_locals(errors: list[BaseException]) -> None:
    """Frees the locals that tracebacks hold, so that their finalizers run under the shims."""
    for error in errors:
        traceback.clear_frames(error.__traceback__)
        errors += [x for x in (error.__cause__, error.__context__) if x and x not in errors]
