/* Reads one row of an object into a view, and notes in a watch which memory it came from. */
#include "walker.h"

/* Asking for an object's dict builds it, which slows the game's use of that object for good. So on
 * the Pythons whose layout is known, attributes are read where they lie. On any other, and with no
 * watch, they are read through public calls. */
#if PY_VERSION_HEX < 0x030F0000 && !defined(Py_GIL_DISABLED) && !defined(PYPY_VERSION)
#define KNOWS_LAYOUT 1
#else
#define KNOWS_LAYOUT 0
#endif

bool can_know_layout(void) { return KNOWS_LAYOUT; }

enum { WORD = sizeof(uintptr_t) };

/* ---- Watches. A failure only means that no memo is made. */

static void check(Watch *watch, int status) {
    if (status < 0) {
        PyErr_Clear();
        watch->is_broken = true;
    }
}

static void add_range(Watch *watch, const void *start, size_t size) {
    uintptr_t first = (uintptr_t)start / WORD, end = ((uintptr_t)start + size + WORD - 1) / WORD;
    uintptr_t head[] = {first * WORD, end - first};
    watch->last_range = COUNT(watch->words, uintptr_t);
    check(watch, array_add(&watch->words, head, sizeof head));
    check(watch, array_add(&watch->words, (void *)head[0], head[1] * WORD));
}

static inline void watch_range(Watch *watch, const void *start, size_t size) {
    if (watch && size) add_range(watch, start, size);
}

/* The same, for memory in the block that was watched last. It extends that range if it can. */
static void watch_on(Watch *watch, const void *start, size_t size) {
    if (!watch || watch->is_broken) return;
    uintptr_t *last = ITEMS(watch->words, uintptr_t) + watch->last_range;
    uintptr_t end = last[0] + last[1] * WORD, first = (uintptr_t)start;
    if (first >= last[0] && first + size <= end) return;
    if (first != end || size > WORD) {
        watch_range(watch, start, size);
        return;
    }
    last[1]++;
    check(watch, array_add(&watch->words, start, WORD));
}

#define WATCH_FIELD(watch, field) watch_range(watch, &(field), sizeof(field))

/* While a memo owns an atom, no other can have its address. */
void watch_atom(Watch *watch, PyObject *atom) {
    size_t count = COUNT(watch->atoms, PyObject *);
    if (atom == Py_None || PyBool_Check(atom)) return;
    if (count && ITEMS(watch->atoms, PyObject *)[count - 1] == atom) return;
    int status = PUSH(watch->atoms, atom);
    if (!status) Py_INCREF(atom);
    check(watch, status);
}

/* Whether a watched word holds this pointer. They are mostly asked for in the order of the words.
 */
bool watch_has(Watch *watch, const void *pointer) {
    size_t count = COUNT(watch->words, uintptr_t), at = watch->last_found;
    for (size_t left = count; left--; at++) {
        if (at >= count) at = 0;
        if (ITEMS(watch->words, uintptr_t)[at] == (uintptr_t)pointer) {
            watch->last_found = at;
            return true;
        }
    }
    return false;
}

/* ---- Views. */

static PyObject **view_room(View *view, size_t count) {
    if (count > FEW && !(view->block = malloc(count * sizeof(PyObject *))))
        return (void *)PyErr_NoMemory();
    return view->cells = count > FEW ? view->block : view->few;
}

int view_pin(View *view) {
    if (view->is_safe || view->data) return 0;
    PyObject **cells = view->cells;
    if (cells != view->few && cells != view->block) {
        if (!view_room(view, view->count)) return -1;
        if (view->count) memcpy(view->cells, cells, view->count * sizeof *cells);
    }
    for (size_t at = 0; at < view->count; at++) Py_INCREF(view->cells[at]);
    view->is_safe = view->is_pinned = true;
    return 0;
}

void view_release(View *view) {
    for (size_t at = 0; view->is_pinned && at < view->count; at++) Py_DECREF(view->cells[at]);
    if (view->has_buffer) PyBuffer_Release(&view->buffer);
    if (view->block) free(view->block);
    if (view->scope_block) free(view->scope_block);
    view_start(view);
}

/* ---- Dicts and attributes. */

/* A dict's contents: `dict`, or else values whose keys are shared with others of their class. */
typedef struct {
    PyObject *dict;
    PyObject **values;
    const void *keys;
    PyObject *const *names; /* every other word */
    const uint8_t *order;   /* the indexes of the values, in the order in which they were set */
    int step;
    size_t count;
} Contents;

#if KNOWS_LAYOUT
/* These mirror Include/internal/pycore_dict.h, which cannot be compiled outside CPython itself on
 * every platform. The property tests check them on each Python that KNOWS_LAYOUT admits. */
typedef struct {
    Py_ssize_t references;
    uint8_t log2_size, log2_index_bytes, kind;
    uint32_t version;
    Py_ssize_t usable, entry_count;
    char indexes[];
} Keys;

/* An entry is a key and a value, after a hash unless every key is a str. */
static size_t entry_words(const Keys *keys) { return keys->kind ? 2 : 3; }

static PyObject **first_key(const Keys *keys) {
    return (PyObject **)(keys->indexes + ((size_t)1 << keys->log2_index_bytes)) + !keys->kind;
}

static inline void shared_contents(Contents *found, const Keys *keys, const uint8_t *values,
                                   Watch *watch) {
    found->keys = keys, found->names = first_key(keys);
#if PY_VERSION_HEX < 0x030D0000
    /* The count, and then the order, run backwards from the values. */
    found->values = (PyObject **)values;
    found->count = values[-2], found->order = values - 3, found->step = -1;
    watch_range(watch, values - WORD, WORD);
    if (found->count + 2 > WORD)
        watch_range(watch, values - found->count - 2, found->count + 2 - WORD);
#else
    /* The capacity and the count come before the values, and the order after them. */
    found->values = (PyObject **)(values + WORD);
    found->count = values[1], found->order = (uint8_t *)(found->values + values[0]),
    found->step = 1;
    watch_range(watch, values, WORD);
    watch_range(watch, found->order, found->count);
#endif
}
#endif

static void dict_contents(Walker *walker, PyObject *object, Contents *found, Watch *watch) {
    *found = (Contents){.dict = object, .count = object ? (size_t)PyDict_GET_SIZE(object) : 0};
#if KNOWS_LAYOUT
    PyDictObject *dict = (PyDictObject *)object;
    if (!dict || !walker->knows_layout) return;
    WATCH_FIELD(watch, dict->ma_used);
    if (!found->count) return;
    watch_range(watch, &dict->ma_keys, 2 * WORD);
    if (dict->ma_values) {
        found->dict = NULL;
        shared_contents(found, (Keys *)dict->ma_keys, (uint8_t *)dict->ma_values, watch);
    }
#else
    (void)walker, (void)watch;
#endif
}

#if KNOWS_LAYOUT
/* For an object whose dict Python manages: its values while it has no dict, or else NULL. */
static inline uint8_t *inline_values(PyObject *thing) {
    uintptr_t *before = (uintptr_t *)thing;
#if PY_VERSION_HEX < 0x030C0000
    return (uint8_t *)before[-4];
#elif PY_VERSION_HEX < 0x030D0000
    return before[-3] & 1 ? (uint8_t *)(before[-3] + 1) : NULL;
#else
    uint8_t *values = (uint8_t *)thing + Py_TYPE(thing)->tp_basicsize;
    return !before[-3] && Py_TYPE(thing)->tp_flags & Py_TPFLAGS_INLINE_VALUES && values[3] ? values
                                                                                           : NULL;
#endif
}

static inline Keys *shared_keys(PyObject *thing) {
    return (Keys *)((PyHeapTypeObject *)Py_TYPE(thing))->ht_cached_keys;
}
#endif

static inline int attributes(Walker *walker, PyObject *thing, Contents *found, Watch *watch) {
#if KNOWS_LAYOUT
    PyTypeObject *type = Py_TYPE(thing);
    if (walker->knows_layout && type->tp_flags & Py_TPFLAGS_MANAGED_DICT) {
        PyObject **before = (PyObject **)thing;
        uint8_t *values = inline_values(thing);
        /* On Python 3.11 the pointer to the values has a word of its own. */
        if (PY_VERSION_HEX < 0x030C0000) WATCH_FIELD(watch, before[-4]);
        if (PY_VERSION_HEX >= 0x030C0000 || !values) WATCH_FIELD(watch, before[-3]);
#if PY_VERSION_HEX >= 0x030D0000
        if (!values && type->tp_flags & Py_TPFLAGS_INLINE_VALUES)
            watch_range(watch, (char *)thing + type->tp_basicsize, WORD);
#endif
        if (values) shared_contents(found, shared_keys(thing), values, watch);
        else dict_contents(walker, before[-3], found, watch);
        return 0;
    }
    if (walker->knows_layout) {
        if (type->tp_dictoffset < 0) WATCH_FIELD(watch, ((PyVarObject *)thing)->ob_size);
        PyObject **dict = _PyObject_GetDictPtr(thing);
        if (dict) WATCH_FIELD(watch, *dict);
        dict_contents(walker, dict ? *dict : NULL, found, watch);
        return 0;
    }
#endif
    PyObject *dict = PyObject_GenericGetDict(thing, NULL);
    if (!dict) return -1;
    dict_contents(walker, dict, found, watch);
    Py_DECREF(dict); /* the object still holds it */
    return 0;
}

/* Puts each key and each value `stride` words after the last. Shared values are left unwatched. */
static void take_contents(Walker *walker, const Contents *found, PyObject **keys, PyObject **values,
                          size_t stride, Watch *watch) {
    if (!found->count) return;
    if (found->values) {
        const uint8_t *order = found->order;
        for (size_t at = 0; at < found->count; at++, order += found->step) {
            keys[at * stride] = found->names[2 * *order];
            values[at * stride] = found->values[*order];
        }
        return;
    }
#if KNOWS_LAYOUT
    if (walker->knows_layout) {
        Keys *table = (Keys *)((PyDictObject *)found->dict)->ma_keys;
        size_t words = entry_words(table), count = (size_t)table->entry_count;
        PyObject **entry = first_key(table);
        WATCH_FIELD(watch, table->log2_size);
        WATCH_FIELD(watch, table->entry_count);
        watch_range(watch, entry, ((count - 1) * words + 2) * WORD);
        for (; count--; entry += words) {
            if (!entry[1]) continue;
            *keys = entry[0], *values = entry[1];
            keys += stride, values += stride;
        }
        return;
    }
#else
    (void)walker, (void)watch;
#endif
    Py_ssize_t position = 0;
    for (size_t at = 0; at < found->count; at++)
        PyDict_Next(found->dict, &position, &keys[at * stride], &values[at * stride]);
}

static void watch_shared_values(const Contents *found, const char *kept, Watch *watch) {
    if (!watch || !found->values) return;
    size_t first = SIZE_MAX, end = 0;
    for (size_t at = 0; at < found->count; at++) {
        size_t index = found->order[(Py_ssize_t)at * found->step];
        if (kept && !kept[at]) continue;
        first = Py_MIN(first, index), end = Py_MAX(end, index + 1);
    }
    if (end) watch_range(watch, found->values + first, (end - first) * WORD);
}

/* Finds an attribute by its interned name, and watches that one alone. */
static int attribute(Walker *walker, PyObject *thing, PyObject *name, PyObject **value,
                     Watch *watch) {
    Contents found;
    TRY(attributes(walker, thing, &found, watch));
    *value = NULL;
    for (size_t at = 0; found.values && at < found.count; at++) {
        size_t index = found.order[(Py_ssize_t)at * found.step];
        if (found.names[2 * index] != name) continue;
        *value = found.values[index];
        WATCH_FIELD(watch, found.values[index]);
        return 0;
    }
    if (found.values || !found.count) return 0;
#if KNOWS_LAYOUT
    if (walker->knows_layout) {
        Keys *table = (Keys *)((PyDictObject *)found.dict)->ma_keys;
        PyObject **entry = first_key(table);
        for (Py_ssize_t left = table->entry_count; left-- && !*value; entry += entry_words(table)) {
            if (entry[0] != name) continue;
            *value = entry[1];
            WATCH_FIELD(watch, table->log2_size);
            WATCH_FIELD(watch, table->entry_count);
            watch_range(watch, entry, 2 * WORD);
        }
        return 0;
    }
#endif
    PyObject *key, *each;
    for (Py_ssize_t position = 0; PyDict_Next(found.dict, &position, &key, &each);)
        if (key == name) *value = each;
    return 0;
}

/* Equal texts will do. A watch must then own them, as `known` does its own. */
static bool has_names(const Names *known, PyObject *const *names, size_t count, Watch *watch) {
    if (!known || (size_t)PyTuple_GET_SIZE(known->names) != count) return false;
    for (size_t at = 0; at < count; at++) {
        PyObject *one = PyTuple_GET_ITEM(known->names, at), *other = names[at];
        if (one == other) continue;
        if (!PyUnicode_CheckExact(one) || !PyUnicode_CheckExact(other) ||
            PyUnicode_Compare(one, other))
            return false;
        if (watch) watch_atom(watch, other);
    }
    return true;
}

/* Leaves in the view the values whose names the part keeps. Returns NULL on an error. */
static Names *lay_out(Walker *walker, Part *part, PyObject *const *names, View *view,
                      Watch *watch) {
    size_t count = view->count;
    Names *found = part->last_names;
    if (!has_names(found, names, count, watch)) {
        uintptr_t key = count;
        for (size_t at = 0; at < count; at++)
            key = (key + (PyUnicode_CheckExact(names[at]) ? (uintptr_t)PyObject_Hash(names[at])
                                                          : (uintptr_t)names[at])) *
                  1000003;
        found = table_get(&walker->names, part, (void *)key);
        if (!has_names(found, names, count, watch)) {
            if (watch) watch->is_broken = true;
            if (view_pin(view) < 0 || !(found = new_names(walker, part, names, count, (void *)key)))
                return NULL;
        }
        part->last_names = found;
    }
    view->layout = found->layout;
    if (found->keeps_all) return found;
    view->count = 0;
    for (size_t at = 0; at < count; at++) {
        if (found->kept[at]) view->cells[view->count++] = view->cells[at];
        else if (view->is_pinned) Py_DECREF(view->cells[at]);
    }
    return found;
}

static int read_named(Walker *walker, Part *part, const Contents *contents, View *view,
                      Watch *watch) {
    if (!view_room(view, 2 * contents->count)) return -1;
    PyObject **names = view->cells + contents->count;
    take_contents(walker, contents, names, view->cells, 1, watch);
    view->count = contents->count;
    Names *found = lay_out(walker, part, names, view, watch);
    if (watch && !watch->is_broken) watch_shared_values(contents, found->kept, watch);
    return found ? 0 : -1;
}

/* Lets the next object of the class be read with no look at its names. */
static void note_shared_keys(Part *part, PyObject *thing, const Contents *contents) {
#if KNOWS_LAYOUT
    Names *names = part->last_names;
    bool is_managed = Py_TYPE(thing)->tp_flags & Py_TPFLAGS_MANAGED_DICT;
    if (!is_managed || !contents->values || contents->keys != shared_keys(thing) ||
        contents->count > MOST_SHARED_KEYS)
        return;
    names->keys = contents->keys;
    for (size_t at = 0, kept = 0; at < contents->count; at++) {
        names->order[at] = contents->order[(Py_ssize_t)at * contents->step];
        if (names->kept[at]) names->picks[kept++] = names->order[at];
    }
#else
    (void)part, (void)thing, (void)contents;
#endif
}

/* The commonest row of all: attributes with the same names as the last object of the class had. */
bool view_read_as_last(Part *part, PyObject *thing, View *view) {
#if KNOWS_LAYOUT
    Names *names = part->last_names;
    if (!names || !names->keys || names->keys != shared_keys(thing)) return false;
    uint8_t *values = inline_values(thing), differs = 0;
    Contents found;
    if (!values) return false;
    shared_contents(&found, names->keys, values, NULL);
    if (found.count != (size_t)PyTuple_GET_SIZE(names->names)) return false;
    for (size_t at = 0; at < found.count; at++)
        differs |= names->order[at] ^ found.order[(Py_ssize_t)at * found.step];
    if (differs) return false;
    Layout *layout = view->layout = names->layout;
    size_t count = view->count = view->scope_count = layout->scope_count;
    view->scopes = layout->scopes;
    for (size_t at = 0; at < count; at++) view->few[at] = found.values[names->picks[at]];
    return true;
#else
    return (void)part, (void)thing, (void)view, false;
#endif
}

static int read_slots(Walker *walker, Part *part, PyObject *thing, View *view, Watch *watch) {
    size_t count = COUNT(part->sources, Source);
    if (!view_room(view, 2 * count)) return -1;
    PyObject **names = view->cells + count;
    for (size_t at = 0; at < count; at++) {
        Source *source = ITEMS(part->sources, Source) + at;
        PyObject **slot = (PyObject **)((char *)thing + source->offset);
        (at ? watch_on : watch_range)(watch, slot, WORD);
        if (!*slot && !source->empty_is_none) continue;
        names[view->count] = PyTuple_GET_ITEM(part->values, at);
        view->cells[view->count++] = *slot ? *slot : Py_None;
    }
    return lay_out(walker, part, names, view, watch) ? 0 : -1;
}

/* ---- Containers. */

static void read_items(PyObject *thing, View *view, Watch *watch) {
    watch_range(watch, &((PyVarObject *)thing)->ob_size, (1 + PyList_Check(thing)) * WORD);
    view->count = (size_t)Py_SIZE(thing);
    if (view->count) view->cells = PySequence_Fast_ITEMS(thing);
    watch_range(watch, view->cells, view->count * WORD);
}

static int take_entries(Walker *walker, const Contents *found, View *view, Watch *watch) {
    if (!view_room(view, 2 * found->count)) return -1;
    take_contents(walker, found, view->cells, view->cells + 1, 2, watch);
    watch_shared_values(found, NULL, watch);
    view->count = 2 * found->count;
    return 0;
}

static int read_entries(Walker *walker, PyObject *thing, View *view, Watch *watch) {
    Contents found;
    dict_contents(walker, thing, &found, watch);
    return take_entries(walker, &found, view, watch);
}

static int read_members(PyObject *thing, View *view, Watch *watch) {
    PySetObject *set = (PySetObject *)thing;
    if (!view_room(view, (size_t)set->used)) return -1;
    watch_range(watch, &set->used, (set->used ? 3 : 1) * WORD); /* and the mask, and the table */
    if (!set->used) return 0;
    watch_range(watch, set->table, (size_t)(set->mask + 1) * sizeof(setentry));
    for (setentry *entry = set->table; entry <= set->table + set->mask; entry++)
        if (entry->key && entry->hash != -1) view->cells[view->count++] = entry->key;
    return 0;
}

/* ---- Numbers in C. Each returns 1 if it has read the row, and 0 if the part's `read` must. */

int read_numbers(Walker *walker, Part *part, PyObject *thing, View *view, Watch *watch) {
    const char *base = (char *)thing;
    if (part->handle) {
        PyObject *handle = thing;
        if (PyUnicode_GET_LENGTH(part->handle)) {
            TRY(attribute(walker, thing, part->handle, &handle, watch));
            if (!handle || !Py_IS_TYPE(handle, part->handle_type)) return 0;
            WATCH_FIELD(watch, handle->ob_type);
        }
        char **pointer = (char **)((char *)handle + part->handle_offset);
        WATCH_FIELD(watch, *pointer);
        if (!(base = *pointer)) return 0;
    }
    char *out = (char *)view->few;
    EACH (Source, source, part->sources) {
        const char *from = base + source->offset;
        size_t size = source->copy == COPY_BODY_TYPE ? sizeof(double) : (size_t)source->size;
        double number, mass;
        if (watch) (out == (char *)view->few ? watch_range : watch_on)(watch, from, size);
        switch (source->copy) {
        case COPY_BYTES:
            if (size == 8) memcpy(out, from, 8);
            else if (size == 4) memcpy(out, from, 4);
            else *out = *from;
            out += size;
            break;
        case COPY_NONZERO:
            *out++ = !are_same(from, "\0\0\0\0\0\0\0", size);
            break;
        case COPY_PLUS_ZERO:
            number = *(double *)from == 0 ? 0.0 : *(double *)from;
            out = (char *)memcpy(out, &number, sizeof number) + sizeof number;
            break;
        case COPY_BODY_TYPE: /* static, kinematic or dynamic */
            number = *(double *)from, mass = *(double *)(base + source->mass_offset);
            watch_range(watch, base + source->mass_offset, sizeof mass);
            *out++ = number == HUGE_VAL ? 2 : mass == HUGE_VAL;
        }
    }
    view->layout = part->layout;
    view->data = (char *)view->few;
    view->count = (size_t)(out - view->data);
    return 1;
}

/* Asks the part for the layout of such buffers. It stores `part` in place of a missing one. */
static int learn_shape(Walker *walker, Part *part, View *view, const void *key) {
    Py_buffer *buffer = &view->buffer;
    PyObject *shape = PyTuple_New(buffer->ndim);
    for (int axis = 0; shape && axis < buffer->ndim; axis++) {
        PyObject *length = PyLong_FromSsize_t(buffer->shape[axis]);
        if (length) PyTuple_SET_ITEM(shape, axis, length);
        else Py_CLEAR(shape);
    }
    PyObject *arguments =
        Py_BuildValue("snN", buffer->format ? buffer->format : "B", buffer->itemsize, shape);
    view_release(view); /* or another thread could not resize the object */
    TRY(keep(walker, arguments));
    PyObject *layout = PyObject_CallMethod(part->object, "lay_out", "O", arguments);
    TRY(keep(walker, layout));
    void *found = layout == Py_None ? (void *)part : layout_of(walker, layout);
    return found ? table_set(&walker->shapes, part, key, found) : -1;
}

static int read_buffer(Walker *walker, Part *part, PyObject *thing, View *view) {
    Py_buffer *buffer = &view->buffer;
    if (PyObject_GetBuffer(thing, buffer, PyBUF_FULL_RO) < 0) {
        if (!PyErr_ExceptionMatches(PyExc_Exception)) return -1;
        return PyErr_Clear(), 0;
    }
    view->has_buffer = true;
    if (buffer->ndim && !buffer->shape) return 0;
    uint64_t key = (uint64_t)buffer->itemsize << 8 | (uint64_t)buffer->ndim;
    for (char *code = buffer->format; code && *code; code++)
        key = (key ^ (uint8_t)*code) * 0x100000001B3u;
    for (int axis = buffer->len > 0; axis < buffer->ndim; axis++)
        key = (key ^ key >> 29 ^ (uint64_t)buffer->shape[axis] << (buffer->len > 0)) *
                  0x9E3779B97F4A7C15u +
              1;
    key += buffer->len > 0;
    void *layout = table_get(&walker->shapes, part, (void *)(uintptr_t)key);
    if (!layout) return learn_shape(walker, part, view, (void *)(uintptr_t)key);
    if (layout == part) return 0;
    view->layout = layout;
    view->count = (size_t)buffer->len;
    view->data = buffer->len ? buffer->buf : "";
    if (!buffer->len || PyBuffer_IsContiguous(buffer, 'C')) return 1;
    if (!(view->data = view->block = allocate(view->count))) return -1;
    return PyBuffer_ToContiguous(view->block, buffer, buffer->len, 'C') < 0 ? -1 : 1;
}

/* ---- Rows that a reader in Python gives. */

static bool is_atom(PyObject *thing) {
    return PyUnicode_CheckExact(thing) || PyLong_CheckExact(thing) || PyFloat_CheckExact(thing) ||
           PyBytes_CheckExact(thing) || PyComplex_CheckExact(thing) || PyCode_Check(thing);
}

/* A tuple or a text at the address of one that needed a row may fit in a cell. */
void watch_why_linked(Walker *walker, Watch *watch, PyObject *value, int depth) {
    if (is_atom(value)) {
        watch_atom(watch, value);
    } else if (watch == &walker->page_watch) { /* whose words can only be its cells */
        watch->is_broken = true;
    } else {
        WATCH_FIELD(watch, value->ob_type);
        if (!PyTuple_Check(value) || depth >= CELL_DEPTH) return;
        size_t count = (size_t)PyTuple_GET_SIZE(value);
        watch_on(watch, &((PyVarObject *)value)->ob_size, WORD);
        if (count > CELL_ITEMS) return;
        watch_range(watch, ((PyTupleObject *)value)->ob_item, count * WORD);
        for (size_t at = 0; at < count; at++)
            watch_why_linked(walker, watch, PyTuple_GET_ITEM(value, at), depth + 1);
    }
}

/* Watches an object's own memory, its attributes and its contents. */
static int watch_object(Walker *walker, PyObject *thing, Watch *watch) {
    PyTypeObject *type = Py_TYPE(thing);
    if (is_atom(thing)) return watch_atom(watch, thing), 0;
    watch->is_broken |= type->tp_itemsize && !PyTuple_Check(thing) && !PyType_Check(thing);
    WATCH_FIELD(watch, thing->ob_type);
    bool is_plain = type == &PyList_Type || type == &PyTuple_Type || type == &PyDict_Type ||
                    type == &PySet_Type;
    if (type == &_PyWeakref_RefType) WATCH_FIELD(watch, ((PyWeakReference *)thing)->wr_object);
    else if (!is_plain) watch_range(watch, thing + 1, (size_t)type->tp_basicsize - sizeof *thing);
    for (int is_contents = is_plain || !type->tp_dictoffset; is_contents < 2; is_contents++) {
        View view;
        Contents found;
        int status = 0;
        view_start(&view);
        if (!is_contents)
            status = attributes(walker, thing, &found, watch) ||
                     take_entries(walker, &found, &view, watch);
        else if (PyDict_Check(thing)) status = read_entries(walker, thing, &view, watch);
        else if (PyAnySet_Check(thing)) status = read_members(thing, &view, watch);
        else if (PyList_Check(thing) || PyTuple_Check(thing)) read_items(thing, &view, watch);
        for (size_t at = 0; !status && at < view.count; at++)
            if (is_atom(view.cells[at])) watch_atom(watch, view.cells[at]);
        view_release(&view);
        if (status) return -1;
    }
    return 0;
}

/* Follows the part's `watch`. What no watched word points to could be freed unseen, and is refused.
 */
static int watch_sources(Walker *walker, Part *part, PyObject *thing, Watch *watch) {
    PyObject *given = PyObject_CallOneArg(part->watch, thing);
    PyObject *sources = given ? PySequence_List(given) : NULL;
    Py_XDECREF(given);
    if (!sources) {
        if (!PyErr_ExceptionMatches(PyExc_Exception)) return -1;
        return check(watch, -1), 0;
    }
    int status = 0;
    for (Py_ssize_t at = 0; !status && !watch->is_broken && at < PyList_GET_SIZE(sources); at++) {
        PyObject *source = PyList_GET_ITEM(sources, at), *value;
        if (Py_IS_TYPE(source, walker->attribute_type)) {
            status = attribute(walker, thing, PyTuple_GET_ITEM(source, 0), &value, watch);
            watch->is_broken |= status || !value;
        } else if (Py_IS_TYPE(source, walker->memory_type)) {
            char *address = PyLong_AsVoidPtr(PyTuple_GET_ITEM(source, 0));
            size_t offset = PyLong_AsSize_t(PyTuple_GET_ITEM(source, 1));
            size_t size = PyLong_AsSize_t(PyTuple_GET_ITEM(source, 2));
            if (PyErr_Occurred() || !address || !watch_has(watch, address)) check(watch, -1);
            else watch_range(watch, address + offset, size);
        } else if (source == thing || watch_has(watch, source)) {
            status = watch_object(walker, source, watch);
        } else {
            watch->is_broken = true;
        }
    }
    Py_DECREF(sources);
    return status;
}

/* Returns the part's row for an object on which `read` has just raised an error. */
static PyObject *failed_row(Part *part) {
    if (!PyErr_ExceptionMatches(PyExc_Exception)) return NULL;
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback) PyException_SetTraceback(error, traceback);
    PyObject *row = PyObject_CallMethod(part->object, "failed", "(O)", error);
    Py_XDECREF(type);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
    return row;
}

static int take_scopes(Walker *walker, PyObject *scopes, View *view) {
    view->scope_count = (size_t)PyList_GET_SIZE(scopes);
    if (!(view->scopes = view->scope_block = allocate((view->scope_count + 1) * sizeof(Scope *))))
        return -1;
    for (size_t at = 0; at < view->scope_count; at++)
        if (!(view->scopes[at] = scope_of(walker, PyList_GET_ITEM(scopes, at)))) return -1;
    return 0;
}

static int call_reader(Walker *walker, Part *part, PyObject *thing, View *view, Watch *watch) {
    if (watch && part->how == CALL && part->watch) TRY(watch_sources(walker, part, thing, watch));
    else if (watch) watch->is_broken = true;
    PyObject *row = PyObject_CallOneArg(part->read, thing);
    if (!row && watch) watch->is_broken = true;
    if (!row && !(row = failed_row(part))) return -1;
    int status = PyList_Append(walker->alive, row);
    Py_DECREF(row);
    TRY(status);
    Py_ssize_t size = PyTuple_Check(row) ? PyTuple_GET_SIZE(row) : 0;
    PyObject *cells = size > 1 ? PyTuple_GET_ITEM(row, 1) : Py_None;
    if (PyBytes_CheckExact(cells)) {
        view->data = PyBytes_AS_STRING(cells);
        view->count = (size_t)PyBytes_GET_SIZE(cells);
    } else if (PyList_Check(cells) || PyTuple_Check(cells)) {
        read_items(cells, view, NULL);
        view->is_safe = !part->is_set; /* which is copied, to be sorted */
    } else {
        return PyErr_SetString(PyExc_TypeError, "a row is a layout, and a list or bytes"), -1;
    }
    if (size > 2) TRY(take_scopes(walker, PyTuple_GET_ITEM(row, 2), view));
    return (view->layout = layout_of(walker, PyTuple_GET_ITEM(row, 0))) ? 0 : -1;
}

/* Returns 1 if it has read the row, and 0 if the part's `read` must. */
static int read_natively(Walker *walker, Part *part, PyObject *thing, View *view, Watch *watch) {
    Contents found;
    view->layout = part->layout;
    switch (part->how) {
    case CONSTANT:
        read_items(part->values, view, NULL);
        return view->is_safe = true;
    case ATTRIBUTES:
        TRY(attributes(walker, thing, &found, watch));
        TRY(read_named(walker, part, &found, view, watch));
        if (!view->is_pinned) note_shared_keys(part, thing, &found); /* or Python has run */
        return 1;
    case KEYS_AS_NAMES:
        dict_contents(walker, thing, &found, watch);
        return read_named(walker, part, &found, view, watch) < 0 ? -1 : 1;
    case SLOTS:
        return read_slots(walker, part, thing, view, watch) < 0 ? -1 : 1;
    case ITEMS:
        return read_items(thing, view, watch), 1;
    case ENTRIES:
        return read_entries(walker, thing, view, watch) < 0 ? -1 : 1;
    case MEMBERS:
        return read_members(thing, view, watch) < 0 ? -1 : 1;
    case NUMBERS:
        return read_numbers(walker, part, thing, view, watch);
    case BUFFER:
        return read_buffer(walker, part, thing, view);
    default:
        return 0;
    }
}

/* The caller owns `thing`, has started the view, and releases it whatever this returns. */
int view_read(Walker *walker, Part *part, PyObject *thing, View *view, Watch *watch) {
    int is_read = read_natively(walker, part, thing, view, watch);
    TRY(is_read);
    if (!is_read) {
        view_release(view);
        TRY(call_reader(walker, part, thing, view, watch));
    }
    if (!view->scopes)
        view->scopes = view->layout->scopes, view->scope_count = view->layout->scope_count;
    if (view->data || !view->count || view->scope_count) return 0;
    return PyErr_SetString(PyExc_TypeError, "a row has cells, and its layout has none"), -1;
}
