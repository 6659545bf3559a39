"""The `sim` pytest fixture, which plays and records a class game in the test's own process."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..engine import UsageError
from ..engine.host import DEFAULT_TIMESTEP
from ..engine.input import keys
from ..engine.input.inputs import Controls
from ..engine.loading.spec import GameSpec
from ..engine.messages import Message
from ..playback.model.settings import Settings, check_whole
from .bots.settings import Goal, Limits
from .stepping import SteppedRun

if TYPE_CHECKING:
    from .bots.fixture import TestBot

_PATIENCE = 600  # frames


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
        parsed = GameSpec.parse(game) if game and not isinstance(game, type) else None
        spec = GameSpec.of(game) if isinstance(game, type) else parsed
        settings = replace(self._defaults(spec), level=level, seed=seed, timestep=timestep)
        if settings.game.is_script:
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
        from .bots.acting.controller import Controller
        from .bots.fixture import TestBot

        if self._bot is None:
            run = self._started()
            controller = Controller(run.host, run.advance, run.run.emit, run.ignored)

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

    def until(self, condition: Callable[[], object] | str, frames: int = _PATIENCE) -> None:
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
