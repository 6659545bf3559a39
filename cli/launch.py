"""Starts a run from the command line, with a progress bar if a person is watching."""

import contextlib
import os
import sys
from collections.abc import Iterator

from ..playback import Result
from ..playback.in_process import run_in_process
from ..playback.settings import Settings
from ..playback.supervisor import supervise
from .progress import progress_bar


def launch(settings: Settings, *, in_process: bool = False, as_json: bool = False) -> Result:
    if in_process:
        with _prints_to_stderr() if as_json else contextlib.nullcontext():
            return run_in_process(settings)
    # The bar would write over a debugger's prompt.
    with progress_bar(not settings.break_at) as show:
        return supervise(settings, progress=show, prints_to_stderr=as_json)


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
