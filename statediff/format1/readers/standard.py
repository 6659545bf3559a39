"""Readers for Python's own types."""

import array
import collections
import enum
import functools
import io
import itertools
import operator
import re
import types
import weakref
from collections.abc import Callable
from typing import Any

from ...graph import Role, Turn
from ...labels import ATOMS
from ...origins import class_name, function_name
from ..attributes import Named
from ..facets import Array, Entries, Items, Members, Pairs, WeakEntries
from . import running
from .reader import Reader, fields, hide, itself, label, opaque


def _enum_name(member: enum.Enum) -> str:
    kind = type(member).__qualname__
    return f"{kind}.{member._name_}" if member._name_ else f"{kind}({member._value_!r})"


def _routine_name(routine: Any) -> str:
    return str(routine.__qualname__)


def _buffer(thing: Any) -> tuple[str, str, bytes]:
    try:
        with memoryview(thing) as view:
            return view.format, str(view.shape), view.tobytes()
    except ValueError:  # released or closed
        return "B", "(0,)", b""


def _stream(stream: Any) -> tuple[Any, int | None]:
    return (None, None) if stream.closed else (stream.getvalue(), stream.tell())


def _copy_of(base: type) -> Callable[[Any], list[Any]]:
    """Lists the items with the base class's own iterator, whatever a subclass overrides."""
    iterate = base.__iter__  # type: ignore[attr-defined]
    return lambda row: [*iterate(row)]


def _items(base: type, is_value: bool = False) -> Reader:
    return Reader((lambda scope: Items(scope, _copy_of(base)),), is_value=is_value)


def _entries(items: Callable[[Any], Any]) -> Reader:
    return Reader((lambda scope: Entries(scope, lambda row: Pairs(items(row))),))


def _members(base: type, is_value: bool = False) -> Reader:
    return Reader((lambda scope: Members(scope, _copy_of(base)),), is_value=is_value)


def _atom(plain: Callable[[Any], Any]) -> Reader:
    return Reader((itself(plain),), is_value=True)


def _record(names: str, is_value: bool = True) -> Reader:
    return Reader((fields(names, operator.attrgetter(*names.split())),), False, is_value=is_value)


def _target(reference: weakref.ref[Any]) -> list[Any]:
    target = weakref.ref.__call__(reference)
    return [] if target is None else [target]


def _weak(facet: Callable[[Any], Any], is_value: bool = False) -> Reader:
    return Reader((facet,), attributes=False, is_value=is_value)


ENUM = label(_enum_name)
#: These read their objects directly, which is safe only where no subclass is involved.
EXACT: dict[type, Reader] = {
    list: Reader((lambda scope: Items(scope),)),
    tuple: Reader((lambda scope: Items(scope),), is_value=True),
    dict: Reader((lambda scope: Entries(scope),)),
    set: Reader((lambda scope: Members(scope, iter),)),
    frozenset: Reader((lambda scope: Members(scope, iter),), is_value=True),
    **dict.fromkeys(ATOMS, Reader(is_value=True)),
    object: Reader(),
}

_ARRAY = Reader((lambda scope: Array(scope, _buffer),))
_STREAM = Reader((fields("getvalue() tell()", _stream),))
_VIEW = Reader((lambda scope: Items(scope, list),), is_value=True)
_BUILT_IN = Reader(
    (itself(_routine_name, Role.LABEL), fields("__self__", running.receiver)), False, is_value=True
)
_WRAPPER = Reader((fields("__func__", lambda method: [method.__func__]),), False, is_value=True)
_SUSPENDED = Reader((lambda scope: Named(scope, running.suspended_state, str),))
_ITERATOR = Reader((lambda scope: Named(scope, running.iterator_state, str),))

READERS: dict[type, Reader] = {
    list: _items(list),
    tuple: _items(tuple, is_value=True),
    collections.deque: Reader(
        (*_items(collections.deque).own, fields("maxlen", lambda queue: [queue.maxlen]))
    ),
    dict: _entries(dict.items),
    collections.defaultdict: Reader(
        (
            *_entries(dict.items).own,
            fields("default_factory", lambda found: [found.default_factory]),
        )
    ),
    collections.OrderedDict: _entries(collections.OrderedDict.items),
    types.MappingProxyType: _entries(types.MappingProxyType.items),
    **dict.fromkeys(map(type, ({}.keys(), {}.values(), {}.items())), _VIEW),
    set: _members(set),
    frozenset: _members(frozenset, is_value=True),
    int: _atom(int.__int__),
    float: _atom(float.__float__),
    complex: _atom(complex.__complex__),
    str: _atom(str.__str__),
    bytes: _atom(lambda data: bytes(memoryview(data))),
    **dict.fromkeys((bytearray, memoryview, array.array), _ARRAY),
    **dict.fromkeys((io.BytesIO, io.StringIO), _STREAM),
    range: _record("start stop step"),
    slice: _record("start stop step"),
    re.Pattern: _record("pattern flags"),
    re.Match: _record("string regs"),
    types.SimpleNamespace: Reader(),
    BaseException: Reader((fields("args", lambda error: [error.args]),)),
    type: label(class_name),
    types.ModuleType: label(lambda module: f"module {module.__name__.rpartition('.')[2]}"),
    **dict.fromkeys((type(...), type(NotImplemented), types.GenericAlias), label(repr)),
    types.FunctionType: Reader(
        (
            itself(function_name, Role.LABEL),
            lambda scope: Named(scope, running.function_state, str),
        ),
        attributes=False,
    ),
    **dict.fromkeys((staticmethod, classmethod), _WRAPPER),
    types.MethodType: _record("__func__ __self__"),
    **dict.fromkeys((types.BuiltinFunctionType, types.MethodWrapperType), _BUILT_IN),
    **dict.fromkeys(
        (types.MethodDescriptorType, types.WrapperDescriptorType), label(_routine_name)
    ),
    functools.partial: _record("func args keywords", is_value=False),
    **dict.fromkeys(
        (types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType), _SUSPENDED
    ),
    itertools.count: Reader((itself(itertools.count.__repr__, Role.LABEL),)),
    **dict.fromkeys(running.ITERATORS, _ITERATOR),
    weakref.ref: _weak(lambda scope: Members(scope, _target, "()", Turn.WEAK), is_value=True),
    weakref.WeakMethod: Reader(
        (
            lambda scope: Members(scope, _target, "()", Turn.WEAK),
            fields("__func__", lambda method: [method._func_ref()]),
        ),
        attributes=False,
    ),
    weakref.WeakSet: _weak(lambda scope: Members(scope, iter, "", Turn.WEAK)),
    weakref.WeakKeyDictionary: _weak(lambda scope: WeakEntries(scope, 0)),
    weakref.WeakValueDictionary: _weak(lambda scope: WeakEntries(scope, 1)),
}

# By name, so that none of these modules is imported for our sake.
BY_NAME: dict[str, Reader] = {
    **dict.fromkeys(
        ("datetime.date", "datetime.time", "datetime.timedelta", "zoneinfo.ZoneInfo"), label(str)
    ),
    **dict.fromkeys(("datetime.timezone", "decimal.Decimal", "uuid.UUID"), label(str)),
    "pathlib.PurePath": label(str),  # its slots cache a salted hash
    "struct.Struct": label(lambda packer: str(packer.format)),
    "_struct.Struct": label(lambda packer: str(packer.format)),
    "queue.Queue": Reader(relabel=hide("mutex", "not_empty", "not_full", "all_tasks_done")),
    "threading.Event": Reader(relabel=hide("_cond")),
    # Written in Python, but their attributes belong to the process and not to the game.
    **dict.fromkeys(
        (
            "asyncio.AbstractEventLoop",
            "concurrent.Executor",
            "concurrent.Future",
            "logging.Filterer",
            "multiprocessing.BaseProcess",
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
        opaque(),
    ),
}
