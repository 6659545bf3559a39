"""The recording file: cut, damaged, forged, and read at any frame."""

import contextlib
import json
import random
import re
from pathlib import Path

import pytest
from fuzzing import file_of, records_of

from simreplay.engine import UsageError
from simreplay.playback import record, verify
from simreplay.playback.file.format import HEAD, PREAMBLE, STATE_HEAD, Kind, pack_record
from simreplay.playback.file.recording import Recording
from simreplay.playback.file.values import Values
from simreplay.statediff import Snapshot


class Dice:
    shift = 0

    def __init__(self, setup):
        self.rng, self.emit, self.rolls = setup.rng, setup.emit, [self.shift]

    def update(self, inputs, dt):
        self.rolls.append(self.rng.random() + inputs.held("left"))
        if len(self.rolls) % 3 == 0:
            self.emit("ROLLED", entity="die")


class Sprawl:
    """A large map that seldom changes, and objects that come and go."""

    def __init__(self, setup):
        self.rng, self.tiles, self.things = setup.rng, [0.0] * 20_000, []

    def update(self, inputs, dt):
        self.tiles[self.rng.randrange(20_000)] = self.rng.random()
        self.things = self.things[-4:] + self.rng.choice([[], [], [{"a": [1]}], [(1, {2})], ["x"]])


@pytest.fixture
def data(sim):
    record(Dice, "run", frames=6, seed=1)
    return sim.recording.read_bytes()


def split(data):
    """Each record's kind, payload and end, worked out without the reader."""
    found, at = [], PREAMBLE.size
    while at < len(data):
        kind, length, _, _ = HEAD.unpack_from(data, at)
        at += HEAD.size + length
        found.append((kind, data[at - length : at], at))
    return found


def forged(data, edit):
    """The file with its records edited, and their checksums made right again."""
    out = data[: PREAMBLE.size]
    for kind, payload in edit([found[:2] for found in split(data)]):
        out += pack_record(kind, payload, len(out))
    return out


@pytest.mark.slow
def test_a_file_cut_at_any_byte_opens_to_its_last_whole_frame(sim, data):
    records = [*split(data)]
    for size in range(len(data) + 1):
        Path("cut.simrec").write_bytes(data[:size])
        kinds = [kind for kind, _, end in records if end <= size]
        if kinds.count(Kind.STATE) < 2:
            with pytest.raises(UsageError, match=r"empty|cut off"):
                verify(Dice, "cut.simrec")
            continue
        with contextlib.closing(Recording(Path("cut.simrec"))) as recording:
            assert recording.frames == kinds.count(Kind.STATE) - 1
            assert recording.inputs == kinds.count(Kind.INPUT)
        if all(abs(size - end) > 1 for _, _, end in records):
            continue
        result = verify(Dice, "cut.simrec")
        assert (result.result, result.truncated) == ("match", size < len(data))
        assert result.compared == result.recorded_frames == kinds.count(Kind.STATE) - 1
        assert result.frames == kinds.count(Kind.INPUT)


@pytest.mark.slow
def test_a_bit_flipped_in_any_byte_is_damage_and_neither_a_match_nor_a_desync(sim, data):
    for at in range(len(data)):
        flipped = bytearray(data)
        flipped[at] ^= 1 << at % 8
        Path("bad.simrec").write_bytes(flipped)
        with pytest.raises(UsageError, match=r"damaged|newer"):
            verify(Dice, "bad.simrec")


def test_a_whole_frame_that_is_lost_and_bytes_after_the_end_are_damage(sim, data):
    ends = [end for kind, _, end in split(data) if kind == Kind.STATE]
    for bad in (data[: ends[3]] + data[ends[4] :], data + b"\0", data + data):
        sim.recording.write_bytes(bad)
        with pytest.raises(UsageError, match="damaged"):
            verify(Dice, "run")


def test_damage_is_not_hidden_by_an_earlier_desync_and_the_frames_before_it_can_be_played(
    sim, data, monkeypatch
):
    at = [end for kind, _, end in split(data) if kind == Kind.STATE][5] - 1
    sim.recording.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
    result = verify(Dice, "run", frames=4)
    assert (result.result, result.frames) == ("match", 4) and "damaged" in result.warnings[0]
    monkeypatch.setattr(Dice, "shift", 1)
    with pytest.raises(UsageError, match="-frames=4"):
        verify(Dice, "run")


def replacing(kind, new):
    return lambda records: [(k, new(payload) if k == kind else payload) for k, payload in records]


def header(**keys):
    return replacing(Kind.HEADER, lambda payload: json.dumps(json.loads(payload) | keys).encode())


FORGERIES = {
    "no header": lambda records: records[1:],
    "two inputs": lambda records: [x for x in records for _ in range(1 + (x[0] == Kind.INPUT))],
    "unknown kind": lambda records: [*records[:2], (99, b""), *records[2:]],
    "header of a list": replacing(Kind.HEADER, lambda _: b"[]"),
    "deep header": replacing(Kind.HEADER, lambda _: b"[" * 100_000),
    "seed of text": header(seed="7"),
    "negative timestep": header(timestep=-1.0),
    "huge hash seed": header(hash_seed=2**40),
    "no dt": header(timestep=None),
    "unknown key": replacing(Kind.INPUT, lambda _: b'{"held": ["\\u001b[2J"]}'),
    "unknown event": replacing(Kind.INPUT, lambda _: b'{"events": [["quit", {}]]}'),
    "nan axis": replacing(Kind.INPUT, lambda _: b'{"axes": {"joy0.axis0": NaN}}'),
    "input of a number": replacing(Kind.INPUT, lambda _: b"5"),
    "message of a number": replacing(Kind.MESSAGES, lambda _: b"[[5]]"),
    "short state": replacing(Kind.STATE, lambda _: b"x"),
    "wrong hash": replacing(Kind.STATE, lambda payload: bytes(8) + payload[8:]),
    "wrong values": replacing(Kind.STATE, lambda payload: STATE_HEAD.pack(0, 3, 9) + b"junk"),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_file_with_right_checksums_and_wrong_contents_is_damage(sim, data, forgery):
    sim.recording.write_bytes(forged(data, FORGERIES[forgery]))
    with pytest.raises(UsageError, match="damaged"):
        verify(Dice, "run")


def test_a_recording_chooses_no_code_and_puts_no_control_codes_on_the_terminal(sim, data):
    sim.write("evil.py", "open('ran', 'w')")
    sim.recording.write_bytes(forged(data, header(game="evil.py:X\x1b[2J", game_stem="evil")))
    shown = sim.refusal("-playback=run") + sim.run("info", "run")[0]
    assert "if you trust that code" in shown and "\x1b" not in shown and "\\x1b" in shown
    assert not Path("ran").exists()


def test_any_frame_can_be_read_in_any_order_and_only_changes_are_stored(sim):
    record(Sprawl, "run", frames=700, seed=1)
    with contextlib.closing(Recording(sim.recording)) as recording:
        values, hashes = Values(recording), [frame.hash for frame in recording]
        for number in [*random.Random(1).sample(range(701), 40), *range(701)]:
            assert Snapshot.of(values[number].data).hash == hashes[number]
        assert [frame for frame, _ in recording.full_frames] == [0, 256, 512]
        assert sim.recording.stat().st_size < 700 * len(values[0].data) / 300


class Counters:
    """Parts that keep their lengths, of which a different few change on each frame."""

    def __init__(self, setup):
        self.rng, self.a, self.b, self.c, self.d = setup.rng, [0], [0], [0], ["x"]

    def update(self, inputs, dt):
        for items, chance in (self.a, 0.02), (self.b, 0.9), (self.c, 0.5):
            items[0] += self.rng.random() < chance
        self.d[0] += "x" * (self.rng.random() < 0.02)


def test_values_are_stored_rightly_whichever_parts_change(sim):
    record(Counters, "run", frames=600, seed=1)
    with contextlib.closing(Recording(sim.recording)) as recording:
        values = Values(recording)
        stored = [Snapshot.of(values[number].data).hash for number in range(601)]
        assert stored == [frame.hash for frame in recording]


@pytest.mark.parametrize("is_slim", [False, True])
@pytest.mark.parametrize("limit", ["_CACHED_FRAMES", "_CACHED_TEXT"])
def test_frames_past_those_kept_from_the_check_are_read_the_same(sim, monkeypatch, limit, is_slim):
    record(Dice, "run", frames=200, seed=1, slim=is_slim)
    last_input = [end for kind, _, end in split(sim.recording.read_bytes()) if kind == Kind.INPUT][
        -1
    ]
    sim.recording.write_bytes(sim.recording.read_bytes()[:last_input])
    with contextlib.closing(Recording(sim.recording)) as recording:
        whole = [*recording]
    monkeypatch.setattr(f"simreplay.playback.file.recording.{limit}", 100)
    with contextlib.closing(Recording(sim.recording)) as recording:
        assert len(recording._cached) < 150
        assert [*recording] == [*recording] == whole
    assert (len(whole), whole[-1].hash) == (201, None)


def test_the_format_page_lists_every_kind_of_record():
    page = (Path(__file__).parents[3] / "docs" / "format.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| (\d+) \| `([A-Z]+)` \| (.*?) \|", page, re.MULTILINE)
    assert listed[: len(Kind)] == [(str(kind.value), kind.name, kind.meaning) for kind in Kind]


def test_rules_of_a_later_release_are_refused_for_playback_but_the_file_opens(sim, data):
    (kind, header), *rest = records_of(data)
    later = json.dumps(json.loads(header) | {"rules": 99}).encode()
    Path("later.simrec").write_bytes(file_of([(kind, later), *rest]))
    with pytest.raises(UsageError, match="rules 99"):
        verify(Dice, "later.simrec")
    assert sim.json("info", "later.simrec")["rules"] == 99
