"""Installs the shims for what is outside the process, for either kind of game."""

import contextlib
from functools import partial

from ....statediff.relocation import Relocation
from ...loading.importer import OwnCode
from ...loading.own_files import OwnFiles, places
from ...patches import Patches, when_imported
from . import backstop, tls, workers
from .game_calls import GameCalls
from .log import ExchangeLog
from .polls import Polls
from .programs import Programs
from .sockets import Sockets
from .streams import Streams

_never_closed = contextlib.ExitStack()


def install_outside(patches: Patches, log: ExchangeLog, code: OwnCode, is_in_child: bool) -> None:
    """Under rules 1 nothing was recorded, so there is only the backstop."""
    game_calls = GameCalls(patches, log.scheduler)
    game_calls.owns_every_thread = is_in_child
    if not log.is_live:
        # In a child it stays, since a thread of the game's may try again after the run.
        stack = _never_closed if is_in_child else patches.stack
        stack.enter_context(backstop.guarding(game_calls, log.warn))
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
