"""A process that has the libraries loaded, and forks a child for each run.

It never imports the game, so each child starts as clean as a new process, and ten times sooner.
"""

import contextlib
import json
import os
import select
import signal
import socket
import sys

from . import child
from .forks import NUMBER

_LONGEST_REQUEST = 1 << 16


def serve(channel: socket.socket) -> None:
    child.preload(["numpy.random"])
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    replies: dict[int, int] = {}
    while True:
        if woken in select.select([channel, woken], [], [])[0]:
            woken.recv(_LONGEST_REQUEST)
            _report_exits(replies)
            continue
        request, passed, _, _ = socket.recv_fds(channel, _LONGEST_REQUEST, 1)
        if not request:
            return
        mailbox, modules = json.loads(request)
        child.preload(modules)
        if process := os.fork():
            replies[process] = passed[0]
            _send(passed[0], process)
            continue
        try:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            ours = [each.detach() for each in (channel, woken, waker)]
            for descriptor in (*ours, *passed, *replies.values()):
                os.close(descriptor)
            child.main(mailbox)
        finally:
            os._exit(1)


def _report_exits(replies: dict[int, int]) -> None:
    for process in [*replies]:
        ended, status = os.waitpid(process, os.WNOHANG)
        if ended:
            _send(replies[process], os.waitstatus_to_exitcode(status))
            os.close(replies.pop(process))


def _send(descriptor: int, number: int) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(descriptor, NUMBER.pack(number))


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv.pop())))
