"""One of the `WarmProcesses`. It reads its requests from standard input, and ends with that."""

import gc

if __name__ == "__main__":
    gc.disable()  # imports make no garbage worth looking for

import json
import os
import sys

from . import child


def serve(modules: list[str]) -> None:
    requests, replies = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in 0, 1:
        os.dup2(nowhere, stream)
    os.close(nowhere)
    if hasattr(os, "register_at_fork"):  # or a fork of the game's would hide this process's end
        os.register_at_fork(after_in_child=lambda: os.dup2(1, replies))
    child.preload(modules)
    gc.freeze()
    gc.enable()
    with open(requests, "rb") as lines:
        for mailbox, modules, may_stay in map(json.loads, lines):
            child.preload(modules)
            child.main(mailbox, may_stay)
            if not may_stay:
                return
            os.write(replies, b".")
    os._exit(0)  # the overlay is gone, so a finalizer of the game's would write to the real disk


if __name__ == "__main__":
    serve(json.loads(sys.argv.pop()))
