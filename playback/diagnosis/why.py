"""`sim why`: the lines that gave a field its value.

The recording tells on which frames the field changed, and one replay traces just those, and
the frame that is asked about.
"""

import contextlib
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from ...engine import UsageError
from ...engine.host import Options
from ...engine.run import Frame, Listener, Step
from ...engine.wording import some
from ...statediff import Snapshot
from ...statediff.labels import value_text
from ..file.frames import RecordedFrame
from ..file.temporary import temporary_folder
from ..model.results import Result, StatusCallback
from ..model.settings import Settings, check_frame, check_whole
from ..process.launch import finished, launch
from ..process.supervisor import ChildProcess
from ..run.driver import OverlayDriver, RunContext
from ..run.preparation import prepare
from ..tools.golden import as_recorded
from ..tools.show import Change, RecordedValues, Row, Shown, changes
from .causes import Write
from .tracing.field_tracer import FieldTracer, Reading
from .tracing.tracer import TRACING_ALLOWANCE, Tracer, capturing_only


@dataclass(frozen=True, slots=True)
class FieldWrite:
    change: Change
    #: None if no line of the game's was running.
    write: Write | None
    #: The buttons held on that frame, and the sticks that were off centre.
    input: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Why:
    recording: str
    game: str
    frame: int
    #: What the fields hold on that frame.
    values: dict[str, object]
    #: The latest is first.
    writes: tuple[FieldWrite, ...]
    #: Whether there are no earlier ones since set-up.
    is_complete: bool
    warnings: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Traced:
    readings: list[Reading]
    hash: int


def why(
    settings: Settings, field: str, frame: int | None, most: int, on_status: StatusCallback
) -> Why:
    check_whole("count", most, 1)
    settings = prepare(settings)
    assert settings.playback
    with contextlib.closing(RecordedValues(settings.playback, lambda: settings)) as values:
        recording = values.recording
        name, frame = recording.file.name, recording.frames if frame is None else frame
        check_frame("frame", frame, name, recording.frames)
        on_status(f"reading {field}", 0, 0)
        shown = values.show([field], min(frame, settings.game.abilities.set_up_frames), frame)
        changed = [*dict.fromkeys(change.frame for change in changes(shown.rows))]
        if len(shown.rows) == 1:
            raise _never_written(shown)
        wanted = sorted({*changed[-most:], frame})  # on which writes may have cancelled out
        numbered = islice(enumerate(recording), wanted[0], wanted[-1] + 1)
        recorded = {number: each for number, each in numbered if number in wanted}
        is_drawn = recording.header.drawn
    on_status(f"replaying to frame {wanted[-1]:,}", 0, 0)
    traced = _trace(settings, field, shown, recorded, is_drawn)
    writes: list[FieldWrite] = []
    for number in wanted:
        at = number - shown.rows[0].frame
        writes[:0] = _writes(shown.rows[at - 1], traced[number], recorded[number])[::-1]
    if not writes:
        raise _never_written(shown)
    unlike = next((n for n in wanted if traced[n].hash != recorded[n].hash), None)
    warning = (
        f"On frame {unlike} the replay has the recorded {field}, but differs in other fields. "
        "These are the lines of the game as it is now."
    )
    return Why(
        name,
        shown.game,
        frame,
        shown.rows[-1].values,
        tuple(writes[:most]),
        max(len(changed), len(writes)) <= most,
        (warning,) * (unlike is not None),
    )


def _never_written(shown: Shown) -> UsageError:
    frame, values = shown.rows[-1]
    held = some([f"{name} is {value_text(value):.60}" for name, value in values.items()], 3)
    return UsageError(
        f"Nothing changed it between set-up and frame {frame}: {held} throughout.\n"
        "Look in the code that builds the game, or ask about a later frame."
    )


def _trace(
    settings: Settings, field: str, shown: Shown, recorded: dict[int, RecordedFrame], is_drawn: bool
) -> dict[int, _Traced]:
    """Draws the replay only if the values need it, since drawing is most of a frame's time."""
    first, last = shown.rows[0].frame, max(recorded)
    timeout = settings.timeout * TRACING_ALLOWANCE
    settings = replace(settings, frames=last, compare=False, render="no", timeout=timeout)
    may_need_drawing = is_drawn and settings.game.abilities.can_skip_drawing
    for each in [settings, *[as_recorded(settings)] * may_need_drawing]:
        with temporary_folder() as folder:
            driver = _Driver(field, shown.fields, frozenset(recorded))
            launched = launch(each, driver, ChildProcess(within=folder))
        traced = launched.answer or {}
        unlike = [n for n in recorded if not _is_as_recorded(traced.get(n), shown.rows[n - first])]
        if not unlike:
            return traced
    raise _not_as_recorded(finished(launched.result), field, unlike[0])


def _is_as_recorded(traced: _Traced | None, row: Row) -> bool:
    return bool(traced and not any(changes([row, Row(row.frame, traced.readings[-1].values)])))


def _not_as_recorded(run: Result, field: str, frame: int) -> UsageError:
    what = f"gives {field} another value on frame {frame}"
    if run.frames < frame:
        what = f"dies of {run.crash.type} on" if run.crash else "ends before"
        what += f" frame {run.frames + 1}"
    return UsageError(
        f"The replay {what}, so it cannot show what wrote the recorded value.\n"
        "Use the code that it was recorded with, or run sim explain to see why they differ."
    )


def _writes(last: Row, traced: _Traced, recorded: RecordedFrame) -> list[FieldWrite]:
    """`last` is the frame before. A change that the trace did not see has no line."""
    held = recorded.shown_input
    frame = last.frame + 1
    unseen = changes([last, Row(frame, traced.readings[0].values)])
    found = [FieldWrite(change, None, held) for change in unseen]
    for before, after in pairwise(traced.readings):
        write = Write.of(frame, after.moment)
        for change in changes([Row(frame, before.values), Row(frame, after.values)]):
            found.append(FieldWrite(change, write, held))
    return found


class _Driver(OverlayDriver[dict[int, _Traced]], Listener):
    """Traces some frames, and captures no other."""

    def __init__(self, pattern: str, fields: tuple[str, ...], frames: frozenset[int]) -> None:
        self._pattern, self._fields, self._frames = pattern, fields, frames
        self._tracer: FieldTracer | None = None
        self._traced: dict[int, _Traced] = {}

    def options(self, options: Options, stack: contextlib.ExitStack) -> Options:
        on_code = lambda _: Tracer.reach_later_threads()  # noqa: E731
        return replace(super().options(options, stack), on_code=on_code)

    def play(self, context: RunContext) -> bool:
        self._context = context
        capture = capturing_only(lambda: self._tracer is not None, self._capture)
        self._run = context.new_run(listeners=[*context.listeners, self], capture=capture)
        return context.play(self._run)

    def _capture(self, state: object) -> Snapshot:
        return (self._tracer or self._context).capture(state)

    def before(self, step: Step) -> None:
        if self._tracer:
            self._tracer.before(step)

    def after(self, frame: Frame) -> None:
        context = self._context
        if self._tracer:
            self._traced[frame.number] = _Traced(self._tracer.readings, frame.snapshot.hash)
            context.answer(self._traced)
        self._tracer = None
        if (following := frame.number + 1) in self._frames:
            self._tracer = FieldTracer(
                following,
                self._pattern,
                self._fields,
                context.host,
                context.ignored,
                context.capture,
            )
            self._tracer.follow(self._run)
            self._tracer.start()
