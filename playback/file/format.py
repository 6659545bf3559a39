"""A recording file's magic, kinds of record and limits (docs/format.md)."""

import enum
import struct

from xxhash import xxh3_64_intdigest

from ...statediff.errors import MAX_SNAPSHOT

MAGIC = b"\x89SIMREC\n"
ZIP_MAGIC = b"PK"
PREAMBLE = struct.Struct("<8sH")

# docs/limits.md lists these.
MAX_RECORD = 1 << 30
MAX_CHANGES = MAX_SNAPSHOT + (64 << 20)  # a whole snapshot, and room for the steps
MAX_TEXT_RECORD = 16 << 20
MAX_UNPACKED = 512 << 20
#: All of a recording's `OUTSIDE` records together, each counted as at least `LEAST_OUTSIDE` bytes.
MAX_OUTSIDE, LEAST_OUTSIDE = 1 << 30, 256
MAX_FRAMES = 50_000_000

#: Kind, length of the payload and check of the payload; then the check of those three.
_HEAD = struct.Struct("<BII")
_CHECK = struct.Struct("<I")
HEAD = struct.Struct("<BIII")
#: A check is these bits of a hash that is salted with the record's offset, so that a whole record
#: lost or moved is damage too.
CHECK_BITS = 0xFFFFFFFF


class Kind(enum.IntEnum):
    HEADER = 1, "first, once: what a replay needs and a reader asks"
    INPUT = 2, "before each update: what changed in the controls and dt"
    MESSAGES = 3, "before a frame's state, if the game sent any"
    STATE = 4, "after each update, and after set-up: the hash and the values"
    NOTE = 5, "between frames: a warning, what was not compared, files read late, further libraries"
    CRASH = 6, "at most once, after the last frame: how the game died"
    END = 7, "last, if the run was able to finish the file"
    SAVE = 8, "when a script first meets a save file: what it held"
    LAG = 9, "under rules 1, within a frame: real time has passed, and the game has seen it"
    LATE = 10, "within a frame of a person's script: input that came after the frame began"
    OUTSIDE = 11, "when a call that reached outside returns: its shim, thread, place and outcome"

    meaning: str

    def __new__(cls, number: int, meaning: str) -> "Kind":
        kind = int.__new__(cls, number)
        kind._value_, kind.meaning = number, meaning
        return kind


#: The two kinds of every frame, as plain numbers: an enum's member is slow to look up.
INPUT, STATE = int(Kind.INPUT), int(Kind.STATE)

#: A state's hash, its flags, and the size of its changes before compression.
STATE_HEAD = struct.Struct("<QBI")
FULL = 1  # it needs no earlier frame, and starts a new zstandard stream
COMPRESSED = 2
SLIM = 4  # a sketch follows, and the size is the snapshot's
#: With a record's head and a state's, a slim frame's state is at most 270 bytes.
SKETCH_ROOM = 244
MOST_SYNDROMES, WORD = 60, 4  # each is a word of so many bytes


def pack_record(kind: int, payload: bytes, offset: int) -> bytes:
    """The head has a check of its own: a damaged length must not pass for a cut file."""
    head = _HEAD.pack(kind, len(payload), xxh3_64_intdigest(payload, offset) & CHECK_BITS)
    return head + _CHECK.pack(xxh3_64_intdigest(head, offset) & CHECK_BITS) + payload
