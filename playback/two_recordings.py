"""Finds the first frame on which two recordings part."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from ..statediff import Comparison, Difference
from ..statediff.graph import Text
from .recording import RecordedFrame, Recording
from .results import Divergence
from .values import Values
from .verifier import FrameComparer, divergence


def first_divergence(first: Path, second: Path, ignore: Sequence[str]) -> Divergence | None:
    with contextlib.closing(Recording(first)) as a, contextlib.closing(Recording(second)) as b:
        comparer = FrameComparer(a, [*a.header.ignore, *b.header.ignore, *ignore])
        values, seconds = Values(b), 0.0
        for number, (ours, theirs) in enumerate(zip(a, b, strict=False)):
            if ours.hash is None or theirs.hash is None:
                break
            seconds += ours.input[1] if ours.input else 0.0
            if ours.input != theirs.input:
                found = Comparison(1, (Difference("<input>", _input(ours), _input(theirs)),))
            elif ours != theirs:
                found = comparer.compare(number, ours, values[number], theirs.messages)
            else:
                continue
            if found:
                return divergence(number, seconds, found, ours)
        if a.frames == b.frames:
            return None
        longer = Comparison(1, (Difference("<frames>", a.frames, b.frames),))
        return Divergence(min(a.frames, b.frames) + 1, seconds, longer.count, longer.differences)


def _input(frame: RecordedFrame) -> Text:
    assert frame.input is not None
    (held, axes, mouse, _), dt = frame.input
    return Text(f"<held {sorted(held)}, axes {dict(axes)}, mouse {mouse}, dt {dt}>")
