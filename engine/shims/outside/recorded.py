"""Hands a replay its recording's exchanges, and compares what it sends with what was sent."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from ....statediff import Difference
from ....statediff.graph import Text
from ...input.exchanges import FREE_THREAD, WITHHELD, Exchange, Sent
from .channels import THREADS

SENT_FIELD = "<sent>"
_ABSENT = Text("<absent>")
_BEFORE, _SHOWN = 16, 48  # bytes, around the first that differs


class Key(NamedTuple):
    """Exchanges with the same key are replayed in their recorded order."""

    shim: str
    thread: int
    channel: int
    call: str


def _key_of(exchange: Exchange) -> Key:
    return Key(exchange.shim, exchange.thread, exchange.channel, exchange.call)


@dataclass(slots=True)
class Position:
    taken: Counter[Key]
    #: How many of the recorded sends have been looked for.
    checked: int = 0

    def copy(self) -> "Position":
        return replace(self, taken=self.taken.copy())


class RecordedExchanges:
    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        self._queues: dict[Key, list[Exchange]] = {}
        #: Each send that belongs to a frame, with its place in its queue.
        self._sends: list[tuple[Exchange, int]] = []
        #: By frame and turn, the steps and the game time of each turn that real time ended.
        self.cuts: dict[tuple[int, int], tuple[int, int]] = {}
        #: The shims whose calls the recording left out.
        self.withheld: set[str] = set()
        for each in exchanges:
            if each.call == WITHHELD:
                self.withheld.add(each.shim)
            elif each.shim == THREADS.name:
                steps = each.poll
                self.cuts[each.frame, each.turn] = steps, each.waited
            else:
                queue = self._queues.setdefault(_key_of(each), [])
                if each.sent and each.thread != FREE_THREAD:
                    self._sends.append((each, len(queue)))
                queue.append(each)
        self.channels = {(each.shim, each.channel) for each in exchanges}
        self._process = os.getpid()
        self.position = Position(Counter())
        self._differences: list[Difference] = []
        #: How many sends to each address have differed. `sim explain` finds the line by this.
        self.wrong_sends: dict[str, int] = {}

    def next(self, key: Key) -> Exchange | None:
        queue, taken = self._queues.get(key, ()), self.position.taken[key]
        # A fork of the game's would take what its parent is to get.
        return queue[taken] if taken < len(queue) and os.getpid() == self._process else None

    def take(self, exchange: Exchange) -> str:
        self.position.taken[_key_of(exchange)] += 1
        return exchange.outcome

    def compare(self, recorded: Exchange | None, address: str, sent: Sent) -> None:
        field = f"{SENT_FIELD}[{address!r}]"
        if not (recorded and recorded.sent and recorded.sent.fingerprint == sent.fingerprint):
            self.wrong_sends[address] = self.wrong_sends.get(address, 0) + 1
        if not (recorded and recorded.sent):
            self._differences.append(Difference(field, _ABSENT, _shown(sent, address), "inserted"))
        elif recorded.address != address:
            self._differences.append(Difference(f"{SENT_FIELD}.to", recorded.address, address))
        elif recorded.sent.fingerprint != sent.fingerprint:
            pairs = zip(count(), recorded.sent.data or b"", sent.data or b"", strict=False)
            shorter = min(len(recorded.sent.data or b""), sent.size)
            first = next((at for at, one, other in pairs if one != other), shorter)
            field += f"[{first}]" * (recorded.sent.data is not None)
            sides = _shown(recorded.sent, address, first), _shown(sent, address, first)
            self._differences.append(Difference(field, *sides))

    def differences(self, frame: int) -> list[Difference]:
        """Returns the wrong sends since the last call, and those missing at this frame's end."""
        position = self.position
        while position.checked < len(self._sends):
            each, place = self._sends[position.checked]
            if each.frame > frame:
                break
            position.checked += 1
            if position.taken[_key_of(each)] <= place and each.sent:
                position.taken[_key_of(each)] = place + 1
                field, shown = f"{SENT_FIELD}[{each.address!r}]", _shown(each.sent, each.address)
                self._differences.append(Difference(field, shown, _ABSENT, "removed"))
        found, self._differences = self._differences, []
        return found


def _shown(sent: Sent, address: str, around: int = 0) -> Text:
    if not sent.size:
        return Text(f"<a call to {address}>")
    if sent.data is None:
        return Text(f"<{sent.size:,} bytes with the fingerprint {sent.fingerprint}>")
    start = max(0, around - _BEFORE)
    piece = sent.data[start : start + _SHOWN]
    return Text("..." * bool(start) + repr(piece) + "..." * (start + _SHOWN < sent.size))
