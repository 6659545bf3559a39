"""Starts a run from the command line, with a progress bar if a person is watching."""

import contextlib
import os
import sys
from collections.abc import Iterator

from ..playback import Result
from ..playback.model.settings import Settings
from ..playback.process.launch import InProcess, launch
from ..playback.process.spawn import SHOWN, TO_STDERR, Output
from ..playback.process.supervisor import ChildProcess
from .progress import progress_bar


def game_output(as_json: bool) -> Output:
    """With -json the standard output is ours alone."""
    return TO_STDERR if as_json else SHOWN


def run_game(settings: Settings, *, in_process: bool = False, as_json: bool = False) -> Result:
    if in_process:
        with _prints_to_stderr() if as_json else contextlib.nullcontext():
            return launch(settings, None, InProcess()).result
    # The bar would write over a debugger's prompt.
    with progress_bar(not settings.break_at) as show:
        child = ChildProcess(output=game_output(as_json), progress=show)
        return launch(settings, None, child).result


@contextlib.contextmanager
def _prints_to_stderr() -> Iterator[None]:
    """By descriptor, so that what C libraries print is moved too."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(original, 1)
        os.close(original)
