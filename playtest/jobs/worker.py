"""The process that does one step. It reads its task from a folder, and leaves its reply there."""

import os
import pickle
import shutil
import sys
import threading
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from ...engine import UsageError
from ..handover import leave
from .process import REPLY, TASK, failed
from .values import Reply, Task


def _end_with_parent(pipe: int, folder: Path) -> None:
    """Its end of the pipe closes however it dies."""
    os.read(pipe, 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def main(folder: Path) -> None:
    # On Windows, while a thread reads standard input, an import that looks at it waits for ever.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with_parent, args=(pipe, folder), daemon=True).start()
    task: Task = pickle.loads((folder / TASK).read_bytes())
    # A step is a module of `steps` with a function `perform`.
    perform: Callable[[Task, Path], Reply]
    perform = import_module(f"..steps.{task.step}", __package__).perform
    try:
        reply = perform(task, folder)
    except UsageError as error:
        title, _, details = str(error).replace(f"{folder}{os.sep}", "").partition("\n")
        reply = failed("error", title, details)
    except Exception:
        reply = failed(
            "error", "simreplay itself failed. Please report this", traceback.format_exc()
        )
    leave(folder / REPLY, reply)


if __name__ == "__main__":
    main(Path(sys.argv.pop()))
