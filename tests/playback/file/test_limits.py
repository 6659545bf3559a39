"""A file past a limit is refused at once, by a process with little memory and time."""

import contextlib
import json
import os
import struct
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import zstandard
from fuzzing import Dice, file_of, full_state, records_of, with_layouts, zipped
from xxhash import xxh3_64_intdigest

from simreplay.engine import UsageError, text_files
from simreplay.engine.input.plain_data import MAX_INPUT_DEPTH
from simreplay.playback import record, verify
from simreplay.playback.file import format, recording
from simreplay.playback.file.format import (
    CHECK_BITS,
    COMPRESSED,
    FULL,
    HEAD,
    SLIM,
    STATE_HEAD,
    Kind,
)
from simreplay.playback.tools.info import read_info
from simreplay.playtest.gameplay.test_file import parse_test
from simreplay.statediff import Snapshot, StateError, diff, errors, register, snapshot
from simreplay.statediff.capture import Capture, capture_for, readings
from simreplay.statediff.compare import decode
from simreplay.statediff.format1 import decode as decode_1
from simreplay.statediff.format1.layout import (
    MAX_SPARE_LINKS,
    MAX_TABLES,
    Cell,
    Sharing,
    encode,
    pack_numbers,
)
from simreplay.statediff.graph import Form
from simreplay.statediff.layout import DEFINITION, LINK, SEGMENT

CAPPED = """
import json, resource, sys
from pathlib import Path
from types import SimpleNamespace
import numpy, psutil
from simreplay.engine import UsageError
from simreplay.playback.tools.info import read_info

room = psutil.Process().memory_info().vms + (96 << 20)
resource.setrlimit(resource.RLIMIT_AS, (room, room))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
for name in sys.argv[1:]:
    try:
        read_info(Path(name), with_fields=True)
        print(json.dumps("opened"))
    except (UsageError, MemoryError) as error:
        print(json.dumps(repr(error)))
"""
TABLE = encode(("list", "", False, b"\0")) + bytes([Sharing.VALUES])


def claiming(header, kind, length):
    """The head of a record, with no payload."""
    data = file_of([header])
    head = HEAD.pack(kind, length, 0, 0)[:-4]
    return data + head + struct.pack("<I", xxh3_64_intdigest(head, len(data)) & CHECK_BITS)


def holding(header, *parts):
    state = encode(pack_numbers([1])) + TABLE + b"".join(parts)
    return file_of([header, (Kind.STATE, full_state(state))])


def items(count, cell):
    head = encode((int(Form.ITEMS), "", pack_numbers([count])))
    return head + encode((bytes([cell]), 1, b"")) + encode(())


def after(header, state, *records):
    return file_of([header, (Kind.STATE, full_state(state)), *records])


def inflating(header, size):
    stream = zstandard.ZstdCompressor(-1).compressobj()
    start, block = (
        stream.compress(bytes(1 << 20)) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
        for _ in range(2)
    )
    state = STATE_HEAD.pack(0, FULL | COMPRESSED, size) + start + block * 3000
    return file_of([header, (Kind.STATE, state)])


def copying(header):
    steps = struct.pack("<I", 2000) + struct.pack("<III", 0, 1, 1 << 20) * 2000
    state = STATE_HEAD.pack(0, 0, len(steps)) + steps
    return after(header, bytes(2 << 20), (Kind.INPUT, b""), (Kind.STATE, state))


def unzipping(header):
    data = bytearray(zipped({"a.simrec": file_of([header])}))
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, format.MAX_UNPACKED + 1)
    return data


def sketching(header):
    slim = json.dumps(json.loads(header[1]) | {"slim": True}).encode()
    return file_of([(Kind.HEADER, slim), (Kind.STATE, STATE_HEAD.pack(0, SLIM, 2**32 - 1))])


def nested_input(header, depth):
    return after(header, b"", (Kind.INPUT, b'{"data":' + b"[" * depth + b"]" * depth + b"}"))


def many_labels(header):
    sheet = encode((int(Form.FIELDS), 0, ((),) * 10_000, b""))
    return holding(header, items(10_000, Cell.LINK), TABLE, sheet)


def long_name(header, format):
    world = {"a": SimpleNamespace(**{"x" * 300_000: []})}
    return after(header, capture_for(format)(world).data.replace(b"xx", b"[["))


def segment(tag, body, rows=0):
    return SEGMENT.pack(tag, 0, 0, 1, SEGMENT.size + len(body), rows) + body


def one_row(header, count, body=b"", rows=1, **told):
    """A snapshot of format 2."""
    told = {"kind": "list", "module": "", "value": False, "turns": [0], "form": Form.ITEMS} | told
    text = json.dumps(told).encode()
    sheet = segment(b"S", struct.pack("<II", 1, count) + body, rows)
    return after(header, segment(b"L", DEFINITION.pack(1, 1, len(text)) + text) + sheet)


#: How to make each file from a header, and the words of its refusal.
PAST = {
    "state record": (lambda h: claiming(h, Kind.STATE, format.MAX_RECORD + 1), "too large"),
    "text record": (lambda h: claiming(h, Kind.NOTE, format.MAX_TEXT_RECORD + 1), "too large"),
    "stated changes": (lambda h: inflating(h, format.MAX_CHANGES + 1), "too large"),
    "understated changes": (lambda h: inflating(h, 100), "not of the size"),
    "copied snapshot": (copying, "too large"),
    "sketched snapshot": (sketching, "too large"),
    "pack": (unzipping, "the limit is 512 MiB"),
    "fields": (lambda h: holding(h, items(errors.MAX_FIELDS + 1, Cell.IGNORED)), "000 fields"),
    "values": (lambda h: holding(h, b"(\xff\xff\xff\x7f"), "000 fields"),
    "objects": (lambda h: holding(h, items(2 * MAX_SPARE_LINKS, Cell.LINK)), "objects"),
    "later form": (lambda h: holding(h, encode((int(Form.TEXT), "", b""))), "format 1 does not"),
    "labels": (many_labels, "number of rows"),
    "nested value": (lambda h: holding(h, b"(\1\0\0\0" * 100_000), "unknown type"),
    "nested input": (lambda h: nested_input(h, MAX_INPUT_DEPTH + 3), "too deeply"),
    "nested JSON": (lambda h: nested_input(h, 1_000_000), "too deeply"),
    "tables": (
        lambda h: after(
            h,
            encode(pack_numbers(range(1, MAX_TABLES + 2)))
            + TABLE
            + encode((int(Form.ITEMS), "", pack_numbers([1])))
            + encode((bytes([Cell.LINK]), MAX_TABLES + 1, b""))
            + encode(()),
        ),
        "000 tables",
    ),
    "long name": (lambda h: long_name(h, 1), "opened"),
    "2: long name": (lambda h: long_name(h, 2), "opened"),
    "2: fields": (lambda h: one_row(h, errors.MAX_FIELDS + 1), "000 fields"),
    "2: pages": (lambda h: one_row(h, errors.MAX_FIELDS - 1), "malformed"),
    "2: bytes": (lambda h: one_row(h, 2**32 - 1, form=Form.BYTES), "malformed"),
    "2: rows": (lambda h: one_row(h, 0, rows=2**32 - 1), "number of rows"),
    "2: links": (lambda h: one_row(h, 256, LINK.pack(b"@", 1, 0) * 256), "malformed"),
    "2: nested value": (lambda h: one_row(h, 1, b"(\1" * 100_000), "unknown type"),
    "2: long number": (lambda h: one_row(h, 1, b"l\xff\xff\xff\xff"), "past the end"),
    "2: shape": (
        lambda h: one_row(h, 1, b"\0", form=Form.ARRAY, dtype="<u1", shape=[2**62] * 100_000),
        "opened",
    ),
    "2: parts": (
        lambda h: one_row(h, 256, LINK.pack(b"@", 1, 0) * 256, turns=[0] + [2] * 200_000),
        "parts",
    ),
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("needs a cap on a process's memory")
    folder = tmp_path_factory.mktemp("limits")
    record(Dice, folder / "run.simrec", frames=1)
    header = records_of((folder / "run.simrec").read_bytes())[0]
    for name, (make, _) in PAST.items():
        (folder / name).write_bytes(make(header))
    command, one_thread = [sys.executable, "-c", CAPPED, *PAST], {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=folder, env=os.environ | one_thread, capture_output=True)
    assert done.returncode == 0, done
    return dict(zip(PAST, map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.mark.parametrize("case", PAST)
def test_a_small_file_that_asks_for_too_much_is_answered_in_little_memory_and_time(answers, case):
    assert PAST[case][1] in answers[case]


def test_recording_stops_at_the_limit_of_frames_and_leaves_a_file_that_plays(sim, monkeypatch):
    monkeypatch.setattr("simreplay.playback.file.writer.MAX_FRAMES", 5)
    with pytest.raises(UsageError, match="at most 5 frames"):
        record(Dice, "run", frames=6)
    result = verify(Dice, "run")
    assert (result.result, result.frames) == ("match", 5)


def test_messages_too_large_to_read_back_are_not_written(sim):
    game = sim.game("self.emit('x' * (16 << 20))")
    with pytest.raises(UsageError, match="messages are too large"):
        record(game, "run", frames=5)
    assert verify(game, "run").result == "match"


def test_reading_stops_at_the_limit_of_frames_and_those_before_it_can_be_played(sim, monkeypatch):
    record(Dice, "run", frames=6)
    monkeypatch.setattr(recording, "MAX_FRAMES", 6)
    assert verify(Dice, "run").result == "match"
    monkeypatch.setattr(recording, "MAX_FRAMES", 5)
    with pytest.raises(UsageError, match=r"more than 5 frames.\n.*-frames=5"):
        verify(Dice, "run")
    assert verify(Dice, "run", frames=5).result == "match"


def test_sheets_with_no_cells_count_against_the_fields(sim, monkeypatch):
    record(Dice, "run", frames=1)
    table = encode(("object", "", False, bytes(50))) + bytes([Sharing.VALUES])
    sheets = encode((int(Form.OPAQUE), "")) * 50
    header = records_of(sim.recording.read_bytes())[0]
    sim.recording.write_bytes(holding(header, items(50, Cell.LINK), table, sheets))
    monkeypatch.setattr(decode_1, "MAX_FIELDS", 1000)
    with pytest.raises(UsageError, match="1,000 fields"):
        read_info(sim.recording)


@pytest.mark.parametrize(("limit", "words"), [("MAX_FIELDS", "fields"), ("MAX_OBJECTS", "objects")])
def test_a_snapshot_past_a_limit_is_not_decoded(monkeypatch, limit, words):
    data = snapshot([[] for _ in range(1000)]).data
    monkeypatch.setattr(decode, limit, 1000)
    with pytest.raises(errors.SnapshotError, match=f"more than 1,000 {words}"):
        decode.decode(data)


class Endless:
    pass


register(Endless, lambda _: {"next": Endless()})

#: The limit, a world of a given size, and the words of its refusal.
LARGE = {
    "long list": ("MAX_FIELDS", lambda n: [0] * n, "more than 3,000 fields"),
    "many lists": ("MAX_FIELDS", lambda n: [[0] * 99 for _ in range(n // 100)], "3,000 fields"),
    "objects": ("MAX_OBJECTS", lambda n: [[] for _ in range(n)], "more than 3,000 objects"),
    "set": ("MAX_OBJECTS", lambda n: {Dice.__new__(Dice) for _ in range(n)}, "3,000 objects"),
    "no end": ("MAX_OBJECTS", lambda n: Endless() if n > 3000 else None, "or has no end"),
    "array": ("MAX_SNAPSHOT", lambda n: np.zeros(n, "u1"), "more than 3,000 bytes"),
    "texts": ("MAX_SNAPSHOT", lambda n: ["x" * 97] * (n // 100), "more than 3,000 bytes"),
}


@pytest.mark.parametrize("walker", ["compiled", "public", "plain"])
@pytest.mark.parametrize("case", LARGE)
def test_a_world_that_grows_past_a_limit_is_refused_and_a_smaller_one_is_then_taken(
    monkeypatch, case, walker
):
    limit, make, words = LARGE[case]
    monkeypatch.setattr(readings, limit, 3000)
    capture, state = Capture(walker=walker), [make(2500)]
    before = [capture(state).hash for _ in range(8)]
    state[0] = make(3100)
    with pytest.raises(StateError, match=f"{words}.*\nIgnore that field"):
        capture(state)
    assert capture([make(2500)]).hash == before[-1]


@pytest.mark.parametrize("dtype", ["<U0", "<M8", "|a8", "<f3", "<i99999999999", "<c4"])
def test_an_array_of_an_unknown_type_is_compared_as_bytes_or_refused(dtype):
    def retyped(told):
        return [each | {"dtype": dtype} if "dtype" in each else each for each in told]

    sides = [with_layouts(snapshot(np.array([n])).data, retyped) for n in (-5, -6)]
    with contextlib.suppress(errors.SnapshotError):
        found = diff(*map(Snapshot.of, sides))
        assert [type(each.recorded) for each in found.differences] == [bytes]


@pytest.mark.parametrize("dtype", ["<U1", "<M8[0s]", "<M8", "|a8"])
def test_an_array_of_format_1_that_numpy_cannot_show_is_compared_as_bytes(dtype):
    sides = [capture_for(1)(np.array([n], "<i4" if "U" in dtype else "<i8")).data for n in (-5, -6)]
    old = encode("<i4" if "U" in dtype else "<i8")
    found = diff(*(Snapshot.of(data.replace(old, encode(dtype))) for data in sides))
    assert [type(each.recorded) for each in found.differences] == [bytes]


@pytest.mark.parametrize(
    "line",
    [f'game = "{"x" * 5000}.py"', 'game = "~no such user/a.py"', "max_seconds = " + "9" * 400],
)
def test_a_test_file_with_an_impossible_path_or_number_is_refused(tmp_path, line):
    with pytest.raises(UsageError):
        parse_test(f'recording = "run"\n{line}', tmp_path / "case.toml")


def test_the_manual_states_the_limits_that_hold():
    page = (Path(__file__).parents[3] / "docs" / "limits.md").read_text(encoding="utf-8")
    rows = [line for line in page.splitlines() if line.startswith("|")]
    for name, value in (vars(format) | vars(errors) | vars(text_files)).items():
        if name.startswith("MAX_"):
            forms = f"| {value:,} |", f"| {value >> 20:,} MiB |"
            assert any(f"`{name}`" in row and form in row for row in rows for form in forms), name
