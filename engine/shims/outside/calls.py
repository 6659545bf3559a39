"""Describes a call that reaches outside: how to make it, and what to do if it cannot be made."""

import os
import select
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from .channels import Channel

#: The most bytes that one read asks for.
LARGEST_READ = 4 << 20
#: Returns True if a call that can block would return at once.
IsReady = Callable[[], bool]


def never_ready() -> bool:
    """The `IsReady` for a call that may block at any time."""
    return False


def is_ready(descriptor: Any, to_write: bool = False) -> bool:
    """Whether a read or write would return or fail at once. The shims must be off."""
    try:
        return any(select.select([descriptor] * (not to_write), [descriptor] * to_write, [], 0))
    except (OSError, ValueError):
        return True


def unless_blocked(real: Callable[[], Any], error: type[OSError] = BlockingIOError) -> Any:
    """Makes a non-blocking call, and returns None in place of its "would block" error."""
    try:
        return real()
    except error:
        return None


def os_error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


class Call(NamedTuple):
    channel: Channel
    name: str
    #: Makes the real call, and returns plain data.
    real: Callable[[], object]
    #: The result, or the error to raise, for a run that has left its recording.
    fallback: object = None
    #: The type of a result, or a list with the type of each item of a tuple.
    returns: Any = object
    #: The bytes that it sends, which a replay compares with the recording's.
    sent: bytes | None = None
    #: Gives the result of a send that the recording lacks, on a channel that it has.
    extra_send: Callable[[], object] | None = None
    #: The address that it goes to, if that is not the channel's.
    to: str | None = None
    #: Finds the address in its result, if that has one.
    address_in: Callable[[Any], str] | None = None
    #: Whether the fallback is as good as a real result, and so needs no warning.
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
