"""Describes a call that reaches outside: how to make it, and what to do if it cannot be made."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from .channels import Channel

#: The most that one read asks for.
LARGEST_READ = 4 << 20
#: Tells whether a call that can block would not do so now.
IsReady = Callable[[], bool]


def never_ready() -> bool:
    """For a call of which that cannot be told."""
    return False


class Call(NamedTuple):
    channel: Channel
    name: str
    #: Makes the real call, and returns plain data.
    real: Callable[[], object]
    #: The result, or the error to raise, for a run that has left its recording.
    fallback: object = None
    #: The type of a result, or a list with the type of each item of a tuple.
    returns: Any = object
    sent: bytes | None = None
    #: Gives the result of a send that the recording lacks, on a channel that it has.
    extra_send: Callable[[], object] | None = None
    #: If it is not the channel's.
    to: str | None = None
    #: Finds the address in its result, if that has one.
    address_in: Callable[[Any], str] | None = None
    #: Whether the fallback will do as well as a real result, and so needs no warning.
    is_harmless: bool = False
    #: Whether its result counts as bytes received.
    brings_data: bool = False

    @property
    def address(self) -> str:
        return self.channel.address if self.to is None else self.to

    def can_return(self, result: object) -> bool:
        if not isinstance(self.returns, list):
            return isinstance(result, self.returns)
        is_as_long = isinstance(result, tuple) and len(result) == len(self.returns)
        return is_as_long and all(map(isinstance, result, self.returns))  # type: ignore[call-overload]


@dataclass(slots=True)
class Progress:
    #: The frame whose state will be taken next.
    frame: int = 0
    #: Whether the run has ended, so that only the game's exit code runs.
    is_over: bool = False
