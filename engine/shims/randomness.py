"""Gives seeded random numbers to code that asks the system for entropy."""

import os
import random
import sys
import tempfile
from functools import cache, partial
from typing import Any

from ..in_place import original
from ..patches import Patches, when_imported
from ..seeds import derive
from ..tool_work import this_thread
from .callers import AnyCaller, module_name, past_shims
from .outside.calls import Call
from .outside.channels import SECRETS, Channel
from .outside.log import ExchangeLog

_WRAPPERS = ("random", "secrets", "uuid", "numpy", __name__)
_HAVE_NO_SECRETS = frozenset({*sys.stdlib_module_names, "numpy", "simreplay"})
#: numpy's compiled code has no frame, so the library's seems to ask for the entropy itself.
_SEEDS_NUMPY = frozenset({"default_rng", "RandomState", "SeedSequence", "PCG64", "MT19937"})
_urandom = original(os.urandom)


def install(patches: Patches, entropy: random.Random) -> None:
    real_seed = random.Random.seed

    def seed_generator(generator: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None and patches.is_own(sys._getframe(1), _WRAPPERS):
            a = entropy.getrandbits(128)
        real_seed(generator, a, version)

    seed_generator.__module__ = "chance"  # its name in recordings under rules 1
    patches.set(random.Random, seed=seed_generator)
    patches.set(random, seed=vars(random)["_inst"].seed)
    patches.set_for_game(os, _WRAPPERS, urandom=entropy.randbytes)
    # SystemRandom draws on this, and numpy seeds from a SystemRandom.
    patches.set_for_game(random, _WRAPPERS, _urandom=entropy.randbytes)


class Entropy(random.Random):
    """One stream for the game and one for each library, so that none shifts another's numbers.

    With `has_real_secrets` a library's `os.urandom` is real, since it may make a key with it.
    """

    def __init__(
        self, callers: AnyCaller, seed: int, log: ExchangeLog, has_real_secrets: bool
    ) -> None:
        super().__init__(0)
        self._callers, self._log, self._has_real_secrets = callers, log, has_real_secrets
        self._stream = cache(lambda name: random.Random(derive(seed, f"entropy {name}".rstrip())))

    def install(self) -> None:
        callers = self._callers
        install(callers, self)
        tempfile.gettempdir()  # which draws a name, unless the process has asked before
        names = vars(tempfile)["_RandomNameSequence"]()
        callers.set_for_game(tempfile, _get_candidate_names=lambda: names)
        callers.stack.enter_context(when_imported("uuid", self._install_uuid))

    def _install_uuid(self) -> None:
        """Makes `uuid1` ask `time`, and not the system's library or a network card."""
        node = self._stream("uuid").getrandbits(48) | 1 << 40
        values = dict.fromkeys(("_generate_time_safe", "_UuidCreate", "_last_timestamp"))
        variables = vars(sys.modules["uuid"])
        self._callers.stack.callback(
            variables.update, {x: variables[x] for x in (*values, "_node")}
        )
        variables.update(values, _node=node)

    def getrandbits(self, k: int, /) -> int:
        return self._stream(self._callers.library or "").getrandbits(k)

    def randbytes(self, n: int) -> bytes:
        if (library := self._callers.library) and not _is_for_an_id():
            call = _secret(library, n)
            if self._has_real_secrets:
                return bytes(self._log.call(call))
            if (recorded := self._log.recorded_result(call)) and len(recorded) == n:
                return bytes(recorded)
        return self._stream(library or "").randbytes(n)


def record_library_secrets(patches: Patches, log: ExchangeLog) -> None:
    """For a class game, whose own entropy stays real. A WebSocket's keys show in what it sends."""

    real = original(os.urandom)  # which `sim check` may have replaced

    def urandom(size: int, /) -> bytes:
        caller = patches.caller(sys._getframe().f_back, ("random", "secrets"))
        library = module_name(caller).partition(".")[0]
        is_library = library not in _HAVE_NO_SECRETS
        if this_thread.are_shims_off or not (caller and is_library) or patches.is_own_frame(caller):
            return bytes(real(size))
        if real is not _urandom and not _SEEDS_NUMPY.isdisjoint(caller.f_code.co_names):
            return bytes(real(size))  # `sim check` varies it, since it is no secret
        call = _secret(library, size)
        found = log.call(call) if log.is_live else log.recorded_result(call)
        return bytes(found if found and len(found) == size else _urandom(size))

    patches.set(os, urandom=urandom)


def _secret(library: str, size: int) -> Call:
    channel = Channel(SECRETS, address=library)
    return Call(channel, "urandom", partial(_urandom, size), None, bytes, brings_data=True)


def _is_for_an_id() -> bool:
    return module_name(past_shims(sys._getframe())) == "uuid"
