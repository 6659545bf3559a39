/* The per-frame work of writing and reading a state: its changes, and its sketch's syndromes. */
#pragma once

#include "../../../statediff/capture/c/containers.h"

typedef struct {
    const char *data;
    size_t size, start; /* `start` is its offset in the snapshot */
} Segment;

/* module.c */
bool are_segments(PyObject *list);
Segment segment_at(PyObject *list, size_t index, size_t start);
Segment *all_segments(PyObject *list); /* to be freed */
size_t partner(const Segment *old, size_t count, size_t expected, Segment new, bool are_aligned);

PyObject *segment_changes(PyObject *module, PyObject *arguments);
PyObject *apply_changes(PyObject *module, PyObject *arguments);
extern PyTypeObject coder_type;
