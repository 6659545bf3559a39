"""Tells a menu from a game in play, although a menu too has timers and things that move.

In play, some field takes many values and is no timer: it rests now and then, or it changes course
when a key is pressed. If there is too much to read, the answer is that the game is in play.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ...engine.run import Frame, Step
from ...statediff.compare.skim import Cells, Value, skim
from ...statediff.layout import SEGMENT
from ...statediff.snapshots import is_format_1

_SPAN = 4  # frames in a sample. A press is on the third.
_SAMPLES, _FEWEST_SAMPLES = 16, 12
_PRESSES = 4  # samples kept for each key
_GAP_DIVISOR = 23  # Samples are this fraction of the run so far apart, to cover its second half.
_MOST_CHANGE = 100_000  # bytes from one sample to the next
_MOST_READ = 2_000_000  # bytes, at the end
_FEW_VALUES, _CROWD = 5, 4
_TINY = 1e-6
_ID = 8  # the bytes of a segment's head that say what it holds

_Series = list[list[Value | None]]  # of one field: for each sample, its value on each frame


class _Sample(NamedTuple):
    frame: int
    #: The key whose press it covers. None for a periodic sample.
    key: str | None
    snapshots: list[list[bytes]]


class Idling:
    def __init__(self) -> None:
        self._recent = deque[list[bytes]](maxlen=2)
        self._open: list[_Sample] = []
        self._kept: dict[str | None, deque[_Sample]] = {None: deque(maxlen=_SAMPLES)}
        self._due = Counter[str | None]()
        self._held: frozenset[str] = frozenset()
        self._last: list[bytes] = []
        self._busy_at = 0

    def before(self, step: Step) -> None:
        held, frame = step.inputs.controls.held, step.frame
        if held is not self._held or frame >= self._due[None]:
            for key in (None, *(held - self._held)):
                if frame >= self._due[key] and len(self._recent) > 1:
                    self._due[key] = frame + max(_SPAN, frame // _GAP_DIVISOR) * (2 if key else 1)
                    self._open.append(_Sample(frame, key, [*self._recent]))
            self._held = held

    def after(self, frame: Frame) -> None:
        self._recent.append(parts := frame.snapshot.parts)
        for sample in self._open:
            sample.snapshots.append(parts)
        while self._open and len(self._open[0].snapshots) == _SPAN:
            self._keep(self._open.pop(0))

    def _keep(self, sample: _Sample) -> None:
        """Snapshots share the parts that have not changed, so those kept take little memory."""
        old, self._last = {*map(id, self._last)}, sample.snapshots[-1]
        if sum(len(x) for x in self._last if id(x) not in old) > _MOST_CHANGE:
            self._busy_at = sample.frame
        else:
            self._kept.setdefault(sample.key, deque(maxlen=_PRESSES)).append(sample)

    def is_idle(self, since: int) -> bool:
        """Whether only timers and scenery have changed since that frame."""
        samples = [x for kept in self._kept.values() for x in kept if x.key or x.frame >= since]
        frames = [each.frame for each in samples if each.key is None]
        if self._busy_at >= since or len(frames) < _FEWEST_SAMPLES or is_format_1(self._last[0]):
            return False
        snapshots = [parts for sample in samples for parts in sample.snapshots]
        keys, changing = [each.key for each in samples], _changing(snapshots)
        if sum(len(part) for versions in changing for part in {*versions}) > _MOST_READ:
            return False
        heads = [SEGMENT.unpack_from(max(versions, key=len)) for versions in changing]
        crowds = {kind for *_, kind, _, rows in heads if rows >= _CROWD}
        for versions, (*_, kind, _, _) in zip(changing, heads, strict=True):
            layouts = {x: parts[0] for x, parts in zip(versions, snapshots, strict=True) if x}
            read = {part: skim(part, layout) for part, layout in layouts.items()}
            if _is_in_play([read.get(part, {}) for part in versions], frames, keys, kind in crowds):
                return False
        return True


def _changing(snapshots: list[list[bytes]]) -> list[list[bytes]]:
    """For each segment that changes, what it is in each snapshot. The smallest comes first."""
    segments: dict[tuple[bytes, int], list[bytes]] = defaultdict(lambda: [b""] * len(snapshots))
    for number, parts in enumerate(snapshots):
        seen = Counter[bytes]()
        for part in parts[1:]:
            seen[name := part[:_ID]] += 1
            segments[name, seen[name]][number] = part
    found = (versions for versions in segments.values() if len({*versions} - {b""}) > 1)
    return sorted(found, key=lambda versions: len(versions[0]))


def _is_in_play(
    snapshots: list[Cells], frames: list[int], keys: list[str | None], is_crowd: bool
) -> bool:
    """The periodic samples come first, one for each of `frames`. The rest are of presses."""
    rows: dict[int, list[_Series]] = defaultdict(list)
    for place in {place for cells in snapshots for place in cells}:
        values = [cells.get(place) for cells in snapshots]
        taken = {*values} - {None}
        # A flag only blinks, or says what is held.
        if len(taken) > (2 if isinstance(next(iter(taken)), str) else 1):
            rows[place[0]].append([values[n : n + _SPAN] for n in range(0, len(values), _SPAN)])
    periodic = len(frames)
    moving = {
        row for row, fields in rows.items() if any(_keeps_changing(x[:periodic]) for x in fields)
    }
    if moving and is_crowd:  # such as snow, where a flake that starts again is no sign of play
        if any(_reacts_to_keys(field, keys, 3) for row in moving for field in rows.pop(row)):
            return True
    elif len({*map(len, snapshots)}) > _FEW_VALUES:  # a list grows
        return True
    return any(_is_steered(fields, frames, keys) for fields in rows.values())


def _is_steered(fields: list[_Series], frames: list[int], keys: list[str | None]) -> bool:
    """A menu's choice is one field with few values. A place on a grid is two."""
    calm = []
    for field in fields:
        periodic, values = field[: len(frames)], [value for sample in field for value in sample]
        if sum((a[0] is None) != (b[0] is None) for a, b in pairwise(periodic)) > 2:
            return True  # It comes and goes, as with the rounds of a game.
        if _keeps_changing(periodic) or _is_clock(periodic, frames):
            if bytes in map(type, values) or _reacts_to_keys(field, keys, 2):
                return True
        elif len({*values}) > _FEW_VALUES:
            return True
        elif not _keeps_changing(periodic, 0.25):  # as the frame of an animation is
            calm.append(values)
    return len({*zip(*calm, strict=True)}) > max((len({*x}) for x in calm), default=0) > 2


def _keeps_changing(field: _Series, share: float = 0.85) -> bool:
    present = [sample for sample in field if None not in sample]
    return sum(len({*sample}) > 1 for sample in present) >= share * len(present)


def _is_clock(field: _Series, frames: list[int]) -> bool:
    """Whether it keeps step with the frames. Text counts up each time that it is new."""
    values = [sample[0] for sample in field]
    order = [*dict.fromkeys(values)]
    numbers = [x if isinstance(x, int | float) else order.index(x) for x in values]
    if not (whole := numbers[-1] - numbers[0]):
        return False
    shares = [(x - numbers[0]) / whole for x in numbers]
    times = [(frame - frames[0]) / (frames[-1] - frames[0]) for frame in frames]
    is_steady = all(abs(share - time) < 0.3 for share, time in zip(shares, times, strict=True))
    return is_steady and all(a <= b for a, b in pairwise(shares))


def _reacts_to_keys(field: _Series, keys: list[str | None], fewest: int) -> bool:
    """Whether it changes course at most presses of some key, by more than it does by itself."""
    changes: dict[str | None, list[float]] = defaultdict(list)
    for key, sample in zip(keys, field, strict=True):
        changes[key].append(_change_of_speed(sample))
    usual = sorted(changes.pop(None))
    pressed = [x > _TINY for xs in changes.values() for x in xs]
    # If it answers to every key, then many of the other samples have a press in them too.
    if usual[2] < _TINY and sum(pressed) >= max(_FEWEST_SAMPLES, 0.9 * len(pressed)):
        return True
    limit = 1.5 * usual[-4] + _TINY
    return any(sum(x > limit for x in xs) >= max(fewest, 0.6 * len(xs)) for xs in changes.values())


def _change_of_speed(values: Sequence[Value | None]) -> float:
    numbers = [x for x in values if isinstance(x, int | float)]
    first, *later = [b - a for a, b in pairwise(numbers)] if len(numbers) == _SPAN else (0, 0)
    return max(abs(step - first) for step in later)
