"""Over many of Python's own types: a change is caught or listed, and nothing raises an error."""

import abc
import argparse
import array
import asyncio
import builtins
import collections
import configparser
import contextlib
import contextvars
import csv
import ctypes
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import gc
import graphlib
import hashlib
import io
import ipaddress
import itertools
import json
import logging
import mmap
import operator
import pathlib
import queue
import random
import re
import sched
import sqlite3
import string
import struct
import sys
import tempfile
import threading
import types
import typing
import unittest.mock
import uuid
import warnings
import weakref
import xml.etree.ElementTree
import zlib

import numpy
import pygame
import pymunk
import pytest

from simreplay.statediff import diff, snapshot
from simreplay.statediff.capture import Capture

QUIET = 40  # frames, after which memos and the plan are in use


class Thing:
    def __init__(self, n=1):
        self.n = n

    def method(self):
        pass


def counter(n=1):
    def count():
        nonlocal n
        n += 1

    return count


def walking(source):
    for item in source:  # noqa: UP028
        yield item


def delegating():
    yield from walking(range(9))


@types.coroutine
def pause():
    yield


async def waiting():
    for _ in range(9):
        await pause()


async def streaming():
    for n in range(9):
        await pause()
        yield n


def started(iterator):
    iterator.send(None)
    return iterator


def caught(n):
    try:
        raise KeyError(n)
    except KeyError as error:
        return error.with_traceback(None)


def subclass(base, *arguments):
    made = type("Sub", (base,), {})(*arguments)
    made.n = 1
    return made


def made_class(**variables):
    return type("Made", (), {"n": 1} | variables)


def made_module():
    made = types.ModuleType("made")
    made.n = 1
    return made


def held_weakly(wrap):
    made = Thing()
    made.held, made.other = Thing(), Thing()
    made.weak = wrap(made.held)
    return made


# Each is an expression that makes `x`, and after a `|` each of some statements that change it.
CHANGES = """
[1, 2] | x.append(3) | x.reverse() | x[0] = 1.0 | x[0] = True | x.clear()
{"a": 1, "b": 2} | x["a"] = 2 | x["a"] = x.pop("a") | x["c"] = x.pop("b")
{1, "a", (2, 3)} | x.add(4) | x.discard("a") | x ^= {1, 2}
bytearray(b"abc") | x[0] = 0 | x.append(0)
bytearray(100_000) | x[77_777] = 1
memoryview(bytearray(8))[::2] | x[1] = 1 | x.release()
array.array("d", [1, 2]) | x[0] = 3 | x.pop()
collections.deque([1, 2], 5) | x.rotate() | x.append(1) | x = collections.deque(x, 6)
collections.OrderedDict(a=1, b=2) | x.move_to_end("a") | x["a"] = 3
collections.OrderedDict(a=1, b=2, c=3, d=4) | x.move_to_end("b") | x.move_to_end("c", False)
collections.defaultdict(list) | x[1] | x.default_factory = set
collections.Counter("aab") | x.update("b")
collections.ChainMap({"a": 1}, {"b": 2}) | x.maps[1]["b"] = 3
collections.UserDict(a=1) | x["a"] = 2
collections.UserList([1]) | x.append(2)
collections.UserString("a") | x.data = "b"
collections.namedtuple("P", "a b")(1, [2]) | x.b.append(3) | x = x._replace(a=2) | type(x).n = 1
types.SimpleNamespace(n=1) | x.n = 2 | del x.n
types.MappingProxyType({"a": [1]}) | x["a"].append(2)
types.MappingProxyType(collections.OrderedDict(a=[1])) | x["a"].append(2)
{"a": [1]}.values() | next(iter(x)).append(2)
collections.OrderedDict(a=[1]).values() | next(iter(x)).append(2)
argparse.Namespace(n=1) | x.n = 2
dataclasses.make_dataclass("D", ["n"], slots=True)(1) | x.n = 2 | del x.n | type(x).m = 1
io.BytesIO(b"abc") | x.read(1) | x.write(b"z") | x.close()
io.StringIO("abc") | x.read(1) | x.write("z") | x.close()
io.TextIOWrapper(io.BytesIO(b"abc")) | x.read(1)
mmap.mmap(-1, 16) | x[3] = 1 | x.seek(2) | x.close()
queue.Queue() | x.put(1) | x.maxsize = 2
queue.PriorityQueue() | x.put(1)
queue.SimpleQueue() | x.put(1)
asyncio.Queue() | x.put_nowait(1)
asyncio.Event() | x.set()
threading.Event() | x.set()
threading.Lock() | x.acquire()
threading.RLock() | x.acquire()
threading.Semaphore(2) | x.acquire()
threading.local() | x.n = 1
subclass(threading.local) | x.n = 2
subclass(threading.Thread) | x.n = 2
random.Random(1) | x.random() | x.seed(2) | x.gauss_next = 1.0
subclass(random.Random, 1) | x.random() | x.n = 2
datetime.date(2020, 1, 1) | x += datetime.timedelta(1)
datetime.datetime(2020, 1, 1) | x = x.replace(microsecond=1) | x = x.replace(fold=1)
datetime.time(1) | x = x.replace(tzinfo=datetime.UTC)
datetime.timedelta(1) | x *= 2
datetime.timezone(datetime.timedelta(hours=1), "A") | x = datetime.timezone(-x.utcoffset(None), "A")
subclass(datetime.date, 2020, 1, 1) | x.n = 2
decimal.Decimal("1.0") | x = decimal.Decimal("1.00")
decimal.Context() | x.prec = 5
fractions.Fraction(1, 3) | x *= 2
uuid.UUID(int=1) | x = uuid.UUID(int=2)
pathlib.PurePosixPath("a") | x /= "b"
ipaddress.ip_address("192.0.2.1") | x += 1
range(3) | x = range(4)
slice(1, [2]) | x.stop.append(3)
re.compile("a") | x = re.compile("a", re.I)
re.match("(a)(b)", "ab") | x = re.match("(ab)", "ab")
re.finditer("a", "aaa") | next(x)
string.Template("$a") | x.template = "$b"
struct.Struct("i") | x = struct.Struct("d")
hashlib.sha256() | x.update(b"a")
zlib.compressobj() | x.compress(b"a")
csv.reader(["a", "b"]) | next(x)
json.JSONEncoder() | x.indent = 2
configparser.ConfigParser() | x.add_section("a")
graphlib.TopologicalSorter({1: [2]}) | x.add(3)
sched.scheduler() | x.enterabs(1, 1, print)
sqlite3.connect(":memory:") | x.execute("create table t (a)")
xml.etree.ElementTree.Element("a") | x.set("b", "c") | x.text = "d"
logging.Logger("a") | x.setLevel(5)
contextlib.ExitStack() | x.callback(print)
ctypes.c_int(1) | x.value = 2
(ctypes.c_double * 3)() | x[1] = 2
type("S", (ctypes.Structure,), {"_fields_": [("n", ctypes.c_int)]})() | x.n = 2
ctypes.pointer(ctypes.c_int(1)) | x[0] = 2
ctypes.py_object([1]) | x.value.append(2)
ctypes.c_char_p(b"abc") | x.value = b"abd"
operator.itemgetter(1) | x = operator.itemgetter(2)
operator.methodcaller("a", [1]) | x = operator.methodcaller("b")
functools.partial(max, [1], key=abs) | x.args[0].append(2) | x.keywords["key"] = id | x.n = 1
functools.partialmethod(max, [1]) | x.args[0].append(2)
functools.cache(lambda n: n) | x(1) | x.n = 1
functools.lru_cache(2)(lambda n: n) | x(1)
functools.cmp_to_key(max)([1]) | x.obj.append(2)
counter() | x() | x.n = 1 | x.__defaults__ = (1,) | x.__kwdefaults__ = {"a": 1}
counter().__closure__[0] | x.cell_contents = 5 | del x.cell_contents
lambda a=[1], *, b=2: 0 | x.__defaults__[0].append(2) | x.__kwdefaults__["b"] = 3
Thing().method | x.__self__.n = 2
[1].append | x(2)
[1].__iadd__ | x([2])
property(counter()) | x.fget()
staticmethod(counter()) | x.__func__()
started(walking(range(9))) | next(x) | x.close()
started(walking([0, 0, 0])) | next(x)
started(walking({0: 0, 1: 0}.values())) | next(x)
started(delegating()) | next(x)
started(waiting()) | x.send(None) | x.close()
started(waiting().__await__()) | x.send(None)
started(streaming().asend(None)) | contextlib.suppress(StopIteration).__enter__(), next(x, 0)
iter([1, 1]) | next(x)
iter("aa") | next(x)
iter({1, 2}) | next(x)
iter(bytearray(2)) | next(x)
iter(array.array("b", [0, 0])) | next(x)
iter(collections.deque([0, 0])) | next(x)
iter(collections.OrderedDict(a=1, b=2)) | next(x)
iter(counter(), 1) | next(x)
reversed([1, 1]) | next(x)
reversed({1: 1, 2: 2}) | next(x)
enumerate("aa") | next(x)
zip("aa", "bb") | next(x)
map(abs, [1, 1]) | next(x)
filter(None, [1, 1]) | next(x)
itertools.count() | next(x)
itertools.cycle("aa") | next(x)
itertools.repeat(0, 5) | next(x)
itertools.chain("aa", "a") | next(x)
itertools.islice(itertools.repeat(0), 5) | next(x)
itertools.accumulate([1, 1]) | next(x)
itertools.product("ab", "ab") | next(x)
itertools.pairwise("aaa") | next(x)
itertools.tee("aa")[0] | next(x)
itertools.groupby("ab") | next(x)
caught(1) | x.args = (2,) | x.n = 1 | x.add_note("a") | x.__cause__ = caught(2)
OSError(1, "a") | x.errno = 2 | x.filename = "b"
StopIteration(1) | x.value = 2
ExceptionGroup("a", [caught([1])]) | x.exceptions[0].args[0].append(2)
contextvars.ContextVar("a") | x.set(1)
contextvars.ContextVar("a", default=[1]) | x.get().append(2)
contextvars.Context() | x.run(contextvars.ContextVar("a").set, 1)
held_weakly(weakref.ref) | x.weak = weakref.ref(x.other)
held_weakly(weakref.proxy) | x.weak = weakref.proxy(x.other)
held_weakly(lambda it: weakref.WeakSet([it])) | x.weak.add(x.other) | x.weak.clear()
held_weakly(lambda it: weakref.WeakKeyDictionary({it: 1})) | x.weak[x.held] = 2
held_weakly(lambda it: weakref.WeakValueDictionary({1: it})) | x.weak[1] = x.other
held_weakly(lambda it: weakref.WeakMethod(it.method)) | x.weak = weakref.WeakMethod(x.other.method)
made_class() | x.n = 2 | x.m = 1 | del x.n
made_class()() | type(x).n = 2 | x.n = 1
type("Abstract", (abc.ABC,), {"n": 1}) | x.n = 2
made_class(step=counter()) | x.step()
type("Below", (made_class(),), {}) | x.__base__.n = 2
made_module() | x.n = 2 | x.m = 1
enum.Enum("E", "A B").A | x = type(x).B | x.n = 1
enum.Enum("E", {"A": [1]}).A | x.value.append(2)
enum.IntFlag("F", "A B").A | x = type(x)(3) | x = type(x)(8) | x = 1
list[int] | x = list[str]
typing.Optional[int] | x = typing.Optional[str]
subclass(int, 1) | x.n = 2 | x = type(x)(2)
subclass(float, 1) | x.n = 2
subclass(str, "a") | x.n = 2
subclass(bytes, b"a") | x.n = 2
subclass(tuple, [1]) | x.n = 2
subclass(frozenset, [1]) | x.n = 2
subclass(list) | x.n = 2 | x.append(1)
subclass(dict) | x.n = 2 | x[1] = 1
subclass(set) | x.n = 2 | x.add(1)
subclass(bytearray) | x.n = 2 | x.append(1)
subclass(collections.deque) | x.n = 2 | x.append(1)
subclass(collections.OrderedDict) | x.n = 2 | x[1] = 1
subclass(array.array, "b") | x.n = 2 | x.append(1)
subclass(io.StringIO) | x.n = 2 | x.write("a")
subclass(decimal.Decimal, 1) | x.n = 2
subclass(Exception) | x.n = 2
subclass(types.ModuleType, "a") | x.n = 2
subclass(pygame.Rect, 1, 2, 3, 4) | x.n = 2 | x.x = 2
subclass(pygame.Vector2, 1, 2) | x.n = 2 | x.y = 3
subclass(pygame.Surface, (1, 1)) | x.n = 2
pygame.Vector3(1, 2, 3) | x.z = 4
pygame.mask.Mask((70, 3)) | x.set_at((69, 2))
pygame.event.Event(1, n=1) | x.n = 2
numpy.zeros((2, 3)).T | x[1, 1] = 1 | x = x.reshape(2, 3)
numpy.array([[1], None], object) | x[0].append(2) | x[1] = 1
numpy.zeros(2, "i4,f8") | x[1] = 1, 1
numpy.ma.array([1, 2]) | x[0] = 3 | x[0] = numpy.ma.masked
numpy.random.default_rng(1) | x.random() | x.spawn(1)
numpy.random.RandomState(1) | x.random() | x.standard_normal()
"""
CASES = [
    (make, change)
    for make, *changes in (line.split(" | ") for line in CHANGES.strip().splitlines())
    for change in changes
]
MODULES = (
    *(abc, argparse, array, asyncio, builtins, collections, configparser, contextlib, contextvars),
    *(csv, ctypes, dataclasses, datetime, decimal, enum, fractions, functools, graphlib, hashlib),
    *(io, ipaddress, itertools, json, logging, mmap, operator, pathlib, queue, random, re, sched),
    *(sqlite3, string, struct, tempfile, threading, types, typing, uuid, weakref, xml, zlib),
    *(sys, unittest.mock),
)

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


def twins(capture, state):
    """What a capture takes, which must be what a fresh plain walker does."""
    taken, plain = capture(state), Capture(walker="plain")(state)
    assert taken.parts == plain.parts, diff(plain, taken)
    return taken


def settled(state, walker="compiled"):
    capture = Capture(walker=walker)
    for _ in range(QUIET):
        capture(state)
    return capture


@pytest.mark.parametrize(("make", "change"), CASES)
def test_a_change_is_caught_or_listed_and_two_made_alike_are_equal(make, change):
    state, other = ({"x": eval(make)} for _ in range(2))
    capture = settled(state)
    before = twins(capture, state)
    assert before.hash == snapshot(other).hash, diff(before, other)
    exec(change, globals(), state)
    after = twins(capture, state)
    found = diff(before, after)
    assert (found and before.hash != after.hash) or found.uncompared


class Refusing(type):
    def __getattribute__(cls, *_):
        raise RuntimeError

    __eq__ = __hash__ = __repr__ = __bool__ = __len__ = __getattribute__
    __instancecheck__ = __subclasscheck__ = __getattribute__


class Unhashable(type):
    def __eq__(cls, other):
        return True


class Lying:
    __class__ = property(lambda _: dict)
    __dict__ = property(lambda _: 1 / 0)


class Forwarding:
    def __getattr__(self, name):
        return getattr(self.target, name)


class OddKey(str):
    def refuse(self, *_):
        raise RuntimeError

    __str__ = __repr__ = __format__ = refuse


def with_key(key):
    made = Thing()
    vars(made)[key] = 1
    return made


def after(thing, statement):
    exec(statement, globals(), {"x": thing})
    return thing


def nested(wrap, depth=3000):
    return functools.reduce(lambda inner, _: wrap(inner), range(depth), ())


HOSTILE = """
Refusing("A", (), {})
Refusing("A", (), {})()
Refusing("A", (list,), {})([1])
Refusing("A", (tuple,), {})([1])
made_class(held=Refusing("A", (), {})())()
Unhashable("A", (), {})
Unhashable("A", (), {})()
Lying()
Forwarding()
made_class(__module__=None)()
made_class(__module__=[])()
made_class(__module__=property())
made_class(__slots__=("a",), __dict__=5)()
made_class(__qualname__="\\ud800" * 2000)()
type("A", (), {1: 2})
type("A", (tuple,), {"_fields": (1, None)})([1, 2])
type("A", (tuple,), {"_fields": ("a",)})([1, 2])
type("A", (tuple,), {"_fields": ("a b", "")})([1, 2])
type("A", (tuple,), {"_fields": tuple("a" * 900 + str(n) for n in range(3))})([1, 2, 3])
type("A", (dict,), {"items": None, "__iter__": None, "keys": None})(a=1)
type("A", (datetime.date,), {"__str__": None})(2020, 1, 1)
with_key(1)
with_key(None)
with_key((1, Thing()))
with_key(OddKey("a"))
with_key("\\ud800 .[")
{OddKey("a"): 1, float("nan"): 2, Thing(): 3}
{float("nan"), float("nan"), OddKey("a")}
10**5000
{10**5000: 1}
enum.Enum("E", {"A": Refusing("A", (), {})()}).A
object.__new__(enum.Enum("E", "A"))
weakref.proxy(Thing())
weakref.proxy(Thing)
weakref.ref(Thing())
weakref.WeakMethod(Thing().method)
unittest.mock.MagicMock()
unittest.mock.Mock(spec=pygame.Rect)
after(made_module(), "del x.__name__")
after(made_module(), "vars(x)[1] = 2")
after(counter(), "x.__module__ = Lying(); vars(x)[1] = 2")
after(functools.cache(counter()), "vars(x).clear()")
after(io.BytesIO(), "x.close()")
after(io.TextIOWrapper(io.BytesIO()), "x.detach()")
after(tempfile.TemporaryFile(), "x.close()")
after(sqlite3.connect(":memory:"), "x.close()")
after([], "x.append(x)")
after({}, "x[1] = x.values()")
after(set(), "x.add(Thing(x))")
after([{1: 1}], "x.append(iter(x[0])); x[0][2] = 2")
after([collections.deque([1])], "x.append(iter(x[0])); x[0].append(2)")
after(pymunk.Body(), "vars(x).clear()")
after(pymunk.Body(), "x._body = None")
after(pymunk.Circle(None, 1), "x._body = 5")
after(pygame.sprite.Group(), "x.spritedict = 5")
nested(lambda x: [x])
nested(lambda x: (x,))
nested(lambda x: frozenset([x]), 300)
sys._getframe(0).f_code
sys.flags
sys.stdout
super(Thing, Thing())
numpy.zeros((0, 3))
numpy.zeros((3, 0))
numpy.zeros((), "V0")
numpy.zeros(2, "S0")
numpy.frombuffer(b"\\xff" * 4, "<U1")
numpy.broadcast_to(1, (3, 3))
memoryview(b"abcd").cast("i", [])
"""


def is_survived(thing):
    state = [thing]
    for walker in ("compiled", "public"):
        taken = twins(settled(state, walker), state)
    return not diff(taken, state) and diff(taken, [Thing("other")])


@pytest.mark.parametrize("make", HOSTILE.strip().splitlines())
def test_no_object_however_odd_raises_an_error(make):
    assert is_survived(eval(make, globals()))


def classes_of(module):
    return [x for x in [*vars(module).values()] if isinstance(x, type)]


@pytest.mark.parametrize(
    "module",
    [*MODULES, pygame, pygame.sprite, pygame.mask, pymunk, pymunk.constraints, numpy.random],
    ids=lambda module: module.__name__,
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_no_object_whose_init_has_not_run_raises_an_error(module):
    made = []
    for kind in classes_of(module):
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
            made.append(kind.__new__(kind))
    assert is_survived([made, classes_of(module)])
    made.clear()
    gc.collect()
