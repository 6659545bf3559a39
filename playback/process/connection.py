"""A two-way connection between a driver in a child process and the caller of `launch`."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from multiprocessing.connection import Client, Connection, Listener
from typing import Any, NamedTuple

from ..file.temporary import no_room, temporary_folder

_LONGEST_SOCKET_PATH = 103  # bytes, on macOS


class ConnectionAddress(NamedTuple):
    """The driver holds this, and connects once it is in the child."""

    address: str
    key: bytes

    def connect(self) -> Connection:
        return Client(self.address, authkey=self.key)


@contextlib.contextmanager
def _listener(key: bytes) -> Iterator[Listener]:
    """Its socket is in a folder of ours, since nothing removes Python's own after a kill."""
    with temporary_folder() as folder:
        path = os.fsencode(folder / "socket")
        is_usable = sys.platform != "win32" and len(path) <= _LONGEST_SOCKET_PATH
        with Listener(os.fsdecode(path) if is_usable else None, authkey=key) as listener:
            yield listener


class ChildConnection:
    """The caller's end. `greeting` gives the first message, and `on_message` runs in a thread."""

    def __init__(self, greeting: Callable[[], object], on_message: Callable[[Any], None]) -> None:
        key = os.urandom(32)
        #: Closed as soon as the child has connected, which it does only once.
        self._listening = contextlib.ExitStack()
        try:
            self._listener = self._listening.enter_context(_listener(key))
        except OSError as error:
            raise no_room(error) from None
        self.address = ConnectionAddress(str(self._listener.address), key)
        self._connection: Connection | None = None
        self._sending = threading.Lock()
        self._receiver = threading.Thread(
            target=self._receive, args=(greeting, on_message), daemon=True
        )
        self._receiver.start()

    @property
    def is_open(self) -> bool:
        """False once the child's end has closed."""
        return self._receiver.is_alive()

    @property
    def has_connected(self) -> bool:
        return self._connection is not None

    def send(self, message: object) -> None:
        """A message is dropped if the child has not connected yet, or has ended."""
        with self._sending, contextlib.suppress(OSError):
            if self._connection:
                self._connection.send(message)

    def close(self) -> None:
        """Call it once the child has ended."""
        if self._connection is None:  # it never connected, and the receiver is waiting for that
            with contextlib.suppress(OSError):
                Client(self.address.address).close()
        self._receiver.join()

    def _accept(self) -> Connection:
        with self._listening:
            return self._listener.accept()

    def _receive(self, greeting: Callable[[], object], on_message: Callable[[Any], None]) -> None:
        with contextlib.suppress(EOFError, OSError), self._accept() as connection:
            with self._sending:
                self._connection = connection
                connection.send(greeting())
            while True:
                on_message(connection.recv())
