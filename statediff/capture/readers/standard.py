"""Readers for Python's own values and containers."""

import array
import collections
import io
import re
import types
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from ...graph import Form, Turn
from ...insides import filled_slots
from ...namespaces import CACHED, Unordered
from ...origins import module_of
from ..parts import Buffer, Bytes, Entries, Items, Members, Named, Opaque, Row, only_itself
from .reader import Reader, fields, hide, itself, label, opaque
from .running import CACHE, members


class _LongText(Bytes):
    def __init__(self) -> None:
        super().__init__(bytes, only_itself, Form.TEXT)

    def read(self, thing: str) -> Row:
        return self.layout, self.reading.readings.relocate(thing).encode(errors="surrogatepass")


def _stream(stream: Any) -> tuple[Any, int | None]:
    base: Any = io.BytesIO if issubclass(type(stream), io.BytesIO) else io.StringIO
    return (None, None) if stream.closed else (base.getvalue(stream), base.tell(stream))


def _exception(error: BaseException) -> dict[str, Any]:
    """What a built-in exception keeps outside its dict."""
    found: dict[str, Any] = {}
    for base in (base for base in type(error).__mro__ if base.__module__ == "builtins"):
        kinds = types.MemberDescriptorType, types.GetSetDescriptorType
        found |= filled_slots({n: x for n, x in vars(base).items() if type(x) in kinds}, error)
    unwanted = ("__dict__", "__class__", "__weakref__", "__suppress_context__")
    return {f".{n}": x for n, x in found.items() if x is not None and n not in unwanted}


def _target(reference: weakref.ref[Any]) -> list[Any]:
    target = weakref.ref.__call__(reference)
    return [] if target is None else [target]


def _weak_entries(kind: Any, weak_side: int) -> Reader:
    def pairs(mapping: Any) -> Iterable[Any]:
        return [(pair, pair[weak_side]) for pair in kind.items(mapping)]

    return Reader((Entries(pairs, turn=Turn.WEAK),), relabel=hide(*vars(kind())))


def _atom(plain: Callable[[Any], Any]) -> Reader:
    return Reader((itself(plain, watch=only_itself),), is_value=True)


def _by_text(base: Any, slash: str = "/") -> Reader:
    def text(thing: Any) -> str:
        owner: Any = next(
            kind
            for kind in type(thing).__mro__
            if kind is base or not (module_of(kind) or kind.__module__ == "__main__")
        )
        found = str(owner.__str__(thing)).replace(slash, "/")
        return found + " (second)" * getattr(thing, "fold", 0)

    return label(text)


_TARGET = Members(_target, "()", only_itself, Turn.WEAK)

#: For these types alone, and not their subclasses. Only a long str or bytes gets a row.
EXACT: dict[type, Reader] = {
    str: Reader((_LongText(),), is_value=True, is_shared=True),
    bytes: Reader((Bytes(bytes, only_itself),), is_value=True, is_shared=True),
    object: Reader(),
    CACHED: CACHE,
}
READERS: dict[type, Reader] = {
    list: Reader((Items(),)),
    tuple: Reader((Items(),), is_value=True),
    dict: Reader((Entries(),)),
    set: Reader((Members(),)),
    frozenset: Reader((Members(),), is_value=True),
    Unordered: Reader((Members(list.copy),), "none", is_value=True, is_shared=True),
    collections.deque: Reader(
        (Items(collections.deque.__iter__), fields("maxlen", lambda x: [x.maxlen]))
    ),
    collections.defaultdict: Reader(
        (Entries(), members(collections.defaultdict, "default_factory"))
    ),
    collections.OrderedDict: Reader((Entries(collections.OrderedDict.items, watch=only_itself),)),
    types.MappingProxyType: Reader((Entries(types.MappingProxyType.items),)),
    **dict.fromkeys(
        map(type, ({}.keys(), {}.values(), {}.items())), Reader((Items(iter),), is_value=True)
    ),
    int: Reader((itself(int.__int__),), is_value=True),
    float: _atom(float.__float__),
    complex: _atom(complex.__complex__),
    str: Reader((itself(str.__str__),), is_value=True),
    bytes: Reader((itself(lambda data: bytes(memoryview(data))),), is_value=True),
    **dict.fromkeys((bytearray, memoryview, array.array), Reader((Buffer(),))),
    **dict.fromkeys((io.BytesIO, io.StringIO), Reader((fields("getvalue() tell()", _stream),))),
    **{kind: Reader((members(kind, "start stop step"),), is_value=True) for kind in (range, slice)},
    re.Pattern: Reader((fields("pattern flags", lambda x: (x.pattern, x.flags)),), is_value=True),
    re.Match: Reader((fields("string regs", lambda x: (x.string, x.regs)),), is_value=True),
    types.SimpleNamespace: Reader(),
    BaseException: Reader((Named(_exception),)),
    **dict.fromkeys(
        (type(...), type(NotImplemented), types.GenericAlias, types.UnionType), label(repr)
    ),
    weakref.ref: Reader((_TARGET,), "subclass", is_value=True),
    weakref.WeakMethod: Reader((_TARGET, fields("__func__", lambda x: [x._func_ref()])), "none"),
    weakref.WeakSet: Reader(
        (Members(weakref.WeakSet.__iter__, turn=Turn.WEAK),), relabel=hide(*vars(weakref.WeakSet()))
    ),
    weakref.WeakKeyDictionary: _weak_entries(weakref.WeakKeyDictionary, 0),
    weakref.WeakValueDictionary: _weak_entries(weakref.WeakValueDictionary, 1),
}

#: By name, so that none of these modules is imported for our sake. Each is given the class.
BY_NAME: dict[str, Callable[[Any], Reader]] = {
    **dict.fromkeys(("datetime.date", "datetime.time", "datetime.timedelta"), _by_text),
    "datetime.timezone": lambda _: label(lambda zone: f"{zone} ({zone.utcoffset(None)})"),
    **dict.fromkeys(("zoneinfo.ZoneInfo", "decimal.Decimal"), _by_text),
    **dict.fromkeys(("uuid.UUID", "pathlib.PurePath"), _by_text),
    "pathlib.PureWindowsPath": lambda base: _by_text(base, slash="\\"),
    **dict.fromkeys(
        ("struct.Struct", "_struct.Struct"),
        # Before its `__init__` its size is -1, and some Pythons crash on reading its format.
        lambda _: Reader((fields("format", lambda x: [x.format if x.size >= 0 else None]),)),
    ),
    "_ctypes._CData": lambda _: Reader((Buffer(),)),
    "mmap.mmap": lambda _: Reader((Buffer(), fields("tell()", lambda x: [x.closed or x.tell()]))),
    # The rest of it, such as the inode, belongs to one disk.
    "os.stat_result": lambda _: Reader(
        (fields("st_size st_mtime", lambda x: (x.st_size, x.st_mtime)), Opaque("inode and mode"))
    ),
    "queue.Queue": lambda _: Reader(
        relabel=hide("mutex", "not_empty", "not_full", "all_tasks_done")
    ),
    "threading.Event": lambda _: Reader(relabel=hide("_cond")),
    # Written in Python, but their attributes belong to the process and not to the game.
    **dict.fromkeys(
        (
            "asyncio.AbstractEventLoop",
            "concurrent.Executor",
            "concurrent.Future",
            "logging.Filterer",
            "multiprocessing.BaseManager",
            "multiprocessing.BaseProcess",
            "multiprocessing.BaseProxy",
            "multiprocessing.Pool",
            "multiprocessing.Queue",
            "multiprocessing.SemLock",
            "multiprocessing._ConnectionBase",
            "os._Environ",
            "socket.socket",
            "subprocess.Popen",
            "tempfile.TemporaryDirectory",
            "tempfile._TemporaryFileWrapper",
            "threading.Condition",
            "threading.Thread",
            "_io._IOBase",
        ),
        lambda _: opaque(),
    ),
}
