"""The payload of an `OUTSIDE` record, and what a recording's exchanges add up to."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...engine.input import plain_data
from ...engine.input.exchanges import FREE_THREAD, LONGEST_WAIT, Exchange, Sent
from ..model.documents import dump, parse

_TYPES = [str, bool, int, int, str, int, int, int, int, str, int]
_LARGEST_NUMBER = 2**48


def exchange_payload(exchange: Exchange) -> bytes:
    sent = exchange.sent
    head = dump([*exchange[: len(_TYPES)], sent and sent[:2]]) + b"\0" + exchange.outcome.encode()
    return head + b"\0" + sent.data if sent and sent.data is not None else head


def read_exchange(payload: bytes) -> Exchange:
    """Raises ValueError."""
    head, _, rest = payload.partition(b"\0")
    outcome, has_data, data = rest.partition(b"\0")
    match parse(head), plain_data.from_json(text := outcome.decode()):
        case [*fields, None | [int(), str()] as sent], list([_]) | dict() if [
            *map(type, fields)
        ] == _TYPES:
            numbers = [*(x for x in fields if type(x) is int), sent[0] if sent else 0]
            is_whole = not has_data or (sent and sent[0] == len(data))
            is_in_range = numbers[0] >= FREE_THREAD and min(numbers[1:]) >= 0
            if is_whole and is_in_range and max(numbers) < _LARGEST_NUMBER and text[0] in "[{":
                kept = sent and Sent(sent[0], sent[1], data if has_data else None)
                found = Exchange._make((*fields, text, kept))
                return found._replace(waited=min(found.waited, LONGEST_WAIT))
    raise ValueError("a record of the outside has the wrong form")


@dataclass(frozen=True, slots=True)
class Traffic:
    """All that passed between the game and one address, or one program."""

    shim: str
    address: str
    is_private: bool
    sent: int
    received: int


def traffic(exchanges: Iterable[Exchange]) -> tuple[Traffic, ...]:
    totals: dict[tuple[str, str, bool], list[int]] = {}
    for each in exchanges:
        if each.address or each.sent or each.received:
            total = totals.setdefault((each.shim, each.address, each.is_private), [0, 0])
            total[0] += each.sent.size if each.sent else 0
            total[1] += each.received
    # Port 0 is no address: a library binds it to find out what this machine has.
    found = (Traffic(*key, *total) for key, total in totals.items())
    return tuple(x for x in found if x.sent or x.received or not x.address.endswith(":0"))


def described(each: Traffic) -> str:
    amounts = f"{each.sent:,} bytes sent, {each.received:,} received"
    return f"{each.shim} {each.address}".rstrip() + f": {amounts}" + " (private)" * each.is_private
