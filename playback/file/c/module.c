/* The module `_encoder`, and the pairing of two snapshots' segments. */
#include "encoder.h"

enum { SEGMENT_NAME = 8, REACH = 2048 };

Segment segment_at(PyObject *list, size_t index, size_t start) {
    PyObject *bytes = PyList_GET_ITEM(list, index);
    return (Segment){PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes), start};
}

/* The old segment that is this very one or, failing that, the nearest of the same sheet. */
size_t partner(const Segment *old, size_t count, size_t expected, Segment new, bool are_aligned) {
    size_t best = SIZE_MAX;
    for (size_t off = 0; off < 2 * count && off < REACH; off++) {
        size_t at = off % 2 ? expected - (off + 1) / 2 : expected + off / 2;
        if (at >= count) continue;
        if (old[at].data == new.data) return at;
        bool is_named = Py_MIN(old[at].size, new.size) >= SEGMENT_NAME &&
                        !memcmp(old[at].data, new.data, SEGMENT_NAME);
        if (is_named && are_aligned) return at;
        if (is_named && best == SIZE_MAX) best = at;
    }
    return best == SIZE_MAX ? Py_MIN(expected, count - 1) : best;
}

bool are_segments(PyObject *list) {
    bool is_right = PyList_Check(list);
    for (Py_ssize_t at = 0; is_right && at < PyList_GET_SIZE(list); at++)
        is_right = PyBytes_Check(PyList_GET_ITEM(list, at));
    if (!is_right) PyErr_SetString(PyExc_TypeError, "segments are a list of bytes");
    return is_right;
}

Segment *all_segments(PyObject *list) {
    size_t count = (size_t)PyList_GET_SIZE(list);
    Segment *found = allocate((count + 1) * sizeof *found);
    for (size_t at = 0; found && at < count; at++)
        found[at] = segment_at(list, at, at ? found[at - 1].start + found[at - 1].size : 0);
    return found;
}

static PyMethodDef functions[] = {{"changes", segment_changes, METH_VARARGS, NULL},
                                  {"apply", apply_changes, METH_VARARGS, NULL},
                                  {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_encoder", .m_size = -1,
                             .m_methods = functions};

PyMODINIT_FUNC PyInit__encoder(void) {
    PyObject *made = PyModule_Create(&module);
    if (made && PyModule_AddType(made, &coder_type) < 0) Py_CLEAR(made);
    return made;
}
