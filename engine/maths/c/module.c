/* The module `_portable`: the functions' addresses, and the means to put them in a library. */
#include <Python.h>

#include "maths.h"

// clang-format off
#define OF_ONE(X) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(exp) X(exp2) \
                  X(log) X(log10) X(sinh) X(cosh) X(tanh) X(log1p) X(expm1) X(cbrt) \
                  X(asinh) X(acosh) X(atanh)
#define OF_TWO(X) X(atan2) X(hypot) X(pow)
// clang-format on

/* Flips the last bit, as another machine's library may. Exact results are the same everywhere. */
static double nudged(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits ^= isfinite(x) && (bits & 0xffff);
    memcpy(&x, &bits, sizeof bits);
    return x;
}

#define NUDGED_OF_ONE(f)                                                                           \
    static double nudged_##f(double x) { return nudged(portable_##f(x)); }
#define NUDGED_OF_TWO(f)                                                                           \
    static double nudged_##f(double x, double y) { return nudged(portable_##f(x, y)); }
OF_ONE(NUDGED_OF_ONE)
OF_TWO(NUDGED_OF_TWO)

static void nudged_sincos(double x, double *sine, double *cosine) {
    *sine = nudged_sin(x), *cosine = nudged_cos(x);
}

#define ENTRY(f) {#f, (void (*)(void))portable_##f, (void (*)(void))nudged_##f},
static const struct {
    const char *name;
    void (*portable)(void), (*nudged)(void);
} FUNCTIONS[] = {OF_ONE(ENTRY) OF_TWO(ENTRY) ENTRY(sincos)};

static PyObject *functions(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    PyObject *found = PyDict_New();
    for (size_t at = 0; found && at < sizeof FUNCTIONS / sizeof *FUNCTIONS; at++) {
        unsigned long long portable = (uintptr_t)FUNCTIONS[at].portable;
        unsigned long long flipped = (uintptr_t)FUNCTIONS[at].nudged;
        PyObject *both = Py_BuildValue("KK", portable, flipped);
        if (!both || PyDict_SetItemString(found, FUNCTIONS[at].name, both) < 0) Py_CLEAR(found);
        Py_XDECREF(both);
    }
    return found;
}

static void append_import(void *context, const char *name, void **slot) {
    PyObject **list = context;
    PyObject *item = *list ? Py_BuildValue("yN", name, PyLong_FromVoidPtr(slot)) : NULL;
    if (!item || PyList_Append(*list, item) < 0) Py_CLEAR(*list);
    Py_XDECREF(item);
}

static PyObject *imports(PyObject *Py_UNUSED(module), PyObject *address) {
    void *inside = PyLong_AsVoidPtr(address);
    PyObject *list = PyErr_Occurred() ? NULL : PyList_New(0);
    list_imports(inside, append_import, &list);
    return list;
}

static PyObject *swap(PyObject *Py_UNUSED(module), PyObject *arguments) {
    unsigned long long address, function;
    if (!PyArg_ParseTuple(arguments, "KK", &address, &function)) return NULL;
    void **slot = (void **)(uintptr_t)address, *before = *slot;
    if (write_slot(slot, (void *)(uintptr_t)function)) return PyLong_FromVoidPtr(before);
    return PyErr_Format(PyExc_OSError, "the system does not let a library's imports be changed");
}

static PyMethodDef methods[] = {{"functions", functions, METH_NOARGS, NULL},
                                {"imports", imports, METH_O, NULL},
                                {"swap", swap, METH_VARARGS, NULL},
                                {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_portable", .m_size = -1,
                             .m_methods = methods};

PyMODINIT_FUNC PyInit__portable(void) {
    prepare_angles();
    prepare_powers();
    return PyModule_Create(&module);
}
