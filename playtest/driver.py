"""Drives a class game from a test, a frame at a time, and records it."""

import contextlib
import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..engine import UsageError, keys, seeds
from ..engine.class_host import ClassHost
from ..engine.crash import Crash, GameCrashedError
from ..engine.host import DEFAULT_TIMESTEP, Options, hosted
from ..engine.housekeeping import Collector, collector_held
from ..engine.inputs import Controls
from ..engine.messages import Message
from ..engine.own_files import places
from ..engine.paths import shown_path, working_folder
from ..engine.run import Frame, Listener, Run, Step
from ..engine.spec import GameSpec
from ..playback import destination, surroundings
from ..playback.documents import Ending
from ..playback.recorder import Recorder
from ..playback.results import Result
from ..playback.scratch import temporary_folder
from ..playback.session import import_ours
from ..playback.settings import Settings, check_whole
from ..statediff.capture import Capture
from .bots.brief import Limits

if TYPE_CHECKING:
    from .bots.fixture import TestBot

_PATIENCE = 600  # frames


class _Log(Listener):
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.hash, self.controls = 0, Controls()

    def before(self, step: Step) -> None:
        self.controls = step.inputs.controls

    def after(self, frame: Frame) -> None:
        self.messages += frame.messages
        self.hash = frame.snapshot.hash


class Driver:
    """What the `sim` fixture is. `defaults` gives the settings of the project's own game."""

    def __init__(
        self, defaults: Callable[[GameSpec | None], Settings], limits: Callable[[], Limits] = Limits
    ) -> None:
        self._defaults, self._limits, self._stack = defaults, limits, contextlib.ExitStack()
        self._bot: TestBot | None = None
        self._host: ClassHost | None = None
        self._controls, self._log = Controls(), _Log()
        self._crash: Crash | None = None
        #: The first frame after which the test itself changed the state.
        self._tampered: int | None = None

    def start(
        self,
        game: type | str | None = None,
        *,
        level: str | None = None,
        seed: int = 1,
        timestep: float = DEFAULT_TIMESTEP,
        draw: bool = False,
    ) -> Any:
        """Builds the game, in place of any earlier one, and gives it."""
        self.close()
        spec = (
            GameSpec.of(game) if isinstance(game, type) else GameSpec.parse(game) if game else None
        )
        settings = replace(self._defaults(spec), level=level, seed=seed, timestep=timestep)
        if settings.game.is_script:
            raise UsageError(
                f"{settings.game.name} is a script, which runs its own loop. The sim fixture "
                "drives a class game: keep a recording of a script as a test."
            )
        self._controls, self._log, self._crash, self._tampered = Controls(), _Log(), None, None
        self._settings, self._host = settings, self._open(settings, draw)
        self._begin(self._host, settings)
        return self.game

    def _open(self, settings: Settings, draw: bool) -> ClassHost:
        import_ours()
        enter = self._stack.enter_context
        self._path = enter(temporary_folder()) / "run.simrec"
        enter(collector_held())
        enter(working_folder(settings.cwd))
        enter(seeds.global_generators_restored())
        seeds.seed_global_generators(settings.seed or 0)
        options = Options(
            seed=settings.seed or 0,
            level=settings.level,
            render="offscreen" if draw else "no",
            timestep=settings.fixed_timestep,
        )
        host = enter(hosted(settings.game, options))
        assert isinstance(host, ClassHost)
        return host

    def _begin(self, host: ClassHost, settings: Settings) -> None:
        self._ignored = ignored = tuple(dict.fromkeys((*host.ignore, *settings.ignore)))
        facts = Result(
            "ok", "", level=host.level, hash_seed=surroundings.hash_seed(), drawn=host.is_drawn
        )
        header = surroundings.header(settings, facts, ignored, host.code)
        extras = seeds.global_generators()
        self._capture = Capture(ignore=ignored, extras=extras, places=places(host.folder))
        self._recorder = Recorder(self._path, lambda: header, lambda: None, 0, keeps_previous=False)
        source = host.steered(iter(lambda: self._controls, None))
        self._run = Run(source, self._capture, [self._recorder, self._log, Collector()])
        self._frames = self._stack.enter_context(contextlib.closing(host.frames(self._run)))
        self._stack.callback(self._end_recording)
        self._advance()

    def _started(self) -> ClassHost:
        if self._host is None:
            raise UsageError("No game has been started. Call sim.start() first.")
        return self._host

    @property
    def game(self) -> Any:
        return self._started().game

    @property
    def frame(self) -> int:
        self._started()
        return self._run.frame

    @property
    def done(self) -> bool:
        """Whether the game has ended itself."""
        return self._started().is_done

    @property
    def messages(self) -> list[Message]:
        """All so far, each with `type`, `entity` and `associated`."""
        return [*self._log.messages]

    def sent(
        self, type: str, entity: str | None = None, associated: str | None = None
    ) -> list[Message]:
        """The messages so far that have these names."""
        return [
            message
            for message in self._log.messages
            if message.type == type
            and entity in (None, message.entity)
            and associated in (None, message.associated)
        ]

    @property
    def bot(self) -> "TestBot":
        """Plays on from wherever the game is."""
        from .bots.fixture import TestBot
        from .bots.seat import Seat

        if self._bot is None:
            host = self._started()
            seat = Seat(host, self._for_bot, self._run.emit, host.timestep, self._ignored)

            def catch_up() -> None:
                self._note_tampering()
                seat.controls, seat.frame = self._log.controls, self.frame
                seat.messages[:] = self._log.messages

            catch_up()
            self._bot = TestBot(seat, self._limits(), catch_up)
        return self._bot

    def _for_bot(self, controls: Controls) -> tuple[Message, ...]:
        """What the test holds is held again once the bot has done."""
        __tracebackhide__ = True
        held, self._controls, count = self._controls, controls, len(self._log.messages)
        try:
            self._advance()
        finally:
            self._controls = held
        return tuple(self._log.messages[count:])

    def hold(self, *names: str) -> None:
        """From the next frame on."""
        self._controls = self._controls._replace(held=self._controls.held | _buttons(names))

    def release(self, *names: str) -> None:
        """With no names, all."""
        held = self._controls.held - _buttons(names) if names else frozenset[str]()
        self._controls = self._controls._replace(held=held)

    def press(self, *names: str, frames: int = 1) -> None:
        """Holds them for these frames, and then plays one more without them."""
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
        self._controls = self._controls._replace(
            axes=tuple(sorted(x for x in axes.items() if x[1]))
        )

    def step(self, frames: int = 1) -> None:
        __tracebackhide__ = True
        for _ in self._steps(frames):
            pass

    def until(self, condition: Callable[[], object] | str, frames: int = _PATIENCE) -> None:
        """Plays until a function is true, or a message of this type is sent. If not, it fails."""
        __tracebackhide__ = True
        if not (callable(condition) or isinstance(condition, str)):
            raise UsageError(
                f"until() takes a function or a message's type, and not {condition!r}. "
                "Put `lambda:` in front of the condition."
            )
        is_met = condition if callable(condition) else self._one_more(condition)
        if not (is_met() or any(is_met() for _ in self._steps(frames))):
            what = (
                "the condition was not met" if callable(condition) else f"no {condition} was sent"
            )
            raise AssertionError(f"In {frames} frames, up to frame {self.frame}, {what}.")

    def _one_more(self, kind: str) -> Callable[[], bool]:
        so_far = len(self._log.messages)
        return lambda: any(message.type == kind for message in self._log.messages[so_far:])

    def _steps(self, frames: int) -> Iterator[None]:
        __tracebackhide__ = True
        host = self._started()
        check_whole("frames", frames, 0)
        self._note_tampering()
        for _ in range(frames):
            if host.is_done or self._crash:
                raise AssertionError(f"The game ended on frame {self.frame}, and cannot go on.")
            self._advance()
            yield

    def _note_tampering(self) -> None:
        host = self._started()
        if self._tampered is None and not (self._crash or host.is_done):
            is_same = self._capture(host.state()).hash == self._log.hash
            self._tampered = None if is_same else self.frame

    def _advance(self) -> None:
        """What the game raises is the test's to see, as it was raised."""
        __tracebackhide__ = True
        try:
            next(self._frames, None)
            return
        except GameCrashedError as crashed:
            self._crash, error = crashed.crash, crashed.__cause__ or crashed
        raise error

    def _end_recording(self) -> None:
        ending: Ending = "crashed" if self._crash else "done" if self.done else "frames"
        self._recorder.close(ending, self._crash)

    def keep(self, path: Path) -> str | None:
        """Writes what has been played, and says how to watch it. None if nothing has."""
        if self._host is None or not self._path.exists():
            return None
        self._end_recording()
        with destination.claimed(path):
            destination.copy(self._path, path)
        command = shlex.join(["sim", "view", shown_path(path), f"-game={self._settings.game.name}"])
        changed = f"\nThe test set the state after frame {self._tampered}, so a replay parts there."
        return command + changed * (self._tampered is not None)

    def close(self) -> None:
        self._stack.close()
        self._host = self._bot = None


def _buttons(names: tuple[str, ...]) -> frozenset[str]:
    for name in names:
        keys.check_button(name)
    return frozenset(names)
