"""Short hashes that tell whether a game's file has changed since it was recorded."""

import dis
from types import CodeType

import xxhash

_FIRST_LINE = "__firstlineno__"


def fingerprint(source: bytes) -> str:
    """Hashes a file's bytes. Windows and Unix line endings give the same hash."""
    return xxhash.xxh3_64_hexdigest(source.replace(b"\r\n", b"\n"))


def logic_fingerprint(code: CodeType) -> str:
    """Hashes the bytecode, so that changes to comments or formatting do not count."""
    return fingerprint(ascii(_describe(code)).encode())


def _describe(part: object) -> object:
    if type(part) is not CodeType:
        return sorted(map(ascii, part)) if type(part) is frozenset else part
    names = part.co_names, part.co_varnames, part.co_argcount, part.co_kwonlyargcount
    if _FIRST_LINE in part.co_names:
        return _without_first_line(part), names
    return part.co_code, part.co_exceptiontable, names, [*map(_describe, part.co_consts)]


def _without_first_line(body: CodeType) -> list[object]:
    """Describes a class body without its line number, which Python 3.13 and later store in it."""
    steps: list[object] = []
    for step in dis.get_instructions(body):
        if (step.opname, step.argval) == ("STORE_NAME", _FIRST_LINE):
            steps.pop()
        elif step.opname != "EXTENDED_ARG":
            is_constant = step.opcode in dis.hasconst
            steps.append((step.opname, _describe(step.argval) if is_constant else step.arg))
    return steps
