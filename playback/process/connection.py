"""A two-way connection between a driver in a child process and the caller of `launch`."""

import contextlib
import os
import threading
from collections.abc import Callable
from multiprocessing.connection import Client, Connection, Listener
from typing import Any, NamedTuple

from ..file.temporary import no_room


class ConnectionAddress(NamedTuple):
    """The driver holds this, and connects once it is in the child."""

    address: str
    key: bytes

    def connect(self) -> Connection:
        return Client(self.address, authkey=self.key)


class ChildConnection:
    """The caller's end. `greeting` gives the first message, and `on_message` runs in a thread."""

    def __init__(self, greeting: Callable[[], object], on_message: Callable[[Any], None]) -> None:
        key = os.urandom(32)
        try:
            self._listener = Listener(authkey=key)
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
                Client(self._listener.address).close()
        self._receiver.join()
        self._listener.close()

    def _receive(self, greeting: Callable[[], object], on_message: Callable[[Any], None]) -> None:
        with contextlib.suppress(EOFError, OSError), self._listener.accept() as connection:
            with self._sending:
                self._connection = connection
                connection.send(greeting())
            while True:
                on_message(connection.recv())
