"""Checks that the patterns of `sim diff` leave something to compare."""

from ..engine import UsageError
from ..statediff.decode import decode
from ..statediff.ignore import Patterns
from ..statediff.naming import fields_of, name_nodes, scope_at
from .comparer import MESSAGES_FIELD
from .recording import Recording
from .values import Values

_SAMPLES = 32  # frames


def check_matched(
    only: tuple[str, ...], ignore: tuple[str, ...], recording: Recording, last: int
) -> None:
    """A misspelt pattern would compare nothing, and match."""
    ignored, values = Patterns(ignore).root, Values(recording)
    if ignored.step(".\0").ignored or (only and all(ignored.step(f".{x}").ignored for x in only)):
        raise UsageError("Every field is ignored, so there is nothing to compare. Ignore less.")
    wanted = [Patterns([text]) for text in only if text != MESSAGES_FIELD]
    for frame in (last, *range(0, last, last // _SAMPLES + 1)):
        wanted = [each for each in wanted if not _is_met(each, values[frame].data)]
    if wanted:
        raise UsageError(
            f"-only={wanted[0].texts[0]} matches no field.\n"
            f"sim info {recording.file.name} -fields lists them."
        )


def _is_met(pattern: Patterns, data: bytes) -> bool:
    for node in name_nodes(decode(data), pattern):
        sum(1 for _ in fields_of(node))
        if node.numbers:
            scope_at(node, "[0]")
            if scope_at(node, "").picky:
                return True
    return pattern.has_matched
