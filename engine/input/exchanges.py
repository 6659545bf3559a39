"""What a recording keeps of one call that reached outside the process, for any shim."""

from typing import NamedTuple

import xxhash

#: The `thread` of a call from a thread that takes no turns, and whose timing is not repeated.
FREE_THREAD = -1
#: The most game time that one call takes, in microseconds.
LONGEST_WAIT = 2**32
#: The `call` that marks a shim whose calls were private, and were not stored.
WITHHELD = "withheld"


class Sent(NamedTuple):
    size: int
    fingerprint: str
    #: None in a pack, and where nothing private is stored.
    data: bytes | None = None

    @classmethod
    def of(cls, data: bytes) -> "Sent":
        return cls(len(data), xxhash.xxh3_64_hexdigest(data), data)


class Exchange(NamedTuple):
    shim: str
    is_private: bool
    thread: int
    #: Counts the shim's sockets, programs or the like as they are made. 0 is for calls on none.
    channel: int
    call: str
    #: The frame whose state is the first to follow it.
    frame: int
    #: If it did not wait: how many such calls, this one included, its thread had made in the frame.
    poll: int = 0
    #: If other threads could run while it waited: the frame's turn on which it returned.
    turn: int = 0
    #: The microseconds of game time that it took.
    waited: int = 0
    #: Whom it was with, as `sim info` shows it.
    address: str = ""
    #: How many bytes came.
    received: int = 0
    #: As `plain_data`: `[result]`, or an error's class, arguments and attributes.
    outcome: str = "[null]"
    sent: Sent | None = None
