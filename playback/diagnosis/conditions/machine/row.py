"""The kind of cause that the machine's rows share, and the differences that they excuse.

A game may keep what its machine told it. It has a fault when something else follows from that.
"""

import re
import sys
from collections.abc import Callable, Collection, Sequence
from typing import Any

from .....engine.host import Host
from .....statediff import Difference, Snapshot
from .....statediff.graph import ABSENT, Text
from ...call_sites import CallSiteRecorder
from ...run_conditions import STILL
from ..kind import CauseKind, ConditionShim
from .source import are_listed_together, is_literal

NAME, MEANING = "machine", "the state depends on the player's machine"
IF_ONLY_SHOWN = "If the field is only drawn, ignore it."
_PRECEDENCE = 35  # above the clocks, since a game that reads the date depends on the zone as well
_NUMBERS = re.compile(r"\(\d+(, \d+)*\)")


def machine_kind(row: str, ways: Sequence[str], **more: Any) -> CauseKind:
    """`ways` says what each setting does, from setting 1 on."""
    names = dict(enumerate(ways, STILL + 1))
    return CauseKind(
        name=NAME,
        variant=row,
        meaning=MEANING,
        conditions={row: [*names]},
        way_names=names,
        precedence=_PRECEDENCE,
        needs_use=True,
        **more,
    )


class MachineShim(ConditionShim):
    """Varies one fact about the machine, and excuses the fields that only store or show it.

    It excuses nothing until the game has asked for that fact, and nothing at the setting `STILL`.
    """

    def __init__(self, call_sites: CallSiteRecorder, setting: int) -> None:
        self.call_sites, self.is_varied, self.was_asked = call_sites, setting != STILL, False
        #: How many states have been captured. The first is what set-up left.
        self._states = 0
        self._sources: Collection[bytes] = ()
        #: Each field that set-up gave one of the machine's answers, with that answer.
        self._noted: dict[str, object] = {}

    def start(self, host: Host) -> None:
        self._sources = host.code.sources.values()

    def wrap_capture(self, capture: Callable[[object], Snapshot]) -> Callable[[object], Snapshot]:
        def count(state: object) -> Snapshot:
            self._states += state is not None  # a script has none on frame 0
            return capture(state)

        return count

    def note_call(self) -> bool:
        """Notes the line that is asking the machine. Returns False if it is not the game's."""
        is_games = self.call_sites.note(sys._getframe())
        self.was_asked |= is_games
        return is_games

    def excuses(self, difference: Difference) -> bool:
        if not (self.is_varied and self.was_asked):
            return False
        field, value = difference.field, difference.replayed
        if self._states <= 1 and (type(value) is bool or self.is_answer(value)):
            self._noted[field] = value
        is_noted = field in self._noted and self._noted[field] == value
        return is_noted or self.is_output(difference)

    def is_answer(self, value: object) -> bool:
        """Whether it is what the machine said, which a game may note as it sets up."""
        return False

    def is_output(self, difference: Difference) -> bool:
        """Whether the field holds something to show or to play, which may differ on any frame."""
        return False

    def is_changed_text(self, difference: Difference) -> bool:
        """Whether a text has changed, come or gone, and is not a choice from a list of names."""
        one, other = difference.recorded, difference.replayed
        if difference.change == "reordered":
            return False
        if type(one) is str and type(other) is str:
            return not are_listed_together(one, other, self._sources)
        return any(type(a) is str and is_none_or_absent(b) for a, b in ((one, other), (other, one)))

    def is_between_literals(self, difference: Difference) -> bool:
        """Whether each text in it is written out in the source, so that the game chose it."""
        texts = (x for x in (difference.recorded, difference.replayed) if type(x) is str)
        return all(is_literal(text, self._sources) for text in texts)


def is_none_or_absent(value: object) -> bool:
    return value is None or (type(value) is Text and value == ABSENT)


def is_made_of(value: object, numbers: Collection[float]) -> bool:
    """Whether it is one of these numbers, or a tuple of them."""
    if type(value) is Text and _NUMBERS.fullmatch(value):
        return all(int(digits) in numbers for digits in re.findall(r"\d+", value))
    return type(value) in (int, float) and value in numbers
