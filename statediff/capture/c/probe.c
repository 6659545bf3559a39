/* Reads a few cells of a snapshot, with no graph. compare/fields.py makes the steps, and its
 * decoding of the whole is the specification. The bytes are a stranger's: every read is checked. */
#include "walker.h"

/* With more objects, rows or cells than this it gives up, and the decoder takes over. */
enum { MOST_ITEMS = 1 << 22, MALFORMED = -1 };
enum { NONE = INT32_MAX };

/* As in compare/fields.py. */
typedef enum { HOLDS_CELLS, HOLDS_BYTES, HOLDS_NOTHING } Holds;
typedef enum { USE_ROW, USE_KIND, USE_KEY, USE_VALUE } Use;
typedef struct {
    uint32_t key, id, name, holds, parts;
    uint8_t turns[MOST_PARTS];
} ProbedLayout;
typedef struct {
    uint32_t owner, part, cell, use; /* `owner` is the step that leads to the object, or NONE */
} ProbeStep;

typedef struct {
    size_t head, heads_end, at, end;
    uint32_t key, part, depth, next; /* `next` is the one that goes on from it, plus 1 */
} ProbedSegment;
typedef struct {
    size_t start, end;
    uint32_t target; /* of a link to a new object */
} Span;
typedef struct {
    const ProbedLayout *layout; /* NULL until it is read */
    size_t count, first, spans;
} ProbedRow;
typedef struct {
    uint32_t key, depth, rows, parts, first_step;
} ProbedObject;
typedef struct {
    uint32_t object, part;
} Later;

typedef struct {
    const uint8_t *data;
    const ProbedLayout *layouts;
    size_t layout_count, next_object, next_page;
    Array sheets, pages, objects, rows, spans, later[TURNS];
    Table open; /* by key, and part and depth: the sheet being read, plus 1 */
} Probe;

#define WORD(number) ((void *)(uintptr_t)(number))

static uint32_t number_at(const uint8_t *at, size_t size) {
    uint32_t number = 0;
    return memcpy(&number, at, size), number;
}

/* With no `id`, any layout of that key. */
static const ProbedLayout *find_layout(const Probe *probe, uint32_t key, const uint32_t *id) {
    for (size_t low = 0, high = probe->layout_count; low < high;) {
        const ProbedLayout *layout = &probe->layouts[(low + high) / 2];
        if (layout->key == key && (!id || layout->id == *id)) return layout;
        if (layout->key < key || (layout->key == key && layout->id < *id))
            low = (low + high) / 2 + 1;
        else high = (low + high) / 2;
    }
    return NULL;
}

static int list_segments(Probe *probe, size_t size) {
    for (size_t at = 0, length; at < size; at += length) {
        const uint8_t *head = probe->data + at;
        if (size - at < SEGMENT_HEAD) return MALFORMED;
        size_t rows = number_at(head + 12, 4), body = at + SEGMENT_HEAD;
        length = number_at(head + 8, 4);
        if (length < SEGMENT_HEAD || length > size - at) return MALFORMED;
        if (rows > (length - SEGMENT_HEAD) / 8) return MALFORMED;
        ProbedSegment segment = {body,
                                 body + 8 * rows,
                                 body + 8 * rows,
                                 at + length,
                                 number_at(head + 4, 4),
                                 number_at(head + 2, 2),
                                 head[1],
                                 0};
        if (head[0] != 'L')
            TRY(array_add(head[0] == 'S' ? &probe->sheets : &probe->pages, &segment,
                          sizeof segment));
    }
    for (size_t at = COUNT(probe->sheets, ProbedSegment); at; at--) {
        ProbedSegment *sheet = ITEMS(probe->sheets, ProbedSegment) + at - 1;
        void *key = WORD(sheet->key), *place = WORD(sheet->part << 8 | sheet->depth);
        sheet->next = (uint32_t)(uintptr_t)table_get(&probe->open, key, place);
        TRY(table_set(&probe->open, key, place, WORD(at)));
    }
    return probe->sheets.size ? 0 : MALFORMED;
}

static int add_object(Probe *probe, uint32_t key, uint32_t depth) {
    ProbedObject object = {key, depth, NONE, 0, NONE};
    return COUNT(probe->objects, ProbedObject) < MOST_ITEMS ? PUSH(probe->objects, object)
                                                            : MALFORMED;
}

/* Moves `at` past one cell. */
static int skip_cell(const uint8_t *data, size_t *at, size_t end, int depth) {
    if (*at >= end || depth > CELL_DEPTH + 1) return MALFORMED;
    uint8_t tag = data[(*at)++];
    size_t size = 0, width = 0;
    switch (tag) {
    case 'g':
    case 'q':
    case '@':
        size = 8;
        break;
    case 'i':
        size = 4;
        break;
    case 'y':
        size = 16;
        break;
    case 'u':
    case 's':
        width = 2;
        break;
    case 'l':
        width = 4;
        break;
    case 'N':
    case 'T':
    case 'F':
    case 'X':
        break;
    case '(':
    case 'n':
    case 'L':
        for (int text = 0; tag != '(' && text < 3; text++) TRY(skip_cell(data, at, end, depth + 1));
        if (tag == 'L') break;
        if (*at >= end) return MALFORMED;
        for (int items = data[(*at)++]; items; items--) TRY(skip_cell(data, at, end, depth + 1));
        break;
    default:
        return MALFORMED;
    }
    if (width > end - *at) return MALFORMED;
    if (width) size = number_at(data + *at, width), *at += width;
    if (size > end - *at) return MALFORMED;
    return *at += size, 0;
}

static int read_cells(Probe *probe, ProbedSegment *segment, size_t count, uint32_t depth) {
    for (; count; count--) {
        Span span = {segment->at, 0, NONE};
        if (COUNT(probe->spans, Span) > MOST_ITEMS) return MALFORMED;
        TRY(skip_cell(probe->data, &segment->at, segment->end, 0));
        const uint8_t *cell = probe->data + span.start;
        if (*cell == '@' && !number_at(cell + 5, 4)) {
            span.target = (uint32_t)COUNT(probe->objects, ProbedObject);
            TRY(add_object(probe, number_at(cell + 1, 4), depth + (depth < DEEPEST)));
        }
        span.end = segment->at;
        TRY(PUSH(probe->spans, span));
    }
    return 0;
}

static int read_bytes(Probe *probe, ProbedSegment *segment, size_t count) {
    if (count > segment->end - segment->at) return MALFORMED;
    Span span = {segment->at, segment->at + count, NONE};
    segment->at += count;
    return PUSH(probe->spans, span);
}

static int read_row(Probe *probe, uint32_t index, uint32_t part) {
    ProbedObject object = ITEMS(probe->objects, ProbedObject)[index];
    Slot *open = table_slot(&probe->open, WORD(object.key), WORD(part << 8 | object.depth));
    if (!open->value) return MALFORMED;
    ProbedSegment *sheet = ITEMS(probe->sheets, ProbedSegment) + (uintptr_t)open->value - 1;
    if (sheet->head == sheet->heads_end && sheet->next) {
        open->value = WORD(sheet->next);
        sheet = ITEMS(probe->sheets, ProbedSegment) + sheet->next - 1;
    }
    if (sheet->head == sheet->heads_end) return MALFORMED;
    uint32_t id = number_at(probe->data + sheet->head, 4);
    ProbedRow row = {find_layout(probe, object.key, &id),
                     number_at(probe->data + sheet->head + 4, 4), COUNT(probe->spans, Span), 0};
    if (!row.layout) return MALFORMED;
    sheet->head += 8;
    bool is_bytes = row.layout->holds == HOLDS_BYTES;
    bool is_paged = row.count > (is_bytes ? ROW_BYTES : ROW_CELLS);
    for (size_t left = row.count, count; row.layout->holds != HOLDS_NOTHING;) {
        if (is_paged && probe->next_page == COUNT(probe->pages, ProbedSegment)) return MALFORMED;
        ProbedSegment *segment =
            is_paged ? ITEMS(probe->pages, ProbedSegment) + probe->next_page++ : sheet;
        count = Py_MIN(left, (size_t)(is_bytes ? PAGE_BYTES : PAGE_CELLS));
        TRY(is_bytes ? read_bytes(probe, segment, count)
                     : read_cells(probe, segment, count, object.depth));
        if (!(left -= count)) break;
    }
    row.spans = COUNT(probe->spans, Span) - row.first;
    ITEMS(probe->rows, ProbedRow)[object.rows + part] = row;
    return 0;
}

/* Reads the next object of the queue or, if there is none, the parts of the next turn. */
static int advance(Probe *probe) {
    if (probe->next_object == COUNT(probe->objects, ProbedObject)) {
        Array *turn = probe->later;
        while (turn < probe->later + TURNS && !turn->size) turn++;
        if (turn == probe->later + TURNS) return MALFORMED;
        EACH (Later, later, *turn) TRY(read_row(probe, later->object, later->part));
        return turn->size = 0, 0;
    }
    uint32_t index = (uint32_t)probe->next_object++;
    ProbedObject *object = ITEMS(probe->objects, ProbedObject) + index;
    const ProbedLayout *layout = find_layout(probe, object->key, NULL);
    if (!layout || layout->parts > MOST_PARTS) return MALFORMED;
    if (COUNT(probe->rows, ProbedRow) > MOST_ITEMS) return MALFORMED;
    object->rows = (uint32_t)COUNT(probe->rows, ProbedRow), object->parts = layout->parts;
    ProbedRow unread = {0};
    for (uint32_t part = 0; part < layout->parts; part++) TRY(PUSH(probe->rows, unread));
    for (uint32_t part = 0; part < layout->parts; part++) {
        Later later = {index, part};
        uint8_t turn = layout->turns[part];
        if (turn >= TURNS) return MALFORMED;
        TRY(turn ? PUSH(probe->later[turn], later) : read_row(probe, index, part));
    }
    return 0;
}

/* The walk goes only as far as the rows that are asked for. */
static int row_of(Probe *probe, uint32_t index, uint32_t part, ProbedRow *row) {
    while (probe->next_object <= index) TRY(advance(probe));
    ProbedObject object = ITEMS(probe->objects, ProbedObject)[index];
    if (part >= object.parts) return MALFORMED;
    while (!(*row = ITEMS(probe->rows, ProbedRow)[object.rows + part]).layout) TRY(advance(probe));
    return 0;
}

static uint32_t target_of(const Probe *probe, Span span) {
    uint32_t key = number_at(probe->data + span.start + 1, 4);
    uint32_t left = number_at(probe->data + span.start + 5, 4);
    for (uint32_t at = 0; left && at < COUNT(probe->objects, ProbedObject); at++)
        if (ITEMS(probe->objects, ProbedObject)[at].key == key && !--left) return at;
    return span.target;
}

static int take_step(Probe *probe, const ProbeStep *steps, uint32_t index, uint32_t *targets,
                     Array *signature, PyObject *values) {
    ProbeStep step = steps[index];
    uint32_t owner = step.owner == NONE ? 0 : step.owner < index ? targets[step.owner] : NONE;
    ProbedRow row;
    targets[index] = NONE;
    if (owner == NONE) return MALFORMED;
    TRY(row_of(probe, owner, step.part, &row));
    if (step.use == USE_ROW) {
        uint32_t head[] = {row.layout->name, (uint32_t)row.count};
        return PUSH(*signature, head);
    }
    if (step.cell >= row.spans) return MALFORMED;
    Span span = ITEMS(probe->spans, Span)[row.first + step.cell];
    const uint8_t *cell = probe->data + span.start;
    uint8_t kind = row.layout->holds == HOLDS_CELLS ? *cell : 0;
    if (kind == '@') {
        if ((targets[index] = target_of(probe, span)) == NONE) return MALFORMED;
        ProbedObject *object = ITEMS(probe->objects, ProbedObject) + targets[index];
        object->first_step = Py_MIN(object->first_step, index);
        TRY(array_add(signature, cell, 5));
        uint32_t link[] = {object->first_step, span.target != NONE}; /* a first link names it */
        return PUSH(*signature, link);
    }
    if (step.use == USE_KEY) return array_add(signature, cell, span.end - span.start);
    kind = step.use == USE_KIND && (kind == '(' || kind == 'n');
    TRY(PUSH(*signature, kind));
    if (step.use != USE_VALUE) return 0;
    PyObject *value =
        PyBytes_FromStringAndSize((const char *)cell, (Py_ssize_t)(span.end - span.start));
    int failed = value ? PyList_Append(values, value) : -1;
    Py_XDECREF(value);
    return failed;
}

PyObject *probe_cells(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *data, *layouts, *steps, *found = NULL;
    if (!PyArg_ParseTuple(arguments, "SSS", &data, &layouts, &steps)) return NULL;
    Probe probe = {.data = (const uint8_t *)PyBytes_AS_STRING(data),
                   .layouts = (const void *)PyBytes_AS_STRING(layouts),
                   .layout_count = (size_t)PyBytes_GET_SIZE(layouts) / sizeof(ProbedLayout)};
    size_t count = (size_t)PyBytes_GET_SIZE(steps) / sizeof(ProbeStep);
    Array signature = {0};
    PyObject *values = PyList_New(0);
    uint32_t *targets = values ? allocate((count + 1) * sizeof *targets) : NULL;
    bool is_read = targets && !list_segments(&probe, (size_t)PyBytes_GET_SIZE(data)) &&
                   !add_object(&probe, ITEMS(probe.sheets, ProbedSegment)->key, 0);
    for (uint32_t at = 0; is_read && at < count; at++)
        is_read = !take_step(&probe, (const void *)PyBytes_AS_STRING(steps), at, targets,
                             &signature, values);
    if (is_read)
        found = Py_BuildValue("y#O", signature.size ? signature.data : "",
                              (Py_ssize_t)signature.size, values);
    else if (!PyErr_Occurred()) found = Py_NewRef(Py_None);
    Array *arrays[] = {&probe.sheets, &probe.pages, &probe.objects,
                       &probe.rows,   &probe.spans, &signature};
    for (size_t at = 0; at < Py_ARRAY_LENGTH(arrays); at++) free(arrays[at]->data);
    for (size_t turn = 0; turn < TURNS; turn++) free(probe.later[turn].data);
    free(probe.open.slots);
    free(targets);
    Py_XDECREF(values);
    return found;
}
