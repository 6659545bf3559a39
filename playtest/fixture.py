"""The `sim` pytest fixture, which plays and records a class game in the test's own process."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..engine import UsageError
from ..engine.crash import Crash, GameCrashedError
from ..engine.host import DEFAULT_TIMESTEP
from ..engine.hosts.class_game import ClassHost
from ..engine.input import keys
from ..engine.input.inputs import Controls
from ..engine.loading.spec import GameSpec
from ..engine.messages import Message
from ..engine.run import Frame, Listener
from ..engine.tool_work import shims
from ..engine.wording import shown_path
from ..playback.file import destination
from ..playback.file.temporary import temporary_folder
from ..playback.model.command_lines import command_line
from ..playback.model.documents import Ending
from ..playback.model.settings import Settings, check_whole
from ..playback.run.driver import Driver
from ..playback.run.heartbeat import Heartbeat
from ..playback.run.session import Caller, ForkGuard, Session
from .bots.settings import Goal, Limits

if TYPE_CHECKING:
    from .bots.fixture import TestBot

_UNTIL_FRAMES = 600


class SteppedRun(Listener):
    def __init__(self, settings: Settings, draw: bool, stack: contextlib.ExitStack) -> None:
        """`stack` undoes all changes to the process. The first `advance` plays frame 0."""
        self._path = stack.enter_context(temporary_folder()) / "run.simrec"
        self._settings = settings = replace(
            settings, record=self._path, keeps_previous=False, render="offscreen" if draw else "no"
        )
        self._session = Session(settings, Driver(), Heartbeat(), Caller(), stack)
        context = self._session.context()
        assert isinstance(context.host, ClassHost)
        self.host, self.ignored, self._capture = context.host, context.ignored, context.capture
        self.messages: list[Message] = []
        #: The controls and the state's hash on the last frame.
        self.controls, self._hash = Controls(), 0
        self.crash: Crash | None = None
        #: The first frame after which the test itself changed the state.
        self._tampered: int | None = None
        source = self.host.steered(iter(lambda: self.controls, None))
        # A test may fork and go on stepping in the child.
        listeners = [each for each in context.listeners if not isinstance(each, ForkGuard)]
        self.run = context.new_run(source, [*listeners, self])
        self._frames = stack.enter_context(contextlib.closing(self.host.frames(self.run)))
        stack.callback(self._end_recording)

    def after(self, frame: Frame) -> None:
        self.messages += frame.messages
        self._hash = frame.snapshot.hash

    @property
    def is_over(self) -> bool:
        return self.host.is_done or self.crash is not None

    def advance(self, controls: Controls) -> tuple[Message, ...]:
        """Plays one frame. An exception from the game reaches the caller unwrapped."""
        __tracebackhide__ = True
        self.controls, count = controls, len(self.messages)
        try:
            next(self._frames, None)
            return tuple(self.messages[count:])
        except GameCrashedError as crashed:
            self.crash, error = crashed.crash, crashed.__cause__ or crashed
        raise error

    def note_tampering(self) -> None:
        if self._tampered is None and not self.is_over:
            is_same = self._capture(self.host.state()).hash == self._hash
            self._tampered = None if is_same else self.run.frame

    def _end_recording(self) -> None:
        ending: Ending = "crashed" if self.crash else "done" if self.host.is_done else "frames"
        self._session.close_recording(ending, self.crash)

    def keep(self, path: Path) -> str | None:
        """Saves the recording so far, if there is one, and returns the command to view it."""
        if not self._path.exists():
            return None
        self._end_recording()
        with shims(on=False), destination.claimed(path):
            destination.copy(self._path, path)
        flag = f"-game={self._settings.game.name}"
        command = command_line(["sim", "view", shown_path(path), flag])
        if self._tampered is None:
            return command
        note = f"The test set the state after frame {self._tampered}, so a replay diverges there."
        return f"{command}\n{note}"


class SimFixture:
    """The `sim` fixture. `defaults` returns the project's settings for a game."""

    def __init__(
        self, defaults: Callable[[GameSpec | None], Settings], limits: Callable[[], Limits] = Limits
    ) -> None:
        self._defaults, self._limits, self._stack = defaults, limits, contextlib.ExitStack()
        self._bot: TestBot | None = None
        self._run: SteppedRun | None = None
        self._controls = Controls()

    def start(
        self,
        game: type | str | None = None,
        *,
        level: str | None = None,
        seed: int = 1,
        timestep: float = DEFAULT_TIMESTEP,
        draw: bool = False,
    ) -> Any:
        """Builds the game and returns it. Any earlier game is closed."""
        self.close()
        if isinstance(game, type):
            spec: GameSpec | None = GameSpec.of(game)
        else:
            spec = GameSpec.parse(game) if game else None
        settings = replace(self._defaults(spec), level=level, seed=seed, timestep=timestep)
        if not settings.game.abilities.can_step:
            raise UsageError(
                f"{settings.game.name} is a script, which runs its own loop. The sim fixture "
                "drives a class game: keep a recording of a script as a test."
            )
        self._controls, self._run = Controls(), SteppedRun(settings, draw, self._stack)
        self._run.advance(self._controls)
        return self.game

    def _started(self) -> SteppedRun:
        if self._run is None:
            raise UsageError("No game has been started. Call sim.start() first.")
        return self._run

    @property
    def game(self) -> Any:
        return self._started().host.game

    @property
    def frame(self) -> int:
        return self._started().run.frame

    @property
    def done(self) -> bool:
        """Whether the game has ended itself."""
        return self._started().host.is_done

    @property
    def messages(self) -> list[Message]:
        """All messages so far, each with `type`, `entity` and `associated`."""
        return [*self._started().messages]

    def sent(
        self, type: str, entity: str | None = None, associated: str | None = None
    ) -> list[Message]:
        """Returns the messages so far that have these names."""
        return [*filter(Goal(type, entity, associated).matches, self._started().messages)]

    @property
    def bot(self) -> "TestBot":
        """A bot that plays on from the game's current state."""
        from .bots.acting.controller import BotController
        from .bots.fixture import TestBot

        if self._bot is None:
            run = self._started()
            controller = BotController(run.host, run.advance, run.run.emit, run.ignored)

            def catch_up() -> None:
                run.note_tampering()
                controller.controls, controller.frame = run.controls, self.frame
                controller.messages[:] = run.messages

            catch_up()
            self._bot = TestBot(controller, self._limits(), catch_up)
        return self._bot

    def hold(self, *names: str) -> None:
        """Holds these keys from the next frame on."""
        self._controls = self._controls._replace(held=self._controls.held | _buttons(names))

    def release(self, *names: str) -> None:
        """Releases these keys, or all keys if none are named."""
        held = self._controls.held - _buttons(names) if names else frozenset[str]()
        self._controls = self._controls._replace(held=held)

    def press(self, *names: str, frames: int = 1) -> None:
        """Holds these keys for `frames`, and then plays one more frame without them."""
        self.hold(*names)
        self.step(frames)
        self.release(*names)
        if not self.done:
            self.step()

    def move_mouse(self, x: int, y: int) -> None:
        self._controls = self._controls._replace(mouse=(int(x), int(y)))

    def push(self, axis: str, value: float) -> None:
        """Holds a stick, from -1 to 1."""
        keys.check_axis(axis)
        axes = dict(self._controls.axes) | {axis: max(-1.0, min(1.0, float(value)))}
        pushed = sorted(each for each in axes.items() if each[1])
        self._controls = self._controls._replace(axes=tuple(pushed))

    def step(self, frames: int = 1) -> None:
        __tracebackhide__ = True
        for _ in self._steps(frames):
            pass

    def until(self, condition: Callable[[], object] | str, frames: int = _UNTIL_FRAMES) -> None:
        """Plays until a function is true or a message of this type is sent, or fails the test."""
        __tracebackhide__ = True
        if not (callable(condition) or isinstance(condition, str)):
            raise UsageError(
                f"until() takes a function or a message's type, and not {condition!r}. "
                "Put `lambda:` in front of the condition."
            )
        is_met = condition if callable(condition) else self._one_more(condition)
        if not (is_met() or any(is_met() for _ in self._steps(frames))):
            is_function = callable(condition)
            what = "the condition was not met" if is_function else f"no {condition} was sent"
            raise AssertionError(f"In {frames} frames, up to frame {self.frame}, {what}.")

    def _one_more(self, kind: str) -> Callable[[], bool]:
        so_far = len(self._started().messages)
        return lambda: any(message.type == kind for message in self._started().messages[so_far:])

    def _steps(self, frames: int) -> Iterator[None]:
        __tracebackhide__ = True
        run = self._started()
        check_whole("frames", frames, 0)
        run.note_tampering()
        for _ in range(frames):
            if run.is_over:
                raise AssertionError(f"The game ended on frame {self.frame}, and cannot go on.")
            run.advance(self._controls)
            yield

    def keep(self, path: Path) -> str | None:
        return self._run.keep(path) if self._run else None

    def close(self) -> None:
        self._stack.close()
        self._run = self._bot = None


def _buttons(names: tuple[str, ...]) -> frozenset[str]:
    for name in names:
        keys.check_button(name)
    return frozenset(names)
