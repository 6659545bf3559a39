"""The one frame boundary. Features are sources and listeners, and none adds a branch here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..statediff import Snapshot
from .input.inputs import Controls, Inputs
from .messages import Emitter, Message
from .tool_work import ToolWork

#: Yields each frame's controls and dt. The run ends when it does.
Source = Iterator[tuple[Controls, float]]


@dataclass(slots=True)
class Step:
    """The input of one frame."""

    frame: int
    inputs: Inputs
    dt: float


@dataclass(slots=True)
class Frame:
    """The output of one frame. Frame 0 is the state after set-up, and has no `Step`."""

    number: int
    snapshot: Snapshot
    messages: tuple[Message, ...]


class Listener:
    def before(self, step: Step) -> None:
        """Called before the game sees this step."""

    def after(self, frame: Frame) -> None:
        """Called after the frame's update, and before it is drawn."""


class Run:
    def __init__(
        self, source: Source, capture: Callable[[object], Snapshot], listeners: Sequence[Listener]
    ) -> None:
        self._source = source
        self.connect(capture, listeners)
        self._held: frozenset[str] = frozenset()
        self._tool_work = ToolWork()
        #: The messages sent so far in the current frame.
        self.messages: list[Message] = []
        self.emit = Emitter(self.messages.append)
        #: The current frame or, between frames, the one that just ended.
        self.frame = 0

    def connect(self, capture: Callable[[object], Snapshot], listeners: Sequence[Listener]) -> None:
        """A fork of the process calls this between frames, to go on with parts of its own."""
        self._capture = capture
        self._befores = [x.before for x in listeners if type(x).before is not Listener.before]
        self._afters = [x.after for x in listeners if type(x).after is not Listener.after]

    def begin_frame(self) -> Step | None:
        """Returns the next frame's input and dt, or None if the source has ended."""
        with self._tool_work:
            given = next(self._source, None)
            if given is None:
                return None
            self.frame += 1
            step = Step(self.frame, Inputs(given[0], self._held), given[1])
            self._held = given[0].held
            for before in self._befores:
                before(step)
            return step

    def end_frame(self, state: object) -> None:
        with self._tool_work:
            frame = Frame(self.frame, self._capture(state), tuple(self.messages))
            self.messages.clear()
            for after in self._afters:
                after(frame)
