"""A snapshot as objects that can be named and compared."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from .ignore import Scope


class Form(IntEnum):
    """What a row holds."""

    FIELDS = 0  # named values
    ITEMS = 1  # a sequence
    ENTRIES = 2  # a mapping
    MEMBERS = 3  # a set, in an order that its contents decide
    ARRAY = 4  # numbers of one type, with a shape
    PACKED = 5  # named numbers
    POINTS = 6  # format 1 only: a sequence of (x, y)
    OPAQUE = 7  # nothing: it is not compared
    BYTES = 8
    TEXT = 9  # UTF-8


#: These rows are bytes. The others are cells, or nothing.
BYTES_FORMS = (Form.PACKED, Form.ARRAY, Form.BYTES, Form.TEXT)


class Turn(IntEnum):
    """When a part is read. An object that several lead to is named by the earliest."""

    NOW = 0
    ATTACHED = 1  # a body's shapes
    SETS = 2
    SPACE = 3  # what only a physics space holds
    WEAK = 4


class Role(IntEnum):
    """What a field is for. Of two that differ, the earlier is the likelier origin."""

    PLAIN = 0
    LABEL = 1  # text that stands for something, such as an enum member or a function
    RANDOM = 2  # the state of a random generator
    VELOCITY = 3
    POSITION = 4


class Text(str):
    """Words that stand for a value that has no plain form, such as `<Enemy>` or `Phase.DAY`."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str.__str__(self)


ABSENT = Text("<absent>")
IGNORED = Text("<ignored>")


@dataclass(slots=True)
class Collection:
    """The items of a sequence, the members of a set, or the entries of a mapping."""

    form: Form
    prefix: str
    turn: Turn
    values: list[Any]
    keys: list[Any] = field(default_factory=list)


@dataclass(slots=True)
class Numbers:
    """The contents of an array."""

    dtype: str
    shape: tuple[int, ...]
    data: bytes


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """One object. The values in its fields and collections are atoms or other nodes."""

    kind: str
    is_value: bool
    fields: dict[str, Any] = field(default_factory=dict)
    #: The fields that are not plain, or that are named only on a later turn.
    roles: dict[str, Role] = field(default_factory=dict)
    turns: dict[str, Turn] = field(default_factory=dict)
    collections: list[Collection] = field(default_factory=list)
    numbers: Numbers | None = None
    #: The module of its class, where that is the game's and not its main one.
    module: str = ""
    #: What of it is not compared: "" for all of it, None for nothing.
    opaque: str | None = None
    #: If it has only one row, with no link: its layout and bytes. Equal ones mean equal objects.
    row: tuple[int, bytes] | None = None
    #: Set on the top alone.
    is_format_1: bool = False

    # Set by naming. A node that only ignored fields lead to keeps no scope.
    scope: Scope | None = None
    parent: Node | None = None
    label: str = ""
    #: The first collection that holds it, and its label there.
    home: tuple[Node, str] | None = None
