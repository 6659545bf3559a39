"""Compares the result of a script's `id()` by which object it stands for, and not by its value.

The value stays the real address, which a `__deepcopy__` or `ctypes` needs. So `boxes[id(npc)]`
matches on a replay, while a game that sorts by `id` still diverges.
"""

import builtins
import dis
import functools
import itertools
import sys
import weakref
from types import BuiltinFunctionType, CodeType
from typing import Any, Self

from ...statediff.origins import nested_code, pinned
from ...statediff.registry import registered
from ..loading.own_code import OwnCode
from ..patches import FunctionShim, Patches
from ..tool_work import this_thread


@pinned("ids.id")
class _Address(int):
    #: Counts the objects in the order in which the game first asked about them.
    number: int

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)


registered[_Address] = lambda address: {"<object>": address.number}


def install(patches: Patches, code: OwnCode) -> None:
    """The shim slows every caller, so it waits for a module of the game's that uses `id`."""
    before = code.on_compiled

    def on_compiled(module: CodeType) -> None:
        before(module)
        # `sim check` may have put its own there, to vary the addresses.
        if type(builtins.id) is BuiltinFunctionType and _uses_id(module):
            _replace_id(patches)

    patches.stack.callback(setattr, code, "on_compiled", before)
    code.on_compiled = on_compiled


def _uses_id(module: CodeType) -> bool:
    named = (code for code in (module, *nested_code(module)) if "id" in code.co_names)
    steps = (step for code in named for step in dis.get_instructions(code))
    return any(x.argval == "id" and x.opname in ("LOAD_GLOBAL", "LOAD_NAME") for x in steps)


def _replace_id(patches: Patches) -> None:
    real, counter = id, itertools.count(1)
    known: dict[int, tuple[_Address, object]] = {}

    def numbered_id(thing: object, /) -> int:
        address, caller = real(thing), sys._getframe().f_back
        if this_thread.are_shims_off or not (caller and patches.is_own_frame(caller)):
            return address
        if address not in known:
            try:
                reference = weakref.ref(thing, lambda _: known.pop(address, None))
            except TypeError:  # its number would pass to the next object at that address
                return address
            known[address] = _Address(address), reference
            known[address][0].number = next(counter)
        return known[address][0]

    patches.stack.callback(setattr, builtins, "id", real)
    builtins.id = functools.update_wrapper(FunctionShim(numbered_id), real)
