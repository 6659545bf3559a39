"""An environment's snapshot holds a hash of its outputs, which can be read without decoding it.

A used or drawn environment differs harmlessly on every frame, and to decode each would be slow.
"""

import re

from ...statediff import Snapshot

#: The field that holds it, which no comparison should list.
OUTPUT_HASH = "<outputs>"
_find = re.compile(rb"<outputs [0-9a-f]{16}>").search


def hash_field(outputs: Snapshot) -> dict[str, object]:
    return {f".{OUTPUT_HASH}": f"<outputs {outputs.hash:016x}>"}


def output_hash(snapshot: Snapshot) -> bytes | None:
    return found[0] if (found := _find(snapshot.data)) else None
