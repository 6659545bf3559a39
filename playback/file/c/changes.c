/* A snapshot as what changed since the last: new bytes, and ranges of the old ones to copy. */
#include "encoder.h"

enum { LEAST_COPY = 16, FIRST_SEARCH = 48, REACH = 2048 }; /* bytes */

typedef struct {
    uint32_t added, from, copied;
} Step;

typedef struct {
    Array steps, added;
    size_t pending; /* how many of the added bytes are in no step yet */
} Changes;

static int copy(Changes *changes, size_t from, size_t size) {
    Step *last =
        changes->steps.size ? ITEMS(changes->steps, Step) + COUNT(changes->steps, Step) - 1 : NULL;
    if (last && !changes->pending && last->from + last->copied == from)
        return last->copied += (uint32_t)size, 0;
    Step step = {(uint32_t)changes->pending, (uint32_t)from, (uint32_t)size};
    changes->pending = 0;
    return PUSH(changes->steps, step);
}

static int add(Changes *changes, const char *data, size_t size) {
    changes->pending += size;
    return array_add(&changes->added, data, size);
}

static inline bool are_16_same(const char *one, const char *other) {
    uint64_t a[2], b[2];
    memcpy(a, one, sizeof a), memcpy(b, other, sizeof b);
    return !((a[0] ^ b[0]) | (a[1] ^ b[1]));
}

static inline bool match_at(Segment old, size_t at, const char *wanted) {
    return at < old.size && old.size - at >= LEAST_COPY && are_16_same(old.data + at, wanted);
}

/* Finds these bytes near where they were expected, or where the change of size would put them. */
static size_t search(Segment old, size_t expected, size_t from_end, const char *wanted,
                     size_t *effort) {
    if (match_at(old, from_end, wanted)) return from_end;
    for (size_t off = 1; off < REACH && *effort && (off <= expected || expected + off < old.size);
         off++, --*effort) {
        if (match_at(old, expected - off, wanted)) return expected - off;
        if (match_at(old, expected + off, wanted)) return expected + off;
    }
    return expected;
}

/* `there` is the place in the old segment that goes with `at`. Either may wrap around below 0. */
static int compare_segments(Changes *changes, Segment old, Segment new) {
    size_t done = 0, at = 0, there = 0, patience = FIRST_SEARCH, effort = REACH + new.size / 64;
    while (at + LEAST_COPY <= new.size) {
        if (at - done >= patience && old.size != new.size) {
            there = search(old, there, at + old.size - new.size, new.data + at, &effort);
            patience *= 2;
        }
        if (!match_at(old, there, new.data + at)) {
            size_t stride = 8 + (at - done) / 32; /* among moving floats there is nothing to find */
            at += stride, there += stride;
            continue;
        }
        while (at > done && there && new.data[at - 1] == old.data[there - 1]) at--, there--;
        size_t size = LEAST_COPY, most = Py_MIN(new.size - at, old.size - there);
        while (size + 16 <= most && are_16_same(new.data + at + size, old.data + there + size))
            size += 16;
        while (size < most && new.data[at + size] == old.data[there + size]) size++;
        TRY(add(changes, new.data + done, at - done));
        TRY(copy(changes, old.start + there, size));
        done = at += size, there += size, patience = FIRST_SEARCH;
    }
    return add(changes, new.data + done, new.size - done);
}

static int find_changes(Changes *changes, const Segment *old, size_t count, PyObject *segments) {
    size_t expected = 0, total = (size_t)PyList_GET_SIZE(segments);
    for (size_t at = 0; at < total; at++) {
        Segment new = segment_at(segments, at, 0);
        if (!count) {
            TRY(add(changes, new.data, new.size));
            continue;
        }
        size_t found = partner(old, count, expected, new, count == total);
        TRY(old[found].data == new.data ? copy(changes, old[found].start, new.size)
                                        : compare_segments(changes, old[found], new));
        expected = found + 1;
    }
    Step last = {(uint32_t)changes->pending, 0, 0};
    return last.added ? PUSH(changes->steps, last) : 0;
}

PyObject *segment_changes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *before, *now, *packed = NULL;
    if (!PyArg_UnpackTuple(arguments, "changes", 2, 2, &before, &now) || !are_segments(before) ||
        !are_segments(now))
        return NULL;
    size_t count = (size_t)PyList_GET_SIZE(before);
    Segment *old = all_segments(before);
    if (!old) return NULL;
    static Changes changes; /* its memory is used again */
    changes.steps.size = changes.added.size = changes.pending = 0;
    if (!find_changes(&changes, old, count, now)) {
        uint32_t steps = (uint32_t)COUNT(changes.steps, Step);
        size_t size = sizeof steps + changes.steps.size + changes.added.size;
        if ((packed = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size))) {
            Array out = {PyBytes_AS_STRING(packed), 0, size};
            array_put(&out, &steps, sizeof steps);
            array_add(&out, changes.steps.data, changes.steps.size);
            array_add(&out, changes.added.data, changes.added.size);
        }
    }
    free(old);
    return packed;
}

/* None if the changes are malformed, which the plain twin then words. */
PyObject *apply_changes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *old, *changes;
    Py_ssize_t old_size, size, most;
    if (!PyArg_ParseTuple(arguments, "y#y#n", &old, &old_size, &changes, &size, &most)) return NULL;
    uint32_t count = UINT32_MAX;
    if (size >= 4) memcpy(&count, changes, 4);
    uint64_t first = 4 + (uint64_t)count * sizeof(Step), end = first, total = 0;
    if (first > (uint64_t)size) Py_RETURN_NONE;
    Step step;
    for (size_t at = 4; at < first; at += sizeof step) {
        memcpy(&step, changes + at, sizeof step);
        end += step.added, total += (uint64_t)step.added + step.copied;
        if ((uint64_t)step.from + step.copied > (uint64_t)old_size) Py_RETURN_NONE;
    }
    if (end > (uint64_t)size || total > (uint64_t)most) Py_RETURN_NONE;
    PyObject *made = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)total);
    if (!made) return NULL;
    char *to = PyBytes_AS_STRING(made);
    for (size_t at = 4, added = (size_t)first; at < first; at += sizeof step) {
        memcpy(&step, changes + at, sizeof step);
        memcpy(to, changes + added, step.added);
        memcpy(to + step.added, old + step.from, step.copied);
        added += step.added, to += (size_t)step.added + step.copied;
    }
    return made;
}
