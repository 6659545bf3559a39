"""Where `sim` starts, and where every error becomes one message and exit code 2."""

import contextlib
import os
import sys
from collections.abc import Sequence

import click

from ..engine import UsageError
from ..playback.file.destination import is_full
from ..playback.file.temporary import no_room
from . import exit_codes, flags
from .commands import sim
from .terminal import print_error, print_json


def _open_closed_streams() -> None:
    """Or the next file opened would take such a stream's number, and the game print into it."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            nowhere = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(nowhere, True)
            setattr(sys, name, os.fdopen(nowhere, mode, encoding="utf-8"))


def run(arguments: Sequence[str] | None = None, is_interrupted: bool = False) -> int:
    _open_closed_streams()
    given = list(sys.argv[1:] if arguments is None else arguments)
    for_script = None
    if "--" in given:
        given, for_script = given[: given.index("--")], tuple(given[given.index("--") + 1 :])
    code = exit_codes.USAGE
    try:
        if is_interrupted:
            raise KeyboardInterrupt
        ended = sim.main(flags.normalise(given, sim), "sim", standalone_mode=False, obj=for_script)
        return ended if isinstance(ended, int) else exit_codes.OK
    except click.ClickException as error:
        message = f"{error.format_message()} See sim --help."
    except UsageError as error:
        message = str(error)
    except (click.Abort, KeyboardInterrupt):
        message, code = exit_codes.INTERRUPTED_MESSAGE, exit_codes.INTERRUPTED
    except OSError as error:
        if not is_full(error):
            raise
        message = str(no_room(error))  # a file of the user's is reported where it is written
    # Either stream may be the very thing that cannot be written.
    with contextlib.suppress(UsageError):
        if flags.wants_json(given):
            print_json({"result": "error", "message": message})
    with contextlib.suppress(UsageError):
        print_error(message)
    return code
