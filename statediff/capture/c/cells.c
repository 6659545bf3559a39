/* Writes cells, and puts the members of a set in order. */
#include "links.h"

enum { NEEDS_ROW, WRITTEN, SHORT_CELL = 19 };

static inline void put_tag(Array *out, char tag) { out->data[out->size++] = tag; }

/* Writes a cell that only Python can work out. It is asked once for each object. */
static int write_cell_from_python(Writer *writer, PyObject *value, PyObject *owner,
                                  const char *method) {
    Walker *walker = writer->walker;
    PyObject *cell = table_get(&walker->cells, value, NULL);
    if (!cell) {
        TRY(view_pin(writer->view));
        PyObject *pair =
            Py_BuildValue("ON", value, PyObject_CallMethod(owner, method, "(O)", value));
        if (!pair) return -1;
        cell = PyTuple_GET_ITEM(pair, 1);
        /* A module that the game made must be free to die, with all that it holds. */
        if (cell == Py_None && PyModule_Check(value)) return Py_DECREF(pair), NEEDS_ROW;
        int status = PyList_Append(cell == Py_None ? walker->kept : walker->asked, pair);
        Py_DECREF(pair);
        TRY(status);
        TRY(table_set(&walker->cells, value, NULL, cell));
    }
    if (!PyBytes_Check(cell)) return NEEDS_ROW;
    TRY(array_add(writer->out, PyBytes_AS_STRING(cell), (size_t)PyBytes_GET_SIZE(cell)));
    return WRITTEN;
}

/* Whether a text holds one of the folders that are cut from paths. */
static bool has_folder(Walker *walker, const char *text, size_t size) {
    if (size < walker->shortest_folder) return false;
    for (Py_ssize_t at = 0; at < PyTuple_GET_SIZE(walker->folders); at++) {
        const char *folder = PyBytes_AS_STRING(PyTuple_GET_ITEM(walker->folders, at)), *from = text;
        size_t length = (size_t)PyBytes_GET_SIZE(PyTuple_GET_ITEM(walker->folders, at));
        if (length > size) continue;
        for (; (from = memchr(from, *folder, size - length + 1 - (size_t)(from - text))); from++)
            if (are_same(from, folder, length)) return true;
    }
    return false;
}

static inline bool may_be_path(Walker *walker, const void *text, size_t size) {
    return walker->mark_count && memchr(text, '\\', size);
}

/* Returns -1 for an error. */
static int is_known_path(Walker *walker, PyObject *text) {
    int is_known = PyDict_Contains(walker->paths, text);
    size_t mark = (size_t)PyObject_Hash(text) % walker->mark_count;
    if (!is_known) PyByteArray_AS_STRING(walker->marks)[mark] = 1;
    return is_known;
}

/* As UTF-8, lone surrogates included. Asking Python for that would leave a copy in the str. */
static void put_utf8(Array *out, PyObject *text) {
    for (Py_ssize_t at = 0; at < PyUnicode_GET_LENGTH(text); at++) {
        Py_UCS4 code = PyUnicode_READ_CHAR(text, at);
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        put_tag(out, (char)(more ? 0xFF80u >> more | code >> 6 * more : code));
        while (more--) put_tag(out, (char)(0x80 | (code >> 6 * more & 0x3F)));
    }
}

static int write_text(Writer *writer, PyObject *text) {
    Array *out = writer->out;
#if PY_VERSION_HEX < 0x030C0000
    TRY(PyUnicode_READY(text));
#endif
    size_t length = (size_t)PyUnicode_GET_LENGTH(text), start = out->size;
    if (length > CELL_TEXT) return NEEDS_ROW;
    TRY(array_reserve(out, 3 + 4 * length));
    out->size += 3;
    if (PyUnicode_IS_ASCII(text)) array_put(out, PyUnicode_DATA(text), length);
    else put_utf8(out, text);
    uint16_t size = (uint16_t)(out->size - start - 3);
    out->data[start] = 'u';
    memcpy(out->data + start + 1, &size, sizeof size);
    char *written = out->data + start + 3;
    int is_path =
        may_be_path(writer->walker, written, size) ? is_known_path(writer->walker, text) : 0;
    TRY(is_path);
    for (size_t at = 0; is_path && at < size; at++)
        if (written[at] == '\\') written[at] = '/';
    if (is_path || !has_folder(writer->walker, written, size)) return WRITTEN;
    out->size = start;
    return write_cell_from_python(writer, text, writer->walker->readings, "atom_cell");
}

static int write_bytes(Array *out, PyObject *bytes) {
    if (PyBytes_GET_SIZE(bytes) > CELL_TEXT) return NEEDS_ROW;
    uint16_t size = (uint16_t)PyBytes_GET_SIZE(bytes);
    TRY(array_reserve(out, 3 + (size_t)size));
    put_tag(out, 's');
    array_put(out, &size, sizeof size);
    array_put(out, PyBytes_AS_STRING(bytes), size);
    return WRITTEN;
}

static inline bool is_one_digit(PyObject *value, int32_t *number) {
#if PY_VERSION_HEX < 0x030C0000
    if ((size_t)(Py_SIZE(value) + 1) > 2) return false;
    *number = Py_SIZE(value)
                  ? (int32_t)Py_SIZE(value) * (int32_t)((PyLongObject *)value)->ob_digit[0]
                  : 0;
#else
    if (!PyUnstable_Long_IsCompact((PyLongObject *)value)) return false;
    Py_ssize_t whole = PyUnstable_Long_CompactValue((PyLongObject *)value);
    if ((*number = (int32_t)whole) != whole) return false;
#endif
    return true;
}

static int write_large_int(Writer *writer, PyObject *value) {
    int has_overflowed;
    long long number = PyLong_AsLongLongAndOverflow(value, &has_overflowed);
    uint64_t bits = has_overflowed > 0 ? PyLong_AsUnsignedLongLong(value) : 0;
    if (bits == UINT64_MAX && PyErr_Occurred()) PyErr_Clear(), bits = 0;
    if (bits) { /* such as a hash, or the state of a generator */
        array_put(writer->out, "l\x09\0\0\0", 5);
        array_put(writer->out, &bits, sizeof bits);
        return put_tag(writer->out, 0), WRITTEN;
    }
    if (has_overflowed)
        return write_cell_from_python(writer, value, writer->walker->readings, "atom_cell");
    bool is_short = number == (int32_t)number;
    put_tag(writer->out, is_short ? 'i' : 'q');
    array_put(writer->out, &number, is_short ? 4 : 8);
    return WRITTEN;
}

/* Up to 16 bytes, with no loop whose end the processor must guess. */
static inline void copy_short(char *to, const char *text, size_t size) {
    if (size >= 8) memcpy(to, text, 8), memcpy(to + size - 8, text + size - 8, 8);
    else if (size >= 3)
        memcpy(to, text, 4), memcpy(to + size - 3, text + size - 3, 4); /* and its zero */
    else memcpy(to, text, 1), to[1] = text[size > 0];
}

/* Writes cells up to the first that is not a number or a short word, and returns that one's index.
 * There must be room for SHORT_CELL bytes each. */
static inline size_t write_short_cells(Walker *walker, Array *out, PyObject *const *cells,
                                       size_t at, size_t end) {
    char *to = out->data + out->size;
    for (int32_t number; at < end; at++) {
        PyObject *value = cells[at];
        PyTypeObject *type = Py_TYPE(value);
        if (type == &PyFloat_Type) {
            *to = 'g', memcpy(to + 1, &((PyFloatObject *)value)->ob_fval, 8), to += 9;
        } else if (type == &PyLong_Type && is_one_digit(value, &number)) {
            *to = 'i', memcpy(to + 1, &number, 4), to += 5;
        } else if (type == &PyBool_Type || value == Py_None) {
            *to++ = value == Py_None ? 'N' : value == Py_True ? 'T' : 'F';
        } else if (type == &PyUnicode_Type && PyUnicode_IS_COMPACT_ASCII(value)) {
            size_t size = (size_t)((PyASCIIObject *)value)->length;
            if (size > SHORT_CELL - 3 || size >= walker->shortest_folder) break;
            if (may_be_path(walker, (PyASCIIObject *)value + 1, size)) break;
            to[0] = 'u', to[1] = (char)size, to[2] = 0;
            copy_short(to + 3, (char *)((PyASCIIObject *)value + 1), size);
            to += 3 + size;
        } else {
            break;
        }
    }
    out->size = (size_t)(to - out->data);
    return at;
}

static inline Reading *reading_of(Writer *writer, PyObject *value, Scope *scope) {
    Reading *reading = table_get(&writer->walker->types, Py_TYPE(value), scope);
    return reading || view_pin(writer->view) < 0 ? reading
                                                 : new_reading(writer->walker, value, scope);
}

static int write_cell(Writer *writer, PyObject *value, Scope *scope, int depth, Reading **reading);

static int write_tuple(Writer *writer, PyObject *tuple, Reading *reading, int depth) {
    Array *out = writer->out;
    size_t count = (size_t)PyTuple_GET_SIZE(tuple), start = out->size;
    size_t size = (size_t)PyBytes_GET_SIZE(reading->cell_start);
    if (depth >= CELL_DEPTH || count > CELL_ITEMS) return NEEDS_ROW;
    TRY(array_reserve(out, size + 1));
    array_put(out, PyBytes_AS_STRING(reading->cell_start), size);
    put_tag(out, (char)count);
    Layout *layout = reading->parts[0].layout;
    Reading *inner;
    for (size_t at = 0, lane = 0; at < count;
         at++, lane = lane + 1 < layout->scope_count ? lane + 1 : 0) {
        int status = write_cell(writer, PyTuple_GET_ITEM(tuple, at), layout->scopes[lane],
                                depth + 1, &inner);
        if (status == WRITTEN) continue;
        out->size = start;
        return status;
    }
    return WRITTEN;
}

/* If the value needs a row, this may have found its reading. */
static int write_cell(Writer *writer, PyObject *value, Scope *scope, int depth, Reading **reading) {
    PyTypeObject *type = Py_TYPE(value);
    TRY(array_reserve(writer->out, SHORT_CELL));
    if (scope->is_ignored) return put_tag(writer->out, 'X'), WRITTEN;
    if (write_short_cells(writer->walker, writer->out, &value, 0, 1)) return WRITTEN;
    if (type == &PyUnicode_Type) return write_text(writer, value);
    if (type == &PyLong_Type) return write_large_int(writer, value);
    if (type == &PyBytes_Type) return write_bytes(writer->out, value);
    if (type == &PyComplex_Type) {
        put_tag(writer->out, 'y');
        array_put(writer->out, &((PyComplexObject *)value)->cval, 2 * sizeof(double));
        return WRITTEN;
    }
    Reading *found = *reading = reading_of(writer, value, scope);
    if (!found) return -1;
    if (found->cell_start) return write_tuple(writer, value, found, depth);
    return found->has_label ? write_cell_from_python(writer, value, found->object, "label_cell")
                            : NEEDS_ROW;
}

/* Notes the first time that this kind of field leads to something that cannot be compared. */
static int note_opaque(Writer *writer, size_t index, Reading *reading) {
    Walker *walker = writer->walker;
    Layout *layout = writer->view->layout;
    void *field = &layout->scopes[index % layout->scope_count];
    if (table_get(&walker->opaque_fields, field, reading)) return 0;
    walker->found_opaque = true;
    return table_set(&walker->opaque_fields, field, reading, reading);
}

static int write_link(Writer *writer, size_t index, Scope *scope, Reading *reading) {
    PyObject *value = writer->view->cells[index];
    if (!reading && !(reading = reading_of(writer, value, scope))) return -1;
    uint32_t number;
    Look *look = writer->look;
    TRY(array_reserve(writer->out, 9));
    put_tag(writer->out, '@');
    array_put(writer->out, &reading->key, 4);
    if (look) {
        number = reading->is_copied ? 0 : number_of(writer->walker, value);
        if (!number && look->count < LOOK_OBJECTS) {
            look->things[look->count] = Py_NewRef(value);
            look->readings[look->count++] = reading;
        }
    } else {
        TRY(link_to(writer, value, reading, &number));
        if (reading->is_opaque) TRY(note_opaque(writer, index, reading));
    }
    array_put(writer->out, &number, 4);
    return 0;
}

static int write_any_cell(Writer *writer, size_t index) {
    View *view = writer->view;
    Scope *scope = view->scopes[view->scope_count > index ? index : index % view->scope_count];
    Reading *reading = NULL;
    int status = write_cell(writer, view->cells[index], scope, 0, &reading);
    if (status == NEEDS_ROW && writer->watch && (!reading || reading->cell_start))
        watch_why_linked(writer->walker, writer->watch, view->cells[index], 0);
    if (status == NEEDS_ROW) return write_link(writer, index, scope, reading);
    if (writer->watch && status > 0 && !scope->is_ignored)
        watch_atom(writer->watch, view->cells[index]);
    return status;
}

int write_cells(Writer *writer, size_t from, size_t to) {
    View *view = writer->view;
    bool is_plain = !writer->watch && !view->scope_block && !view->layout->ignores_some;
    for (size_t at = from; at < to; at++) {
        if (is_plain) {
            TRY(array_reserve(writer->out, (to - at) * SHORT_CELL));
            if ((at = write_short_cells(writer->walker, writer->out, view->cells, at, to)) == to)
                break;
        }
        TRY(write_any_cell(writer, at));
    }
    return 0;
}

/* ---- Sets. */

typedef struct {
    uint64_t
        start; /* the first bytes after those that all the members share, to sort as a number */
    const char *look;
    size_t size;
    PyObject *member;
} Member;

static int write_look_at_row(Writer *writer, Part *part, PyObject *thing) {
    View *view = writer->view;
    TRY(view_read(writer->walker, part, thing, view, NULL));
    uint32_t head[] = {view->layout->id, (uint32_t)view->count};
    TRY(array_add(writer->out, head, sizeof head));
    if (view->data) return array_add(writer->out, view->data, Py_MIN(view->count, 8 * LOOK_CELLS));
    return write_cells(writer, 0, Py_MIN(view->count, LOOK_CELLS));
}

static int write_look(Walker *walker, View *members, size_t index, Array *out) {
    Look look;
    look.count = 0;
    Writer writer = {.walker = walker, .view = members, .out = out, .look = &look};
    int status = write_cells(&writer, index, index + 1);
    View view;
    view_start(writer.view = &view);
    for (size_t at = 0; at < look.count; at++) {
        Reading *reading = look.readings[at];
        for (Part *part = reading->parts; !status && part < reading->parts + reading->part_count;
             part++) {
            if (!part->turn) status = write_look_at_row(&writer, part, look.things[at]);
            view_release(&view);
        }
        Py_DECREF(look.things[at]);
    }
    return status;
}

static inline int compare_members(const Member *one, const Member *other) {
    if (one->start != other->start) return one->start < other->start ? -1 : 1;
    int order = memcmp(one->look, other->look, Py_MIN(one->size, other->size));
    return order ? order : (one->size > other->size) - (one->size < other->size);
}

/* A merge sort, which is several times as fast as qsort with its calls. `spare` is as long. */
static void merge_sort(Member *members, Member *spare, size_t count) {
    if (count < 2) return;
    size_t half = count / 2;
    merge_sort(members, spare, half);
    merge_sort(members + half, spare, count - half);
    memcpy(spare, members, half * sizeof *members);
    Member *left = spare, *right = members + half, *to = members;
    while (left < spare + half && right < members + count) {
        bool is_right = compare_members(right, left) < 0;
        *to++ = *(is_right ? right : left);
        right += is_right, left += !is_right;
    }
    memcpy(to, left, (size_t)(spare + half - left) * sizeof *members);
}

/* Returns whether two of them, once sorted, look alike and are objects. */
static bool sort_looks(Member *members, size_t count, const char *looks) {
    size_t shared = members[0].size;
    for (Member *member = members; member < members + count; looks += member++->size) {
        member->look = looks;
        shared = Py_MIN(shared, member->size);
        while (!are_same(looks, members[0].look, shared)) shared--;
    }
    for (Member *member = members; member < members + count; member++)
        for (size_t at = shared; at < shared + 8; at++)
            member->start =
                member->start << 8 | (at < member->size ? (uint8_t)member->look[at] : 0);
    merge_sort(members, members + count, count);
    for (size_t at = 1; at < count; at++)
        if (*members[at].look == '@' && !compare_members(&members[at - 1], &members[at]))
            return true;
    return false;
}

static int break_ties(Walker *walker, Member *members, size_t count) {
    if (walker->plan.entry) return PLAN_IS_STALE;
    if (!walker->ties)
        walker->ties =
            PyObject_CallFunctionObjArgs(walker->make_ties, walker->readings, walker, NULL);
    PyObject *looks = walker->ties ? PyList_New((Py_ssize_t)count) : NULL;
    for (size_t at = 0; looks && at < count; at++) {
        PyObject *pair = Py_BuildValue("y#O", members[at].look, (Py_ssize_t)members[at].size,
                                       members[at].member);
        if (pair) PyList_SET_ITEM(looks, at, pair);
        else Py_CLEAR(looks);
    }
    PyObject *sorted = looks ? PyObject_CallMethod(walker->ties, "broken", "(N)", looks) : NULL;
    if (!sorted) return -1;
    for (size_t at = 0; at < count; at++) members[at].member = PyList_GET_ITEM(sorted, at);
    Py_DECREF(sorted); /* the view holds the same objects */
    return 0;
}

int sort_members(Walker *walker, View *view) {
    size_t count = view->count;
    TRY(view_pin(view));
    Member *members = allocate((count + count / 2) * sizeof *members);
    Array looks = {0};
    int status = members ? 0 : -1;
    for (size_t at = 0; !status && at < count; at++) {
        size_t start = looks.size;
        status = write_look(walker, view, at, &looks);
        members[at] = (Member){.size = looks.size - start, .member = view->cells[at]};
    }
    if (!status && sort_looks(members, count, looks.data))
        status = break_ties(walker, members, count);
    for (size_t at = 0; !status && at < count; at++) view->cells[at] = members[at].member;
    free(members);
    free(looks.data);
    return status;
}
