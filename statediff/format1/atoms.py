"""Reads what `layout.encode` wrote. `marshal.loads` is not safe on a stranger's bytes."""

import struct
from typing import Any

from ..errors import MAX_FIELDS, SnapshotError

TUPLE_HEAD = 5  # bytes

_INT, _FLOAT, _COMPLEX = struct.Struct("<i"), struct.Struct("<d"), struct.Struct("<dd")
_CONSTANTS = {ord("N"): None, ord("T"): True, ord("F"): False}
_DEEPEST = 4  # a layout's labels are the most deeply nested value that is written
_DIGIT_BITS = 15


class Cursor:
    """A place in a snapshot's bytes. Reading past their end raises IndexError or struct.error."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self.data) - self.at:
            raise SnapshotError("it ends too soon")
        self.at += size
        return self.data[self.at - size : self.at]

    def value(self, depth: int = _DEEPEST) -> Any:
        return self._values(1, depth)[0]

    def _values(self, count: int, depth: int) -> list[Any]:
        data, at, found = self.data, self.at, list[Any]()
        for _ in range(count):
            code = data[at]
            if code == 0x67:  # "g"
                found += _FLOAT.unpack_from(data, at + 1)
                at += 9
            elif code == 0x69:  # "i"
                found += _INT.unpack_from(data, at + 1)
                at += 5
            elif code in _CONSTANTS:
                found.append(_CONSTANTS[code])
                at += 1
            else:
                self.at = at + 1
                found.append(self._sized(chr(code), depth))
                at = self.at
        self.at = at
        return found

    def _sized(self, code: str, depth: int) -> Any:
        if code == "y":
            return complex(*_COMPLEX.unpack(self.take(16)))
        (size,) = _INT.unpack(self.take(4))
        if code == "u":
            return self.take(size).decode(errors="surrogatepass")
        if code == "s":
            return self.take(size)
        if code == "l":
            digits = struct.unpack(f"<{abs(size)}H", self.take(2 * abs(size)))
            bits = "".join(f"{digit:0{_DIGIT_BITS}b}" for digit in reversed(digits))
            return int(bits, 2) * (-1 if size < 0 else 1)
        if code in "([" and depth:
            if size > MAX_FIELDS:
                raise SnapshotError(f"it has more than {MAX_FIELDS:,} fields")
            return tuple(self._values(size, depth - 1))
        raise SnapshotError(f"it has a value of unknown type {code!r}")
