"""Checks that the patterns of `sim diff` leave something to compare."""

from collections.abc import Sequence

from ..engine import UsageError
from ..statediff.cover import Cover
from ..statediff.decode import decode
from ..statediff.ignore import UNKNOWN_LABEL, Patterns
from ..statediff.naming import name_nodes
from .comparer import ignores_messages
from .recording import Recording
from .values import Values

_SAMPLES = 32  # frames


def check_matched(
    only: tuple[str, ...], ignore: tuple[str, ...], recording: Recording, last: int
) -> None:
    """A misspelt pattern would compare nothing, and match."""
    missing = _unmatched(only, ignore, recording, last)
    is_all_ignored = Patterns(ignore).root.step(UNKNOWN_LABEL).ignored
    for pattern in _unmatched(missing, (), recording, last) if ignore else missing:
        # A field that was ignored while recording is not in the file.
        if not Patterns(ignore).root.step(f".{pattern}").ignored:
            raise UsageError(
                f"-only={pattern} matches no field.\n"
                f"sim info {recording.file.name} -fields lists them."
            )
    if is_all_ignored or (only and len(missing) == len(only)):
        raise UsageError("Every field is ignored, so there is nothing to compare. Ignore less.")


def _unmatched(
    only: Sequence[str], ignore: Sequence[str], recording: Recording, last: int
) -> list[str]:
    values, left = Values(recording), [text for text in only if ignores_messages(ignore, [text])]
    for frame in (last, *range(0, last, last // _SAMPLES + 1)):
        if left:
            top = name_nodes(decode(values[frame].data), Patterns(ignore))[0]
            left = [text for text in left if not Cover([top], [text]).holders]
    return left
