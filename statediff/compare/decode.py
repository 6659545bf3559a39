"""From a snapshot's bytes to a graph. It reads the rows in the order of the walk."""

import contextlib
import json
import math
import re
import struct
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..errors import MAX_FIELDS, MAX_OBJECTS, SnapshotError
from ..graph import BYTES_FORMS, IGNORED, Collection, Form, Node, Numbers, Role, Text, Turn
from ..layout import (
    CELL_DEPTH,
    DEEPEST,
    DEFINITION,
    HEAD,
    LAYOUTS,
    MOST_PARTS,
    NUMBER_CODES,
    PAGE,
    PAGE_BYTES,
    PAGE_CELLS,
    ROW_BYTES,
    ROW_CELLS,
    SEGMENT,
    SHEET,
)
from ..snapshots import is_format_1, split

_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, struct.error)
_DTYPE = re.compile(r"[<>](b1|[iu][1248]|f[248]|c8|c16|([SU])([1-9][0-9]{0,8}))")
_MOST_AXES = 32  # of an array, in any numpy
_FLOAT, _INT, _LINK = (struct.Struct(f"<{codes}").unpack_from for codes in ("d", "i", "II"))
_CONSTANTS = {ord("N"): None, ord("T"): True, ord("F"): False, ord("X"): IGNORED}
_TYPE_NAMES = {"b": "bool", "i": "int", "u": "uint", "f": "float", "c": "complex"}


class Layout(NamedTuple):
    kind: str
    module: str
    is_value: bool
    turns: tuple[Turn, ...]
    form: Form
    labels: tuple[str, ...]
    roles: dict[str, Role]
    #: A collection's prefix, an array's dtype, what is not compared, or the codes of numbers.
    text: str
    shape: tuple[int | None, ...]


class RowPlace(NamedTuple):
    """Where a row is: the offset of its head, and the start and end of each cell."""

    node: Node
    part: int
    layout: Layout
    collection: Collection | None
    head: int
    cells: list[tuple[int, int]]


def decode(data: bytes, places: list[RowPlace] | None = None) -> Node:
    """The top of the world: its fields are the state, under an empty label, and the extras."""
    if is_format_1(data):
        from ..format1.decode import decode as decode_format_1

        return decode_format_1(data)
    with checked():
        return _Decoder(data, places).read()


@contextlib.contextmanager
def checked() -> Iterator[None]:
    """Whatever malformed bytes raise within this becomes a SnapshotError."""
    try:
        yield
    except (*_MALFORMED, RecursionError, StopIteration) as error:
        raise SnapshotError(f"it is malformed ({type(error).__name__})") from error


def decode_cell(data: bytes) -> Any:
    """One cell that is no link."""
    cells: list[Any] = []
    _CellReader(data).cells(0, 1, cells, None)
    return cells[0]


def layouts_in(segment: bytes) -> dict[tuple[int, int], Layout]:
    """By key and id."""
    found, at = {}, SEGMENT.size
    while at < len(segment):
        key, number, size = DEFINITION.unpack_from(segment, at)
        at += DEFINITION.size + size
        found[key, number] = _layout(segment[at - size : at])
    return found


def _of(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise TypeError
    return value


def _layout(text: bytes) -> Layout:
    definition = json.loads(text)
    form, numbers = Form(definition["form"]), definition.get("numbers", ())
    labels = tuple(_of(str, x) for x in definition.get("labels", [number[0] for number in numbers]))
    roles = [number[2] for number in numbers] or [definition.get("role", 0)] * len(labels)
    if not 0 < len(definition["turns"]) <= MOST_PARTS:
        raise SnapshotError("a type has the wrong number of parts")
    codes = "".join(NUMBER_CODES[NUMBER_CODES.index(number[1])] for number in numbers)
    return Layout(
        _of(str, definition["kind"]),
        _of(str, definition["module"]),
        bool(definition["value"]),
        tuple(map(Turn, definition["turns"])),
        form,
        labels,
        {label: Role(role) for label, role in zip(labels, roles, strict=True) if role},
        codes
        or _of(
            str, definition.get("prefix") or definition.get("dtype") or definition.get("what", "")
        ),
        tuple(None if x is None else _of(int, x) for x in definition.get("shape", ())),
    )


class _Sheets:
    """The rows of one part of one type, which may fill several segments."""

    def __init__(self) -> None:
        #: The start and end of each segment, and the number of its rows.
        self.segments: deque[tuple[int, int, int]] = deque()
        self.head = self.heads_end = self.at = self.end = 0

    def open_next(self) -> None:
        if self.at != self.end:
            raise SnapshotError("a sheet goes on past its last row")
        start, self.end, rows = self.segments.popleft()
        self.head = start + SEGMENT.size
        self.heads_end = self.at = self.head + rows * HEAD.size
        if not (rows and self.at <= self.end):
            raise SnapshotError("a sheet has the wrong number of rows")


class _CellReader:
    def __init__(self, data: bytes) -> None:
        self._data = data

    def _linked(self, key: int, number: int) -> Node:
        raise SnapshotError("it has a link where a value belongs")

    def cells(
        self,
        at: int,
        count: int,
        cells: list[Any],
        spans: list[tuple[int, int]] | None,
        depth: int = 0,
    ) -> int:
        """Adds so many cells to `cells`, and returns where they end."""
        data = self._data
        for _ in range(count):
            start, tag = at, data[at]
            if tag == 0x67:  # "g"
                cells += _FLOAT(data, at + 1)
                at += 9
            elif tag == 0x69:  # "i"
                cells += _INT(data, at + 1)
                at += 5
            elif tag == 0x40 and not depth:  # "@"
                cells.append(self._linked(*_LINK(data, at + 1)))
                at += 9
            elif tag == 0x75:  # "u"
                at += 3 + data[at + 1] + 256 * data[at + 2]
                cells.append(data[start + 3 : at].decode(errors="surrogatepass"))
            elif tag in _CONSTANTS:
                cells.append(_CONSTANTS[tag])
                at += 1
            else:
                at = self._rare_cell(chr(tag), at + 1, cells, depth)
            if spans is not None:
                spans.append((start, at))
        return at

    def _rare_cell(self, tag: str, at: int, cells: list[Any], depth: int) -> int:
        data, texts = self._data, list[Any]()
        if tag in "qy":
            numbers = struct.unpack_from("<q" if tag == "q" else "<dd", data, at)
            cells.append(numbers[0] if tag == "q" else complex(*numbers))
            return at + 8 * len(numbers)
        if tag in "ls":
            start = at + (4 if tag == "l" else 2)
            found = data[start : start + int.from_bytes(data[at:start], "little")]
            cells.append(int.from_bytes(found, "little", signed=True) if tag == "l" else found)
            return start + int.from_bytes(data[at:start], "little")
        if tag not in "(nL" or depth >= CELL_DEPTH + (tag == "L"):
            raise SnapshotError(f"it has a cell of unknown type {tag!r}")
        if tag != "(":
            at = self.cells(at, 3, texts, None, CELL_DEPTH + 1)
        kind, module, text = [_of(str, each) for each in texts] or ("tuple", "", "")
        cells.append(node := Node(kind, True, module=module))
        if tag == "L":
            node.fields[""], node.roles[""] = Text(text), Role.LABEL
            return at
        items: list[Any] = []
        at = self.cells(at + 1, data[at], items, None, depth + 1)
        _take_items(node, Form.ITEMS, "", text.split(), items, Turn.NOW)
        return at


class _Decoder(_CellReader):
    def __init__(self, data: bytes, places: list[RowPlace] | None) -> None:
        self._data, self._places = data, places
        self._layouts: dict[tuple[int, int], Layout] = {}
        self._sheets: dict[tuple[int, int, int], _Sheets] = defaultdict(_Sheets)
        self._pages: deque[tuple[int, int]] = deque()
        self._objects: dict[int, list[Node]] = defaultdict(list)
        self._queue: deque[tuple[Node, int, int]] = deque()
        #: Of the objects that the row being read leads to.
        self._depth = self._links = 0
        self._room, self._objects_left = MAX_FIELDS, MAX_OBJECTS
        #: Each long str or bytes, which takes its node's place once every row is read.
        self._atoms: dict[Node, str | bytes] = {}
        at = 0
        for segment in split(data):
            tag, depth, index, key, size, rows = SEGMENT.unpack_from(segment)
            if size != len(segment) or (tag == LAYOUTS) != (at == 0):
                raise SnapshotError("it is cut into the wrong segments")
            if tag == LAYOUTS:
                self._layouts = layouts_in(segment)
            elif tag == SHEET:
                self._sheets[key, index, depth].segments.append((at, at + size, rows))
            elif tag == PAGE:
                self._pages.append((at + SEGMENT.size, at + size))
            else:
                raise SnapshotError("it has a segment of unknown kind")
            at += size

    def read(self) -> Node:
        top, queue = self._new_node(next(iter(self._sheets))[0]), self._queue
        waiting: dict[Turn, list[tuple[Node, int, int, int]]] = defaultdict(list)
        turns = {key: layout.turns for (key, _), layout in self._layouts.items()}
        while queue or waiting:
            while queue:
                node, key, depth = queue.popleft()
                for index, turn in enumerate(turns[key]):
                    if turn:
                        waiting[turn].append((node, key, index, depth))
                    else:
                        self._read_row(node, key, index, depth, turn)
            turn = min(waiting, default=Turn.NOW)
            for node, key, index, depth in waiting.pop(turn, ()):
                self._read_row(node, key, index, depth, turn)
        sheets_left = (
            x.segments or x.head < x.heads_end or x.at < x.end for x in self._sheets.values()
        )
        if self._pages or any(sheets_left):
            raise SnapshotError("it goes on past its last row")
        if self._atoms:
            self._put_atoms_in_place()
        return top

    def _linked(self, key: int, number: int) -> Node:
        self._links += 1
        return self._objects[key][number - 1] if number else self._new_node(key)

    def _new_node(self, key: int) -> Node:
        self._objects_left -= 1
        if self._objects_left < 0:
            raise SnapshotError(f"it has more than {MAX_OBJECTS:,} objects")
        node = Node("", False)
        self._objects[key].append(node)
        self._queue.append((node, key, self._depth))
        return node

    def _read_row(self, node: Node, key: int, index: int, depth: int, turn: Turn) -> None:
        sheets, self._depth = self._sheets[key, index, depth], depth + (depth < DEEPEST)
        if sheets.head == sheets.heads_end:
            sheets.open_next()
        number, count = HEAD.unpack_from(self._data, sheets.head)
        layout, collection = self._layouts[key, number], None
        node.kind, node.module, node.is_value = layout[:3]
        form, is_bytes = layout.form, layout.form in BYTES_FORMS
        self._room -= 1 + (len(layout.labels) if is_bytes else count)
        if self._room < 0:
            raise SnapshotError(f"it has more than {MAX_FIELDS:,} fields")
        spans: list[tuple[int, int]] | None = None if self._places is None else []
        if is_bytes:
            take_bytes(node, layout, self._bytes(sheets, count, spans))
            if (node.kind, node.module) in (("str", ""), ("bytes", "")) and "" in node.fields:
                self._atoms[node] = node.fields[""]
        elif form is Form.OPAQUE:
            node.opaque = layout.text
        else:
            start, links = sheets.at, self._links
            collection = _take_cells(node, layout, self._row_cells(sheets, count, spans), turn)
            if links == self._links and len(layout.turns) == 1 and count <= ROW_CELLS:
                node.row = number, self._data[start : sheets.at]
        if sheets.at > sheets.end:
            raise SnapshotError("a row goes past the end of its sheet")
        if self._places is not None:
            self._places.append(RowPlace(node, index, layout, collection, sheets.head, spans or []))
        sheets.head += HEAD.size

    def _bytes(self, sheets: _Sheets, size: int, spans: list[tuple[int, int]] | None) -> bytes:
        if size <= ROW_BYTES:
            sheets.at += size
            found = [(sheets.at - size, sheets.at)]
        else:
            found = [self._pages.popleft() for _ in range(0, size, PAGE_BYTES)]
        if spans is not None:
            spans += found
        data = b"".join([self._data[start:end] for start, end in found])
        if len(data) != size:
            raise SnapshotError("a row has the wrong number of bytes")
        return data

    def _row_cells(
        self, sheets: _Sheets, count: int, spans: list[tuple[int, int]] | None
    ) -> list[Any]:
        cells: list[Any] = []
        if count <= ROW_CELLS:
            sheets.at = self.cells(sheets.at, count, cells, spans)
            return cells
        for done in range(0, count, PAGE_CELLS):
            start, end = self._pages.popleft()
            if self.cells(start, min(PAGE_CELLS, count - done), cells, spans) != end:
                raise SnapshotError("a page has the wrong number of cells")
        return cells

    def _put_atoms_in_place(self) -> None:
        def placed(cell: Any) -> Any:
            return self._atoms.get(cell, cell) if type(cell) is Node else cell

        for node in (node for nodes in self._objects.values() for node in nodes):
            node.fields = {label: placed(cell) for label, cell in node.fields.items()}
            for held in node.collections:
                held.keys, held.values = [*map(placed, held.keys)], [*map(placed, held.values)]


def _take_cells(node: Node, layout: Layout, cells: list[Any], turn: Turn) -> Collection | None:
    if layout.form is not Form.FIELDS:
        return _take_items(node, layout.form, layout.text, layout.labels, cells, turn)
    if layout.roles:
        cells = [Text(cell) if type(cell) is str else cell for cell in cells]
        node.roles |= layout.roles
    node.fields.update(zip(layout.labels, cells, strict=True))
    if turn:
        node.turns |= dict.fromkeys(layout.labels, turn)
    return None


def _take_items(
    node: Node, form: Form, prefix: str, labels: Any, cells: list[Any], turn: Turn
) -> Collection | None:
    if labels and len(labels) == len(cells):
        node.fields.update(zip(labels, cells, strict=True))
        return None
    if form is Form.POINTS or (form is Form.ENTRIES and len(cells) % 2):
        raise SnapshotError("a collection has the wrong form")
    values, keys = (cells[1::2], cells[::2]) if form is Form.ENTRIES else (cells, [])
    node.collections.append(Collection(form, prefix, turn, values, keys))
    return node.collections[-1]


def take_bytes(node: Node, layout: Layout, data: bytes) -> None:
    if layout.form is Form.PACKED:
        node.fields.update(zip(layout.labels, struct.unpack(f"<{layout.text}", data), strict=True))
        node.roles |= layout.roles
    elif layout.form is Form.ARRAY:
        _take_array(node, layout, data)
    else:
        is_text = layout.form is Form.TEXT
        node.fields[""] = data.decode(errors="surrogatepass") if is_text else data


def _take_array(node: Node, layout: Layout, data: bytes) -> None:
    dtype, found = layout.text, _DTYPE.fullmatch(layout.text)
    kind, size = dtype[1], int(dtype[2:]) * (4 if dtype[1] == "U" else 1)
    others = size * math.prod(length for length in layout.shape[:_MOST_AXES] if length is not None)
    shape = tuple(len(data) // others if length is None else length for length in layout.shape)
    name = f"{_TYPE_NAMES[kind]}{8 * size}".replace("bool8", "bool") if kind in _TYPE_NAMES else ""
    node.fields[".dtype"] = Text(name if name and dtype[0] == "<" else dtype)
    node.fields[".shape"] = Text(shape)
    is_whole = (
        len(shape) <= _MOST_AXES
        and min(shape, default=0) >= 0
        and size * math.prod(shape) == len(data) > 0
    )
    if found and is_whole:
        node.numbers = Numbers(dtype, shape, data)
    else:
        node.fields[""] = data
