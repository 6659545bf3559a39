/* The module `_walker`. _walker.pyi describes it. */
#include "walker.h"

#include <stddef.h>
#include <structmember.h>

static PyObject *imported(Walker *walker, const char *module_name, const char *name) {
    PyObject *module = PyErr_Occurred() ? NULL : PyImport_ImportModule(module_name);
    PyObject *found = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return keep(walker, found) < 0 ? NULL : found;
}

static int set_up(Walker *walker, PyObject *arguments) {
    PyObject *root;
    Py_ssize_t limits[LIMITS];
    int wants_layout;
    if (!PyArg_ParseTuple(arguments, "OOOO!(O!Y)O!(nnn)(O!O!)p", &walker->readings, &root,
                          &walker->make_ties, &PyTuple_Type, &walker->folders, &PyDict_Type,
                          &walker->paths, &walker->marks, &PyDict_Type, &walker->relied_on,
                          &limits[0], &limits[1], &limits[2], &PyType_Type, &walker->attribute_type,
                          &PyType_Type, &walker->memory_type, &wants_layout))
        return -1;
    if (!(walker->kept = PyList_New(0)) || !(walker->alive = PyList_New(0)) ||
        !(walker->asked = PyList_New(0)))
        return -1;
    TRY(keep(walker, Py_NewRef(arguments)));
    for (int limit = 0; limit < LIMITS; limit++) walker->limits[limit] = (size_t)limits[limit];
    walker->mark_count = (size_t)PyByteArray_GET_SIZE(walker->marks);
    walker->shortest_folder = SIZE_MAX;
    for (Py_ssize_t at = 0; at < PyTuple_GET_SIZE(walker->folders); at++) {
        Py_ssize_t size = PyBytes_Size(PyTuple_GET_ITEM(walker->folders, at));
        TRY(size);
        walker->shortest_folder = Py_MIN(walker->shortest_folder, (size_t)size);
    }
    walker->knows_layout = wants_layout && can_know_layout();
    walker->can_walk = true;
    walker->hash = imported(walker, "xxhash", "xxh3_64_intdigest");
    return walker->hash && (walker->root = scope_of(walker, root)) ? 0 : -1;
}

static PyObject *walker_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(options)) {
    PyObject *walker = type->tp_alloc(type, 0);
    if (walker && set_up((Walker *)walker, arguments) < 0) Py_CLEAR(walker);
    return walker;
}

static void walker_free(PyObject *object) {
    Walker *w = (Walker *)object;
    if (w->weak_references) PyObject_ClearWeakRefs(object);
    forget_world(w);
    EACH_VALUE (Reading, reading, w->types)
        for (size_t at = 0; at < reading->part_count; at++) free(reading->parts[at].sources.data);
    EACH_VALUE (Sheet, first, w->sheets)
        for (Sheet *sheet = first; sheet; sheet = sheet->more) {
            free(sheet->body.data);
            Py_XDECREF(sheet->page.segment);
        }
    EACH (void *, block, w->blocks) free(*block);
    Table *tables[] = {&w->scopes, &w->layouts, &w->names,         &w->shapes, &w->types,
                       &w->sheets, &w->cells,   &w->opaque_fields, &w->nodes};
    for (size_t at = 0; at < Py_ARRAY_LENGTH(tables); at++) free(tables[at]->slots);
    Array *arrays[] = {&w->blocks,
                       &w->queue,
                       &w->last_queue,
                       &w->used_sheets,
                       &w->used_layouts,
                       &w->last_layouts,
                       &w->used_pages,
                       &w->scratch,
                       &w->patch,
                       &w->plan.entries,
                       &w->plan.links,
                       &w->plan.guards,
                       &w->plan.owners,
                       &w->watch.words,
                       &w->watch.atoms,
                       &w->watch.links,
                       &w->page_watch.words,
                       &w->page_watch.atoms,
                       &w->page_watch.links};
    for (size_t at = 0; at < Py_ARRAY_LENGTH(arrays); at++) free(arrays[at]->data);
    for (int turn = 0; turn < TURNS; turn++) free(w->waiting[turn].data);
    Py_XDECREF(w->definitions.segment);
    Py_XDECREF(w->alive);
    Py_XDECREF(w->asked);
    Py_XDECREF(w->kept);
    Py_TYPE(object)->tp_free(object);
}

static PyObject *walker_walk(PyObject *walker, PyObject *top) {
    return walk((Walker *)walker, top);
}

static PyObject *walker_number_of(PyObject *walker, PyObject *thing) {
    return PyLong_FromUnsignedLong(number_of((Walker *)walker, thing));
}

static int add_unread(PyObject *rows, Node *node, size_t part) {
    PyObject *row = PyTuple_Pack(2, node->thing, node->reading->parts[part].object);
    int status = row ? PyList_Append(rows, row) : -1;
    Py_XDECREF(row);
    return status;
}

static PyObject *walker_unread(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    Walker *walker = (Walker *)object;
    PyObject *rows = PyList_New(0);
    int status = rows ? 0 : -1;
    for (size_t at = walker->next; at < COUNT(walker->queue, Node *); at++) {
        Node *node = ITEMS(walker->queue, Node *)[at];
        for (size_t part = 0; part < node->reading->part_count; part++)
            status = status || add_unread(rows, node, part);
    }
    for (int turn = 1; turn < TURNS; turn++) {
        Waiting *waiting = ITEMS(walker->waiting[turn], Waiting);
        for (size_t at = turn == walker->turn ? walker->next_waiting : 0;
             at < COUNT(walker->waiting[turn], Waiting); at++)
            status = status || add_unread(rows, waiting[at].node, waiting[at].part);
    }
    if (status) Py_CLEAR(rows);
    return rows;
}

static PyTypeObject walker_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "simreplay.statediff.capture._walker.Walker",
    .tp_basicsize = sizeof(Walker),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = walker_new,
    .tp_dealloc = walker_free,
    .tp_weaklistoffset = offsetof(Walker, weak_references),
    .tp_methods =
        (PyMethodDef[]){
            {"walk", walker_walk, METH_O, NULL},
            {"number_of", walker_number_of, METH_O, NULL},
            {"unread", walker_unread, METH_NOARGS, NULL},
            {0},
        },
    .tp_members =
        (PyMemberDef[]){
            {"found_opaque", T_BOOL, offsetof(Walker, found_opaque), 0, NULL},
            {"found_not_finite", T_BOOL, offsetof(Walker, found_not_finite), 0, NULL},
            {"walks", T_UINT, offsetof(Walker, stamp), READONLY, NULL},
            {"rows_read", T_PYSSIZET, offsetof(Walker, rows_read), READONLY, NULL},
            {0},
        },
};

static PyMethodDef functions[] = {{"probe", probe_cells, METH_VARARGS, NULL}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_walker", .m_size = -1,
                             .m_methods = functions};

PyMODINIT_FUNC PyInit__walker(void) {
    PyObject *made = PyModule_Create(&module);
    if (made && PyModule_AddType(made, &walker_type) < 0) Py_CLEAR(made);
    return made;
}
