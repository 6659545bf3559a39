"""Installs the shims for what is outside the process, for either kind of game."""

import selectors
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from ....statediff.registry import registered
from ....statediff.relocation import Relocation
from ...loading.own_code import OwnCode
from ...loading.own_files import OwnFiles, places
from ...patches import Patches, after_the_run, when_imported
from ...tool_work import shims
from . import backstop, tls, workers
from .game_calls import GameCalls
from .log import ExchangeLog
from .polls import Polls
from .programs import Programs
from .sockets import Sockets
from .streams import Streams


def install_outside(patches: Patches, log: ExchangeLog, code: OwnCode, is_in_child: bool) -> None:
    """Under rules 1 nothing was recorded, so there is only the backstop."""
    game_calls = GameCalls(patches, log.scheduler, owns_every_thread=is_in_child)
    if not log.is_live:
        # In a child it stays, since a thread of the game's may try again after the run.
        stack = after_the_run if is_in_child else patches.stack
        backstop.install(Patches(stack, patches.owns), game_calls, log.note_refusal)
        workers.install(patches, OwnFiles(code.folder, code.packages))
    if patches.is_legacy:
        return
    Sockets(patches, log, game_calls)
    Polls(patches, log, game_calls)
    streams = Streams(patches, log, game_calls)
    Programs(patches, log, game_calls, streams, Relocation(places(code.folder)))
    install_tls = partial(tls.install, patches, log, game_calls)
    patches.stack.enter_context(when_imported("ssl", install_tls))
    if sys.platform == "win32":
        _leave_out_handles(patches, selectors.BaseSelector, lambda x: len(x.get_map() or ()))
        _leave_out_handles(patches, selectors.SelectorKey, lambda x: (x.events, x.data))
        patches.stack.enter_context(when_imported("asyncio", partial(_replace_loop, patches)))


def _replace_loop(patches: Patches) -> None:
    with shims(on=False):
        from . import event_loop  # which imports asyncio

    _leave_out_handles(patches, sys.modules["asyncio"].BaseTransport, lambda x: x.is_closing())
    event_loop.install(patches)


def _leave_out_handles(patches: Patches, kind: type, read: Callable[[Any], object]) -> None:
    """Compares only what `read` returns, since on Windows a socket's number differs in each run."""
    if kind not in registered:
        registered[kind] = read
        patches.stack.callback(registered.pop, kind)
