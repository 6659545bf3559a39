"""The shims whose calls are recorded, and the game's open sockets, pipes and programs."""

import contextlib
import math
import weakref
from dataclasses import dataclass
from typing import Any, NamedTuple


class Shim(NamedTuple):
    name: str
    #: Whether its records may hold a password, and so are left out of a player's recording.
    is_private: bool
    #: Completes "found ...", for a run that asks for more than was recorded.
    when_closed: str


NETWORK = Shim("network", True, "the connection closed")
STANDARD_INPUT = Shim("stdin", True, "standard input closed")
PROGRAMS = Shim("programs", False, "the program ended or refused")
SECRETS = Shim("secrets", True, "")
FILE_TIMES = Shim("file times", False, "")
THREADS = Shim("threads", False, "")


@dataclass(slots=True)
class Channel:
    shim: Shim
    number: int = 0
    address: str = ""
    #: The game time of its latest call.
    used_at: float = -math.inf


class Channels:
    """Maps the game's sockets, pipes and programs to channels, without keeping them alive."""

    def __init__(self) -> None:
        self.count = 0
        #: Whether the game has bound a socket, as a server does.
        self.has_listened = False
        self._channels = weakref.WeakKeyDictionary[Any, Channel]()
        self._by_descriptor = weakref.WeakValueDictionary[int, Any]()
        self._by_number = weakref.WeakValueDictionary[int, Any]()

    def new(self, shim: Shim, address: str = "") -> Channel:
        self.count += 1
        return Channel(shim, self.count, address)

    def give(self, owner: Any, channel: Channel) -> None:
        self._channels[owner], self._by_number[channel.number] = channel, owner
        if (descriptor := _descriptor(owner)) >= 0:
            self._by_descriptor[descriptor] = owner

    def of(self, owner: Any) -> Channel | None:
        return self._channels.get(owner)

    def at(self, descriptor: int) -> Channel | None:
        owner = self._by_descriptor.get(descriptor)
        return self.of(owner) if owner is not None and _descriptor(owner) == descriptor else None

    def descriptor_of(self, number: int) -> int:
        return _descriptor(self._by_number.get(number))

    def open(self) -> list[Channel]:
        """Returns the channels of open descriptors, and of programs not yet seen to end."""
        return [
            channel
            for owner, channel in [*self._channels.items()]
            if _descriptor(owner) >= 0 or getattr(owner, "returncode", 0) is None
        ]


def _descriptor(owner: Any) -> int:
    with contextlib.suppress(AttributeError, OSError, ValueError):
        return int(owner.fileno())
    return -1
