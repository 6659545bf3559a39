"""Gives objects serial numbers in place of addresses: in their hashes, their reprs and `id`.

Nothing here is undone, since a set that was filled under one hash cannot be read under another.
"""

import builtins
import ctypes
import gc
import random
import sys
import weakref
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import replace
from types import FunctionType, MethodType
from typing import Any

import xxhash

from ....engine.crash import Owns
from ....engine.patches import FunctionShim
from ....engine.run import Step
from ..call_sites import CallSiteRecorder
from ..run_conditions import STILL, RunConditions
from .kind import CauseKind, ConditionShim, EarlierRun, Ways

_REVERSED, _REUSED = 1, 5
_MOST_SWEPT = 32
_ONLY_OURS = 2  # references: one in our table, and the argument of `getrefcount`
_BITS = 40
_LIBRARIES = ("pygame", "pymunk", "concurrent")
_HASH_SLOT, _HASH_WORD = 59, 15  # tp_hash's number for `PyType_GetSlot`, and its word in a type
_ON_HEAP, _IMMUTABLE = 1 << 9, 1 << 8  # flags of a type
_real_id, _real_hash, _real_repr = id, object.__hash__, object.__repr__


class _Serials:
    """Numbers objects in the order in which they are first asked about."""

    def __init__(self, setting: int) -> None:
        self._setting = setting
        self._known: dict[int, tuple[int, object]] = {}
        self._counts: Counter[str] = Counter()

    def number(self, thing: object, family: str = "") -> int:
        address = _real_id(thing)
        if address not in self._known:
            self._known[address] = self._next(family), self._watch(thing, address)
        return self._known[address][0]

    def _next(self, family: str) -> int:
        # Each family counts alone, so what one class does cannot move another's numbers.
        self._counts[family] += 1
        return self._arranged(xxhash.xxh32_intdigest(family.encode()) + self._counts[family])

    def _arranged(self, serial: int) -> int:
        if self._setting > _REVERSED:
            serial = xxhash.xxh3_64_intdigest(serial.to_bytes(8), self._setting)
        return (~serial if self._setting == _REVERSED else serial) % (1 << _BITS)

    def _watch(self, thing: object, address: int) -> object:
        """An object with no weak references is kept alive, or another could reuse its address."""
        forget = self._known.pop
        try:
            return weakref.ref(thing, lambda _: forget(address, None))
        except TypeError:
            return None if hasattr(thing, "__del__") else thing


class _ReusedSerials(_Serials):
    """Gives a new object the number of the one that died last, as an allocator may."""

    def __init__(self) -> None:
        super().__init__(STILL)
        self._free: list[int] = []
        #: The addresses of the latest objects that are kept alive here.
        self._kept: deque[int] = deque(maxlen=_MOST_SWEPT)

    def _next(self, family: str) -> int:
        for address in [*self._kept]:
            entry = self._known.get(address)
            if entry and sys.getrefcount(entry[1]) <= _ONLY_OURS:
                self._release(address)
        return self._free.pop() if self._free else super()._next(family)

    def _release(self, address: int) -> None:
        if address in self._kept:
            self._kept.remove(address)
        if entry := self._known.pop(address, None):
            self._free.append(entry[0])

    def _watch(self, thing: object, address: int) -> object:
        # In a cycle `__del__` runs after weak references die, and may still need the old number.
        if hasattr(type(thing), "__del__"):
            return super()._watch(thing, address)
        try:
            return weakref.ref(thing, lambda _: self._release(address))
        except TypeError:
            self._kept.append(address)
            return thing


class _Addresses(ConditionShim):
    def __init__(self, call_sites: CallSiteRecorder, setting: int) -> None:
        is_reused, owns = setting == _REUSED, call_sites.owns
        setting = STILL if is_reused else setting
        hashes, ids = _Serials(setting), _ReusedSerials() if is_reused else _Serials(setting)
        unvaried = _Serials(STILL)

        def held_hash(thing: object) -> int:
            # Futures pass through a set, but the order in which they finish is due to threads.
            is_future = type(thing).__module__ == "concurrent.futures._base"
            return (unvaried if is_future else hashes).number(thing, type(thing).__qualname__)

        def held_id(thing: object, /) -> int:
            caller = sys._getframe().f_back
            if caller and owns(caller.f_code.co_filename) and call_sites.note(caller):
                return ids.number(thing) << 4
            return _real_id(thing)

        def held_repr(thing: object) -> str:
            text = _real_repr(thing)
            if not call_sites.note(sys._getframe()):
                return text
            return f"{text.rpartition(' ')[0]} {ids.number(thing) << 4:#x}>"

        builtins.id = FunctionShim(held_id)
        _inherit("__hash__", held_hash)
        _hold_function_hashes(hashes, owns)
        _inherit("__repr__", held_repr)
        self._heap = None if setting == STILL else _Heap(setting)

    def before(self, step: Step) -> None:
        if self._heap:
            self._heap.reallocate(_Heap.EACH_FRAME)


def _inherit(name: str, method: Callable[[Any], Any]) -> None:
    """Puts a method in `object`. Only classes that are made or changed later inherit it."""
    gc.get_referents(vars(object))[0][name] = method
    sys._clear_type_cache()
    kinds = [object]
    for kind in kinds:
        kinds += type.__subclasses__(kind)
        is_from_library = str(getattr(kind, "__module__", "")).partition(".")[0] in _LIBRARIES
        can_change = kind.__flags__ & (_ON_HEAP | _IMMUTABLE) == _ON_HEAP
        if is_from_library and can_change and name not in vars(kind):
            setattr(kind, name, method)
            delattr(kind, name)


def _hold_function_hashes(hashes: _Serials, owns: Owns) -> None:
    """Numbers the game's functions and methods, whose hash only a write to memory can replace."""
    real_method_hash = MethodType.__hash__

    def function_hash(function: Any) -> int:
        is_own = owns(function.__code__.co_filename)
        return hashes.number(function, "function") if is_own else _real_hash(function)

    def method_hash(method: Any) -> int:
        function, receiver = method.__func__, method.__self__
        if type(function) is not FunctionType or not owns(function.__code__.co_filename):
            return real_method_hash(method)
        return hashes.number(receiver, "receiver") + 64 * function_hash(function)

    get_slot = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_int)(
        ("PyType_GetSlot", ctypes.pythonapi)
    )
    by_name = get_slot(type("Probe", (), {"__hash__": function_hash}), _HASH_SLOT)
    for kind, method in ((FunctionType, function_hash), (MethodType, method_hash)):
        slot = ctypes.c_void_p.from_address(_real_id(kind) + 8 * _HASH_WORD)
        if slot.value == get_slot(kind, _HASH_SLOT):
            gc.get_referents(vars(kind))[0]["__hash__"] = method
            sys._clear_type_cache()
            slot.value = by_name


class _Heap:
    """Leaves holes in memory, to move what keeps its real address, such as a class."""

    EACH_FRAME, _AT_START, _LARGEST = 30, 6000, 2400

    def __init__(self, setting: int) -> None:
        self._rng = random.Random(setting)
        self._blocks = [b""] * self._AT_START
        self.reallocate(3 * self._AT_START)
        del self._blocks[::2]

    def reallocate(self, times: int) -> None:
        roll, blocks = self._rng.random, self._blocks
        for _ in range(times):
            blocks[int(roll() * len(blocks))] = bytes(int(self._LARGEST * roll() ** 4) + 2)


def _ways(given: RunConditions, _: EarlierRun) -> Ways:
    """Forked runs share their libraries' addresses, so the last way gets a new process."""
    settings = (_REVERSED, STILL, 2, 3, _REUSED, 4)
    *ways, last = (given.with_settings({KIND.name: way}) for way in settings)
    return [*ways, replace(last, is_fresh=given.setting(KIND.name) == STILL)]


KIND: CauseKind = CauseKind(
    name="address-order",
    meaning="the state depends on where objects lie in memory, "
    "which sets the order of a set of them",
    advice="Keep the objects in a list or a dict, "
    "or sort them by a number of your own and not id().",
    advice_in_step="Add and remove bodies after the step, or in a post-step callback, "
    "since pymunk keeps those of a collision callback in a set.",
    conditions={"object addresses": _ways},
    precedence=10,
    install=_Addresses,
    installs_last=True,
    held_as="addresses",
    source="an object's address",
    reorders_sets=frozenset({"serial", "address"}),
)
_REUSE = replace(
    KIND,
    variant="reuse",
    meaning="the state depends on whether a new object takes the address of a dead one",
    advice="An id() is unique only while its object lives. Use the object itself as the key, or a "
    "number from a counter, or delete the entry when the object goes.",
    source="an id() that outlives its object",
    reorders_sets=frozenset(),
)


def kind_under(way: RunConditions) -> CauseKind:
    """The kind, in the words that fit the way in which addresses were varied."""
    return _REUSE if way.setting(KIND.name) == _REUSED else KIND
