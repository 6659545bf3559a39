"""Fuzzers for every reader of a stranger's file. benchmarks/fuzz.py is the long run.

A target makes one input and reads it. It returns for a result and raises UsageError for a refusal.
Anything else is a fault, as is a failed assertion about the result.
"""

import collections
import contextlib
import enum
import io
import json
import random
import signal
import struct
import traceback
import warnings
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import zstandard

from simreplay.cli import json_view, text_view
from simreplay.cli.commands import info
from simreplay.engine import UsageError
from simreplay.engine.input.exchanges import Exchange, Sent
from simreplay.engine.loading.spec import GameSpec
from simreplay.engine.shims.outside.outcomes import failure, outcome_of, result_of
from simreplay.engine.shims.outside.recorded import RecordedExchanges
from simreplay.playback import diff as diff_recordings
from simreplay.playback import open_recording, record, verify
from simreplay.playback.file.exchanges import described, exchange_payload, read_exchange, traffic
from simreplay.playback.file.format import (
    COMPRESSED,
    HEAD,
    MAGIC,
    PREAMBLE,
    STATE_HEAD,
    Kind,
    pack_record,
)
from simreplay.playback.file.frames import read_messages
from simreplay.playback.file.input_changes import InputChanges
from simreplay.playback.file.recording import Recording
from simreplay.playback.file.redaction import (
    redacted_exchange,
    redacted_message,
    unredacted_exchange,
)
from simreplay.playback.file.slim import matching, narrowing, repair
from simreplay.playback.file.slim.sketch import Sketch, Sketcher
from simreplay.playback.file.state_changes import apply, changes, plain_changes
from simreplay.playback.file.values import Values
from simreplay.playback.file.writer import messages_payload
from simreplay.playback.model.documents import Header, load
from simreplay.playback.tools.info import read_info
from simreplay.playback.tools.pack import pack
from simreplay.playtest.bots.acting.script import read_script
from simreplay.playtest.gameplay.test_file import read_test
from simreplay.playtest.gameplay.updating import write_template
from simreplay.sample_game.map_files import load_map
from simreplay.statediff import Snapshot, StateError, diff, layout, snapshot
from simreplay.statediff.capture import capture_for
from simreplay.statediff.compare.decode import checked, decode
from simreplay.statediff.compare.fields import FieldReader
from simreplay.statediff.compare.segments import split
from simreplay.statediff.compare.survey import SnapshotSurvey
from simreplay.statediff.errors import SnapshotError
from simreplay.statediff.format1.atoms import Cursor
from simreplay.statediff.format1.layout import encode

HANG = 5.0  # seconds of processor time, for one input
_EDGES = (0, 1, 2, 3, 4, 5, 7, 127, 128, 255, 256, 65535, 1 << 25, 2**31 - 1, 2**31, 2**32 - 1)
_TEXTS = ("", " ", "\0", "\x1b[2J", "\ud800", "../x", "*", "[", "é", "x" * 300, "left", "$set")
_NUMBERS = (0, 1, -1, 2**63, 10**400, 0.0, -0.5, 1e308, 5e-324, float("nan"), float("inf"))
_VALUES = (*_TEXTS, *_NUMBERS, None, True, False, [], {}, [[]], [1.0, 2.0], {"$int": "f"})
_DTYPES = ("<U1", ">U1", "|S4", "|V4", "|a4", "|O", "<M8", "<M8[0s]", "<m8[D]", "<c8", "<f2", "T")
_BYTES = (b"", b"\0", b"\2", b"\1\0\0\0")
_ATOMS = (*_TEXTS, *_NUMBERS, *_DTYPES, *_BYTES, 2, 3, 4, None, True, 1j, (), ((),))
_WORDS = (
    *"\n\r\t\0\x1b\"'\\#;:,.=[]{}()~/-+İß²٣\u2028",
    *("9" * 30, "9" * 400, "1e999", "nan", "inf", "true", "x" * 300, "~nobody/", "\\u0000", "[["),
)

SCRIPT = b"""level gates
go to Switch1 within 5  # first
go to (3.5, -4)
wait 2 s
wait until near Door within 2, timeout 10
do jump 3 times
achieve TOUCHED Coin#2
expect no DIED
expect EXIT:Exit timeout 4
"""
TEST = b"""game = "games/pong.py:Pong"
level = "vault"
recording = "kept/vault.simrec"
mode = "hybrid"
max_seconds = 30
attempts = 2
ordered = true
objectives = [{ type = "TOUCHED", entity = "Switch1", associated = "Player" }, { type = "EXIT" }]
"""
MAP = b"""theme: cave ; a comment
clones: 2
##########
#..l.A..|#
#P.1.A.EM#
##!#######
##########
"""
INPUTS = (
    {"held": ["a", "joy0.button1"], "axes": {"joy0.axis0": 0.5}, "mouse": [3, 4], "dt": 0.02},
    {"events": [["TEXTINPUT", {"text": "a"}], ["STARTED", {"epoch": 1.5, "w": 1, "h": 2}]]},
    {"data": [{"$tuple": [{"$bytes": "00"}]}, {"$dict": [[1, {"$set": [{"$float": "inf"}]}]]}]},
)
MESSAGES = [["EXIT", None, None], ["HIT", "Bat", "Hero", "Enemy", "Player", [1.5, 2.0], True]]
EXCHANGES = (
    Exchange("network", True, 1, 2, "send", 3, 0, 4, 5, "a:1", 0, "[2]", Sent.of(b"hi")),
    Exchange("network", True, 0, 1, "recvfrom", 3, outcome=outcome_of(lambda: (b"a", ("b", 1)))),
    Exchange("network", True, -1, 1, "connect", 0, outcome=failure(OSError(111, "refused"))),
    Exchange(
        "programs", False, 0, 1, "communicate", 9, outcome='[{"$tuple":["/home/a/b",null,0]}]'
    ),
    Exchange("threads", False, 1, 0, "cut", 2, 500, 3, 8000),
)
CRASH = {"frame": 4, "type": "E", "message": "m", "file": "g.py", "line": 3, "traceback": "t"}
NOTE = {"warnings": ["w"], "uncompared": [{"field": "f", "what": "w", "count": 2}], "code": {}}


class Dice:
    controls = ["left", "right"]
    #: What it has been through, which the state's hash must stand for.
    lived = []

    def __init__(self, setup):
        self.rng, self.emit, self.rolls = setup.rng, setup.emit, [setup.rng.random()]
        Dice.lived = [*self.rolls]

    def update(self, inputs, dt):
        self.rolls.append(self.rng.random() * dt + inputs.held("left"))
        Dice.lived.append(self.rolls[-1])
        self.emit("ROLLED", entity=f"die{len(self.rolls)}")


class Phase(enum.Enum):
    DAY = 1


@dataclass
class Thing:
    x: float
    name: str


def worlds(step):
    import pymunk

    things = [Thing(n * step / 2, "ab" * (n + step)) for n in range(3)]
    body = pymunk.Body(1, 1)
    body.position = step, 2
    return [
        {"things": things, "first": things[0], "phase": Phase.DAY, "big": 2**70 + step},
        {"keys": {(1, (2, step)): [1j], frozenset({b"x"}): None}, "set": {(step, "a"), 3}},
        {"grid": np.full((2, 2), step, "f4"), "names": np.array(["a" * step]), "odd": object()},
        {"times": np.array([step, 2**40], "M8[s]"), "waves": np.array([step * 1j])},
        {"shape": pymunk.Poly(body, [(0, 0), (step, 0), (0, 1)]), "body": body},
        {"paged": [0] * 260 + [step], "text": "é" * 1030 + str(step), "raw": bytes(4100 + step)},
        {"at": pymunk.Vec2d(step, 2**40), "dice": random.Random(step), "kind": Thing},
    ]


def mangled(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        at, size = rng.randrange(len(data) + 1), rng.choice((1, 1, 2, 4, 5, 13, 40))
        match rng.randrange(12):
            case 0 | 1 | 2 | 3 if at < len(data):
                data[at] ^= 1 << rng.randrange(8)
            case 4 | 5:
                data[at : at + size] = rng.randbytes(size)
            case 6 | 7:
                data[at : at + 4] = struct.pack("<I", rng.choice(_EDGES))
            case 8:
                del data[at : at + size]
            case 9:
                del data[at:]
            case _:
                source = rng.randrange(len(data) + 1)
                data[at:at] = data[source : source + size]
    return bytes(data)


def reworded(rng, data):
    if rng.random() < 0.2:
        return mangled(rng, data)
    text = data.decode()
    for _ in range(rng.choice((1, 1, 2, 3))):
        at, source = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
        word = rng.choice((rng.choice(_WORDS), chr(rng.randrange(32, 127)), text[source:][:9], ""))
        text = text[:at] + word + text[at + rng.choice((0, 0, 1, 1, 5)) :]
    return text.encode(rng.choice(("utf-8", "utf-8", "utf-8-sig", "utf-16")))


def altered(rng, value, others=_VALUES):
    """With one value somewhere in it replaced, dropped or doubled."""
    if not (value and isinstance(value, list | tuple | dict)) or rng.random() < 0.05:
        return rng.choice(others)
    copy = dict(value) if isinstance(value, dict) else list(value)
    key = rng.choice([*copy] if isinstance(value, dict) else range(len(copy)))
    match rng.randrange(10):
        case 0:
            del copy[key]
        case 1 if isinstance(copy, list):
            copy.insert(key, copy[key])
        case _:
            copy[key] = altered(rng, copy[key], others)
    return type(value)(copy)


def mangled_json(rng, payload):
    with contextlib.suppress(ValueError):
        if rng.random() < 0.8:
            return json.dumps(altered(rng, json.loads(payload or b'{"held": []}'))).encode()
    return mangled(rng, payload)


def _sized(segment):
    return segment[:8] + struct.pack("<I", len(segment)) + segment[12:]


def _cell(rng):
    def text():
        data = rng.choice((*_TEXTS, "tuple", "str", ".x .y")).encode(errors="surrogatepass")
        return b"u" + struct.pack("<H", len(data)) + data

    match tag := rng.choice([b"N", b"X", b"u", b"g", b"l", b"s", b"y", b"L", b"(", b"n"]):
        case b"u":
            return text()
        case b"g" | b"y":
            return tag + struct.pack("<d", rng.choice(_NUMBERS[-6:])) * (1 + (tag == b"y"))
        case b"l" | b"s":
            size = rng.choice((0, 1, 3000))
            return tag + size.to_bytes(4 if tag == b"l" else 2, "little") + b"\x7f" * size
        case b"L":
            return tag + text() + text() + text()
        case b"(" | b"n":
            start, count = tag + (text() + text() + text()) * (tag == b"n"), rng.randrange(3)
            return start + bytes([count]) + b"".join(_cell(rng) for _ in range(count))
    return tag


def with_layouts(data, change):
    """A snapshot of format 2, with what `change` makes of the list of its layouts' JSON."""
    first, *rest = split(data)
    at, names, description = layout.SEGMENT.size, [], []
    while at < len(first):
        *name, size = layout.DEFINITION.unpack_from(first, at)
        at += layout.DEFINITION.size + size
        names.append(name)
        description.append(json.loads(first[at - size : at]))
    texts = [json.dumps(each).encode() for each in change(description)]
    pairs = zip(names, texts, strict=False)
    body = b"".join(layout.DEFINITION.pack(*name, len(text)) + text for name, text in pairs)
    return _sized(first[: layout.SEGMENT.size] + body) + b"".join(rest)


def _one_altered(rng, values, others):
    at = rng.randrange(len(values))
    return [*values[:at], altered(rng, values[at], others), *values[at + 1 :]]


def mangled_format_2(rng, data):
    """Its bytes or, with sizes that are right, a layout, a segment, a row's head or a cell."""
    segments, rows = split(data), []
    index = rng.randrange(len(segments))
    match rng.randrange(12):
        case 0:
            return mangled(rng, data)
        case 1 | 2 | 3 | 4:
            others = (*_VALUES, *_DTYPES, *range(10), "str", "?", "d", [None], [None, None], [0])
            return with_layouts(data, lambda description: _one_altered(rng, description, others))
        case 5:
            segments.insert(rng.randrange(len(segments)), segments[index])
            del segments[rng.randrange(len(segments))]
            return b"".join(segments)
        case 6:
            segments[index] = _sized(mangled(rng, segments[index]))
            return b"".join(segments)
    decode(data, rows)
    row, other = rng.choice(rows), rng.choice(rows)
    if row.cells and rng.random() < 0.8:
        start, end = rng.choice(row.cells)
        link = b"@" + segments[index][4:8] + struct.pack("<I", rng.randrange(3))
        new = link if rng.random() < 0.4 else _cell(rng)
    else:
        start = row.head + rng.choice((0, 4))
        end, edge = start + 4, struct.pack("<I", rng.choice(_EDGES))
        new = rng.choice((edge, data[other.head : other.head + 4]))
    for index, segment in enumerate(segments):
        if 0 <= start < len(segment):
            segments[index] = _sized(segment[:start] + new + segment[end:])
        start, end = start - len(segment), end - len(segment)
    return b"".join(segments)


def mangled_format_1(rng, data):
    """Its bytes, or one value in the head or cells of a table or sheet."""
    segments = split(data)
    index = rng.randrange(len(segments))
    cursor = Cursor(segments[index])
    with contextlib.suppress(SnapshotError, IndexError, ValueError, struct.error):
        for _ in range(rng.randrange(4)):
            start, value = cursor.at, cursor.value()
        if cursor.at:
            new = encode(altered(rng, value, _ATOMS))
            segments[index] = cursor.data[:start] + new + cursor.data[cursor.at :]
            return b"".join(segments)
    return mangled(rng, data)


def records_of(data):
    found, at = [], PREAMBLE.size
    while at < len(data):
        kind, length, _, _ = HEAD.unpack_from(data, at)
        at += HEAD.size + length
        found.append((kind, data[at - length : at]))
    return found


def file_of(records):
    """With checksums that are right."""
    data = bytearray(PREAMBLE.pack(MAGIC, 2))
    for kind, payload in records:
        data += pack_record(kind, payload, len(data))
    return bytes(data)


def whole(state):
    return plain_changes([], [state.data])


def full_state(data):
    """A state record that holds these bytes, under a hash that is right."""
    state = Snapshot.of(data)
    return STATE_HEAD.pack(state.hash, 1, len(whole(state))) + whole(state)


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def forged(rng, records):
    records, at = [*records], rng.randrange(len(records))
    kind, payload = records[at]
    match rng.randrange(12):
        case 0:
            del records[at]
        case 1:
            records.insert(rng.randrange(len(records)), records[at])
        case 2:
            records[at] = rng.randrange(11), payload
        case _:
            records[at] = kind, (mangled if kind == Kind.STATE else mangled_json)(rng, payload)
    return file_of(records)


def _written(name, data):
    Path(name).write_bytes(data)
    return Path(name).absolute()


@contextlib.contextmanager
def _refusing(*errors):
    """For an inner reader, whose caller reports these as damage."""
    try:
        yield
    except errors as error:
        raise UsageError(str(error)) from None


def _story(path):
    """What a recording asks of a replay, and what it expects."""
    with contextlib.closing(Recording(path)) as recording:
        frames, header = [*recording], recording.header
    asked = [(header.seed, header.level, header.ignore, header.pixels)]
    asked += [frame.input for frame in frames]
    return asked, [(f.hash, f.messages) for f in frames if f.hash is not None], recording.ending


def _format_1(world):
    return capture_for(1)(world)


def _starts(whole, part):
    return whole[: len(part)] == part


class Targets:
    """It makes its seeds, and writes each input, in the current folder."""

    def __init__(self):
        record(Dice, "full.simrec", frames=3, seed=1)
        self._lived, self._story = Dice.lived, _story(Path("full.simrec"))
        pack(Path("full.simrec"), Path("full.zip"))
        with zipfile.ZipFile("full.zip") as archive:
            slim = archive.read("recording.simrec")
        self._files = Path("full.simrec").read_bytes(), slim
        self._records = [self._steady(records_of(data)) for data in self._files]
        self._files = [*map(file_of, self._records)]
        self._pack = zipped({"report.md": b"#", "recording.simrec": self._files[1]})
        rare = [
            (Kind.NOTE, json.dumps(NOTE).encode()),
            (Kind.SAVE, b'"save.txt"\0abc'),
            (Kind.INPUT, json.dumps(INPUTS[0] | INPUTS[1] | INPUTS[2]).encode()),
            (Kind.LAG, b"[1,500]"),
            (Kind.LATE, b'["ANSWER",{"question":"zone","asked":0,"answer":"[[0,1]]"}]'),
            (Kind.MESSAGES, json.dumps(MESSAGES).encode()),
            (Kind.STATE, full_state(snapshot({"a": 1}).data)),
            (Kind.CRASH, json.dumps(CRASH).encode()),
            (Kind.END, b'{"reason":"crashed"}'),
        ]
        self._rich = [self._records[0][0], rare[5], *rare]
        self._pairs = [*zip(map(snapshot, worlds(1)), map(snapshot, worlds(2)), strict=True)]
        self._changes = [(a.data, changes(a.parts, b.parts)) for a, b in self._pairs]
        self._old_pairs = [*zip(*(map(_format_1, worlds(n)) for n in (1, 2)), strict=True)]
        self._sketches = []
        for take, pairs in ((snapshot, self._pairs), (_format_1, self._old_pairs)):
            for (before, now), other in zip(pairs, worlds(3), strict=True):
                (sketcher := Sketcher()).encode(before)
                self._sketches.append((before, now, take(other), sketcher.encode(now)))
        self._inputs = [json.dumps(each).encode() for each in INPUTS]
        Path("games").mkdir()
        _written("games/pong.py", b"")

    @staticmethod
    def _steady(records):
        """The same inputs on any day."""
        header = json.loads(records[0][1]) | {"created": "2026", "build": "b"}
        return [(Kind.HEADER, json.dumps(header).encode()), *records[1:]]

    def header(self, rng):
        with _refusing(ValueError):
            header = load(Header, mangled_json(rng, self._records[0][0][1]))
        assert type(header.seed) is int and all(type(each) is str for each in header.ignore)

    def inputs(self, rng):
        with _refusing(ValueError):
            given = InputChanges(0.5).read(mangled_json(rng, rng.choice(self._inputs)))
        hash(given), given[0].shown()
        assert InputChanges(0.5).read(InputChanges(0.5).write(*given)) == given

    def messages(self, rng):
        with _refusing(ValueError):
            found = read_messages(mangled_json(rng, dict(self._rich)[Kind.MESSAGES]))
        hash(tuple(map(redacted_message, found)))
        assert read_messages(messages_payload(found)) == found

    def exchanges(self, rng):
        """Whatever is read can be listed, packed and given to a game."""
        head, outcome, *sent = exchange_payload(rng.choice(EXCHANGES)).split(b"\0")
        parts = [head, outcome]
        at = rng.randrange(2)
        parts[at] = mangled_json(rng, parts[at])
        with _refusing(ValueError):
            found = read_exchange(b"\0".join([*parts, *sent]))
        assert read_exchange(exchange_payload(found)) == found
        [*map(described, traffic([found]))], RecordedExchanges([found]).differences(found.frame)
        unredacted_exchange(read_exchange(exchange_payload(redacted_exchange(found))))
        with contextlib.suppress(OSError, EOFError, ValueError, TypeError, OverflowError):
            result_of(found.outcome)

    def state_changes(self, rng):
        old, changed = rng.choice(self._changes)
        with _refusing(ValueError):
            apply(old, mangled(rng, changed[:80]) + changed[80:])

    def round_trips(self, rng):
        """Any two lists of segments, however they were made, are each other's changes."""
        old = [*rng.choice(rng.choice((self._pairs, self._old_pairs)))[0].parts]
        new = [*rng.choice((old, old, rng.choice(self._pairs)[1].parts))]
        for side in rng.choices((old, new, new), k=rng.randrange(6)):
            at = rng.randrange(len(side))
            match rng.randrange(6):
                case 0 if side[1:]:
                    del side[at]
                case 1:
                    side.insert(at, rng.choice(old))
                case 2:
                    side[at] = mangled(rng, side[at])
                case _:
                    side[at] = _sized(side[at][:16] + mangled(rng, side[at][16:]))
        for find in (changes, plain_changes):
            assert apply(b"".join(old), find(old, new)) == b"".join(new), "false values"

    def zstd_stream(self, rng):
        first, second = rng.choice(self._pairs)
        stream, records = zstandard.ZstdCompressor(-1).compressobj(), [self._records[0][0]]
        wrong = rng.randrange(2)
        for number, state in enumerate((first, second)):
            changed = changes(first.parts, second.parts) if number else whole(first)
            body = stream.compress(changed) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
            head = STATE_HEAD.pack(state.hash, COMPRESSED | (not number), len(changed))
            rest = mangled(rng, head[8:] + body) if number == wrong else head[8:] + body
            records += [(Kind.INPUT, b"")] * number + [(Kind.STATE, head[:8] + rest)]
        with contextlib.closing(Recording(_written("in.simrec", file_of(records)))) as recording:
            assert Values(recording)[1].data == second.data, "false values"

    def snapshots(self, rng):
        self._read_snapshot(rng, mangled_format_2, self._pairs)

    def format_1_snapshots(self, rng):
        self._read_snapshot(rng, mangled_format_1, self._old_pairs)

    def _read_snapshot(self, rng, mangle, pairs):
        at = rng.randrange(len(pairs))
        # A mangled one is also held against one of the other format.
        first, second = (
            pairs[at][0],
            rng.choice((pairs, pairs, self._pairs, self._old_pairs))[at][1],
        )
        bad = Snapshot.of(mangle(rng, first.data))
        with _refusing(SnapshotError):
            if rng.random() < 0.3:  # the plan of a sound frame meets the mangled one
                reader = FieldReader([rng.choice(("*", "*.name", "*[0]"))])
                with checked(), contextlib.suppress(StateError):
                    reader.read(first.data), reader.read(bad.data)
            survey = SnapshotSurvey(bad.data)
            survey.count_fields(), survey.field_names(), survey.uncompared(weak=True)
            sides = rng.choice(((bad, first), (second, bad), (bad, second)))
            found = diff(*sides, before=bad, ignore=rng.choice(((), ("*.name",))))
        json.dumps([*map(json_view._difference, found.differences)], allow_nan=False)

    def sketches(self, rng):
        before, now, replayed, payload = rng.choice(self._sketches)
        payload = payload[:9] + mangled(rng, payload[9:60]) + payload[60:]
        sketch = Sketch.read(payload.ljust(STATE_HEAD.size, b"\0"))
        with _refusing(ValueError):
            matches = matching.match(sketch, replayed.data, before.data)
        if found := repair.repair(sketch, matches, replayed.data):
            assert found.data == now.data, "false values"
        else:
            with _refusing(SnapshotError):
                narrowing.narrow(matches, replayed.data, (), 50)

    def records(self, rng):
        path = _written("in.simrec", mangled(rng, rng.choice(self._files)))
        asked, expected, _ = _story(path)
        assert _starts(self._story[0], asked) and _starts(self._story[1], expected), "damage unseen"

    def packs(self, rng):
        at = rng.choice((0, len(self._pack) - 150))  # or only its directory
        path = _written("in.zip", self._pack[:at] + mangled(rng, self._pack[at:]))
        assert _story(path) == self._story, "damage unseen"

    def commands(self, rng):
        """What `sim info`, `diff`, `pack`, `show` and `test -init` do with a forged file."""
        path = _written("in.simrec", forged(rng, rng.choice((self._rich, *self._records))))
        match rng.randrange(5):
            case 4:
                with open_recording(path) as recording:
                    recording.rows("*")
            case 0:
                found = read_info(path, with_fields=rng.random() < 0.5, with_trace=True)
                info.to_text(found), json.dumps(info.to_json(found), allow_nan=False)
            case 1:
                if found := diff_recordings(*rng.sample([path, "full.simrec"], 2)):
                    json.dumps(json_view.divergence(found), allow_nan=False)
            case 2:
                pack(path, Path("out.zip"))
                _story(Path("out.zip"))
            case 3:
                Path("out.toml").unlink(missing_ok=True)
                write_template(path, GameSpec.of(Dice), Path("out.toml"))

    def playback(self, rng):
        is_slim, is_forged = rng.randrange(2), rng.random() < 0.9
        data = forged(rng, self._records[is_slim]) if is_forged else mangled(rng, self._files[0])
        result = verify(Dice, path := _written("in.simrec", data))
        text_view.result(result, ""), json.dumps(json_view.result(result), allow_nan=False)
        asked, expected, ending = _story(path)
        is_true = _starts(self._story[1], expected)
        if result.result == "match":
            lived = Dice.lived[: len(expected)]
            assert result.ignored or (is_true and _starts(self._lived, lived)), "false match"
        else:
            assert result.result == "diverged" and is_forged, "false desync"
            # A forgery may well be a sound recording of another run.
            is_another = not _starts(self._story[0], asked) or ending == "done"
            assert is_another or not is_true, "false desync"

    def maps(self, rng):
        _written("in.txt", reworded(rng, MAP))
        assert len({*map(len, load_map("map:in").tiles)}) == 1

    def bot_scripts(self, rng):
        assert read_script(_written("in.bot", reworded(rng, SCRIPT))).commands

    def gameplay_tests(self, rng):
        found = read_test(_written("in.toml", reworded(rng, TEST)))
        float(found.max_seconds or 0)
        if found.recording:
            with contextlib.suppress(UsageError):
                Recording(found.recording).close()


#: Each target's share of a million inputs. The slow ones have less.
SHARES = {
    "records": 50_000,
    "header": 80_000,
    "inputs": 150_000,
    "messages": 100_000,
    "exchanges": 50_000,
    "state_changes": 116_000,
    "round_trips": 80_000,
    "zstd_stream": 40_000,
    "snapshots": 80_000,
    "format_1_snapshots": 40_000,
    "sketches": 2_000,
    "packs": 40_000,
    "commands": 8_000,
    "playback": 4_000,
    "maps": 50_000,
    "bot_scripts": 60_000,
    "gameplay_tests": 50_000,
}


@dataclass
class Tally:
    results: int = 0
    refusals: int = 0
    #: How often each was met, and the seed of its first input.
    faults: collections.Counter = field(default_factory=collections.Counter)
    seeds: dict = field(default_factory=dict)


class Hang(BaseException):
    pass


def _hang(*_):
    raise Hang


@contextlib.contextmanager
def _watchdog():
    """Gives a function that winds it up. Windows has no such timer."""
    if not hasattr(signal, "SIGVTALRM"):
        yield lambda: None
        return
    before = signal.signal(signal.SIGVTALRM, _hang)
    try:
        yield lambda: signal.setitimer(signal.ITIMER_VIRTUAL, HANG)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def fuzz(target, seeds):
    """One input for each seed, so that any fault can be met again alone."""
    tally = Tally()
    with _watchdog() as wind_up, warnings.catch_warnings():
        warnings.simplefilter("error")
        for seed in seeds:
            wind_up()
            try:
                target(random.Random(seed))
                tally.results += 1
            except UsageError:
                tally.refusals += 1
            except (Exception, Hang) as error:
                place = traceback.extract_tb(error.__traceback__)[-1 - isinstance(error, Hang)]
                fault = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
                tally.faults[fault] += 1
                tally.seeds.setdefault(fault, (seed, f"{error!s:.100}"))
    return tally
