"""Installs the shims for what is outside the process, for either kind of game."""

import selectors
import sys
from functools import partial

from ....statediff.relocation import Relocation
from ...loading.importer import OwnCode
from ...loading.own_files import OwnFiles, places
from ...patches import Patches, after_the_run, when_imported
from ...tool_work import shims
from . import backstop, tls, workers
from .game_calls import GameCalls
from .log import ExchangeLog
from .polls import Polls
from .programs import Programs
from .sockets import Sockets, leave_out_handles
from .streams import Streams


def install_outside(patches: Patches, log: ExchangeLog, code: OwnCode, is_in_child: bool) -> None:
    """Under rules 1 nothing was recorded, so there is only the backstop."""
    game_calls = GameCalls(patches, log.scheduler)
    game_calls.owns_every_thread = is_in_child
    if not log.is_live:
        # In a child it stays, since a thread of the game's may try again after the run.
        stack = after_the_run if is_in_child else patches.stack
        backstop.install(Patches(stack, patches.owns), game_calls, log.warn)
        workers.install(patches, OwnFiles(code.folder, code.packages))
    if not patches.is_legacy:
        Sockets(patches, log, game_calls)
        Polls(patches, log, game_calls)
        Programs(
            patches,
            log,
            game_calls,
            Streams(patches, log, game_calls),
            Relocation(places(code.folder)),
        )
        patches.stack.enter_context(
            when_imported("ssl", partial(tls.install, patches, log, game_calls))
        )
        if sys.platform == "win32":
            leave_out_handles(patches, selectors.BaseSelector, lambda x: len(x.get_map() or ()))
            leave_out_handles(patches, selectors.SelectorKey, lambda x: (x.events, x.data))
            patches.stack.enter_context(when_imported("asyncio", partial(_replace_loop, patches)))


def _replace_loop(patches: Patches) -> None:
    with shims(on=False):
        from . import event_loop  # which imports asyncio

    event_loop.install(patches)
