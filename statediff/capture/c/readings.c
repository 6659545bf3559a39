/* Copies what readings.py and parts.py say of a type into structs. All of this calls Python. */
#include "walker.h"

#include <structmember.h>

int keep(Walker *walker, PyObject *object) {
    int status = object ? PyList_Append(walker->kept, object) : -1;
    Py_XDECREF(object);
    return status;
}

/* Returns an attribute that the walker keeps alive, or NULL. It does nothing after an error. */
static PyObject *get(Walker *walker, PyObject *object, const char *name) {
    PyObject *value = PyErr_Occurred() ? NULL : PyObject_GetAttrString(object, name);
    return keep(walker, value) < 0 ? NULL : value;
}

static PyObject *get_optional(Walker *walker, PyObject *object, const char *name) {
    PyObject *value = get(walker, object, name);
    return value == Py_None ? NULL : value;
}

static PyObject *get_typed(Walker *walker, PyObject *object, const char *name, PyTypeObject *type) {
    PyObject *value = get(walker, object, name);
    if (!value || PyObject_TypeCheck(value, type)) return value;
    return PyErr_Format(PyExc_TypeError, "%s is not a %s", name, type->tp_name);
}

/* The caller checks for an error. */
static uint32_t get_number(PyObject *object, const char *name) {
    PyObject *value = PyErr_Occurred() ? NULL : PyObject_GetAttrString(object, name);
    unsigned long number = value ? PyLong_AsUnsignedLong(value) : 0;
    Py_XDECREF(value);
    return PyErr_Occurred() ? 0 : (uint32_t)number;
}

static void *new_block(Walker *walker, size_t size) {
    void *block = array_reserve(&walker->blocks, sizeof(void *)) < 0 ? NULL : allocate(size);
    if (block) array_put(&walker->blocks, &block, sizeof block);
    return block;
}

Scope *scope_of(Walker *walker, PyObject *object) {
    Scope *scope = table_get(&walker->scopes, object, NULL);
    if (scope) return scope;
    if (keep(walker, Py_NewRef(object)) < 0 || !(scope = new_block(walker, sizeof *scope)))
        return NULL;
    *scope = (Scope){object, get_number(object, "ignored")};
    return PyErr_Occurred() || table_set(&walker->scopes, object, NULL, scope) < 0 ? NULL : scope;
}

Layout *layout_of(Walker *walker, PyObject *object) {
    Layout *layout = table_get(&walker->layouts, object, NULL);
    if (layout) return layout;
    if (keep(walker, Py_XNewRef(object)) < 0) return NULL;
    PyObject *scopes = get_typed(walker, object, "scopes", &PyTuple_Type);
    size_t count = scopes ? (size_t)PyTuple_GET_SIZE(scopes) : 0;
    if (!scopes || !(layout = new_block(walker, sizeof *layout + count * sizeof(Scope *))))
        return NULL;
    layout->definition = get_typed(walker, object, "definition", &PyBytes_Type);
    layout->id = get_number(object, "id");
    layout->scope_count = count;
    for (size_t at = 0; at < count && !PyErr_Occurred(); at++)
        if ((layout->scopes[at] = scope_of(walker, PyTuple_GET_ITEM(scopes, at))))
            layout->ignores_some |= layout->scopes[at]->is_ignored;
    return PyErr_Occurred() || table_set(&walker->layouts, object, NULL, layout) < 0 ? NULL
                                                                                     : layout;
}

Names *new_names(Walker *walker, Part *part, PyObject *const *names, size_t count,
                 const void *key) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)count), *layout, *kept;
    for (size_t at = 0; tuple && at < count; at++)
        PyTuple_SET_ITEM(tuple, at, Py_NewRef(names[at]));
    if (keep(walker, tuple) < 0) return NULL;
    PyObject *pair = PyObject_CallMethod(part->object, "lay_out", "(O)", tuple);
    if (keep(walker, pair) < 0 || !PyArg_ParseTuple(pair, "OS", &layout, &kept)) return NULL;
    Names *made = new_block(walker, sizeof *made);
    if (!made || !(made->layout = layout_of(walker, layout))) return NULL;
    made->names = tuple;
    made->kept = PyBytes_AS_STRING(kept);
    made->keeps_all = made->layout->scope_count == count;
    return table_set(&walker->names, part, key, made) < 0 ? NULL : made;
}

Sheet *new_sheet(Walker *walker, uint32_t key, uint32_t index, uint32_t depth) {
    Sheet *sheet = new_block(walker, sizeof *sheet);
    if (sheet) sheet->key = key, sheet->index = index, sheet->depth = depth;
    return sheet;
}

/* Types of one name share their sheets. */
Sheet *first_sheet(Walker *walker, uint32_t key, uint32_t index, uint32_t depth) {
    void *first = (void *)(uintptr_t)key, *second = (void *)(uintptr_t)(index << 8 | depth);
    Sheet *sheet = table_get(&walker->sheets, first, second);
    if (sheet || !(sheet = new_sheet(walker, key, index, depth))) return sheet;
    return table_set(&walker->sheets, first, second, sheet) < 0 ? NULL : sheet;
}

static int take_slots(Walker *walker, Part *part) {
    PyObject *slots = get_typed(walker, part->object, "slots", &PyTuple_Type), *name, *slot;
    if (!slots) return -1;
    TRY(keep(walker, part->values = PyTuple_New(PyTuple_GET_SIZE(slots))));
    for (Py_ssize_t at = 0; at < PyTuple_GET_SIZE(slots); at++) {
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(slots, at), "OO", &name, &slot)) return -1;
        PyTuple_SET_ITEM(part->values, at, Py_NewRef(name));
        bool is_member = Py_IS_TYPE(slot, &PyMemberDescr_Type);
        PyMemberDef *member = is_member ? ((PyMemberDescrObject *)slot)->d_member : NULL;
        if (!member || (member->type != T_OBJECT && member->type != T_OBJECT_EX)) {
            part->how = CALL;
            continue;
        }
        Source source = {.offset = member->offset, .empty_is_none = member->type == T_OBJECT};
        TRY(PUSH(part->sources, source));
    }
    return 0;
}

/* Returns whether the memory of a sample gives what its properties do. */
static int agrees(Walker *walker, Part *part, PyObject *sample) {
    if (part->handle && PyUnicode_GET_LENGTH(part->handle) && !part->handle_type) {
        PyObject *handle = PyObject_GetAttr(sample, part->handle);
        TRY(keep(walker, handle));
        part->handle_type = Py_TYPE(handle);
    }
    PyObject *row = PyObject_CallOneArg(part->read, sample), *layout, *data;
    if (keep(walker, row) < 0 || !PyArg_ParseTuple(row, "OS", &layout, &data)) return -1;
    View view;
    view_start(&view);
    int is_read = read_numbers(walker, part, sample, &view, NULL);
    if (is_read <= 0 || view.count != (size_t)PyBytes_GET_SIZE(data)) return is_read < 0 ? -1 : 0;
    return are_same(view.data, PyBytes_AS_STRING(data), view.count);
}

static int take_numbers(Walker *walker, Part *part) {
    PyObject *sources = get_typed(walker, part->object, "sources", &PyTuple_Type);
    PyObject *handle = get_optional(walker, part->object, "handle");
    if (PyErr_Occurred()) return -1;
    if (handle && !PyArg_ParseTuple(handle, "Un", &part->handle, &part->handle_offset)) return -1;
    for (Py_ssize_t at = 0; at < PyTuple_GET_SIZE(sources); at++) {
        Source source;
        int copy;
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(sources, at), "nin", &source.offset, &copy,
                              &source.size))
            return -1;
        source.copy = (Copy)copy;
        TRY(PUSH(part->sources, source));
    }
    PyObject *samples = PyObject_CallMethod(part->object, "samples", NULL);
    TRY(keep(walker, samples));
    int is_right = PyTuple_GET_SIZE(sources) <= FEW && PyList_Check(samples);
    for (Py_ssize_t at = 0; is_right > 0 && at < PyList_GET_SIZE(samples); at++)
        is_right = agrees(walker, part, PyList_GET_ITEM(samples, at));
    if (!is_right) part->how = CALL;
    return is_right;
}

static int take_constants(Walker *walker, Part *part, PyObject *thing) {
    PyObject *row = PyObject_CallOneArg(part->read, thing), *layout, *cells;
    if (keep(walker, row) < 0 || !PyArg_ParseTuple(row, "OO|O", &layout, &cells, &layout))
        return -1;
    return keep(walker, part->values = PySequence_Tuple(cells));
}

static int take_part(Walker *walker, Part *part, PyObject *object, PyObject *thing) {
    part->object = object;
    part->how = (How)get_number(object, "native");
    part->turn = (int)(get_number(object, "turn") % TURNS);
    part->is_set = get_number(object, "is_set");
    part->is_motion = get_number(object, "is_motion");
    part->read = get(walker, object, "read");
    part->watch = get_optional(walker, object, "watch");
    if (PyErr_Occurred()) return -1;
    bool has_one_layout = part->how == CONSTANT || (part->how >= ITEMS && part->how <= NUMBERS);
    if (has_one_layout && !(part->layout = layout_of(walker, get(walker, object, "layout"))))
        return -1;
    if (part->how == CONSTANT) return take_constants(walker, part, thing);
    if (part->how == NUMBERS) return take_numbers(walker, part);
    return part->how == SLOTS ? take_slots(walker, part) : 0;
}

Reading *new_reading(Walker *walker, PyObject *thing, Scope *scope) {
    PyObject *object = PyObject_CallFunctionObjArgs(walker->readings, thing, scope->object, NULL);
    if (keep(walker, object) < 0) return NULL;
    PyTypeObject *type = (PyTypeObject *)get_typed(walker, object, "kind", &PyType_Type);
    PyObject *parts = get_typed(walker, object, "parts", &PyTuple_Type);
    if (!parts) return NULL;
    Reading *reading = table_get(&walker->types, type, scope); /* if its class has just changed */
    size_t count = (size_t)PyTuple_GET_SIZE(parts);
    if (reading || !(reading = new_block(walker, sizeof *reading + count * sizeof(Part))))
        return reading;
    reading->type = type;
    reading->object = object;
    reading->key = get_number(object, "key");
    reading->is_copied = get_number(object, "is_copied");
    reading->has_label = get_number(object, "has_label");
    reading->is_opaque = get_number(object, "is_opaque");
    reading->cell_start = get_optional(walker, object, "cell_start");
    reading->part_count = count;
    if (PyErr_Occurred() || table_set(&walker->types, type, scope, reading) < 0) return NULL;
    for (uint32_t at = 0; at < count; at++) {
        Part *part = &reading->parts[at];
        if (take_part(walker, part, PyTuple_GET_ITEM(parts, at), thing) < 0) return NULL;
        part->can_watch =
            walker->knows_layout && (part->how == CALL ? part->watch != NULL : part->how != BUFFER);
        if (!(part->sheets[0] = first_sheet(walker, reading->key, at, 0))) return NULL;
    }
    return reading;
}
