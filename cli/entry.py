"""Where `sim` starts, and where every error becomes one message and exit code 2."""

import os
import sys
from collections.abc import Sequence

import click

from ..engine import UsageError
from . import exit_codes, flags
from .commands import sim
from .terminal import print_error, print_json


def run(arguments: Sequence[str] | None = None) -> int:
    given = list(sys.argv[1:] if arguments is None else arguments)
    for_script = None
    if "--" in given:
        given, for_script = given[: given.index("--")], tuple(given[given.index("--") + 1 :])
    code = exit_codes.USAGE
    try:
        try:
            ended = sim.main(
                flags.normalise(given, sim), "sim", standalone_mode=False, obj=for_script
            )
            return ended if isinstance(ended, int) else exit_codes.OK
        except click.ClickException as error:
            message = f"{error.format_message()} See sim --help."
        except UsageError as error:
            message = str(error)
        except (click.Abort, KeyboardInterrupt):
            message, code = "Interrupted, before there was a result.", exit_codes.INTERRUPTED
        if flags.wants_json(given):
            print_json({"result": "error", "message": message})
        print_error(message)
        return code
    except BrokenPipeError:
        # Or Python would complain again, as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return exit_codes.USAGE
