"""The numbers of the snapshot format that its writers and its reader share (docs/format.md)."""

import struct

#: The format that new recordings have.
FORMAT = 2

#: Begins a segment: its tag, a depth, a part's index, a type's key, its size, and its rows.
SEGMENT = struct.Struct("<cBHIII")
LAYOUTS, SHEET, PAGE = b"L", b"S", b"P"
#: Begins a layout's definition: the key of its type, its id, and the size of its JSON.
DEFINITION = struct.Struct("<III")
#: Describes a row: its layout's id, and its number of cells or bytes.
HEAD = struct.Struct("<II")
#: These bits of a layout's id are the cells that one item takes, or 0 if it is no collection.
CELLS_PER_ITEM = 3
#: A cell that leads to an object: "@", its type's key, and its number, which is 0 the first time.
LINK = struct.Struct("<cII")

SHEET_ROWS = 1024
#: Of one type.
MOST_PARTS = 32
#: Objects that are this many links from the top, or more, share their sheets.
DEEPEST = 7
#: A row with more than the first of these is cut into pages of the second.
ROW_CELLS, PAGE_CELLS = 256, 1024
ROW_BYTES, PAGE_BYTES = 4096, 32768
#: The longest str or bytes, and the longest and deepest tuple, that is written within a cell.
CELL_TEXT, CELL_ITEMS, CELL_DEPTH = 1024, 16, 3
#: A value gets a row for each link, unless it has more items than this or is this deep in values.
COPIED_ITEMS, COPIED_DEPTH = 64, 2
#: How many objects, and how many cells of each row, decide a member's place in its set.
LOOK_OBJECTS, LOOK_CELLS = 8, 32

#: The struct codes of packed numbers.
NUMBER_CODES = "?BiIqQfd"
