/* The walk: it keeps a node for each object, visits them breadth first, and joins the segments. */
#include "links.h"

enum { SPARE = 8192 }; /* layouts, labels and the like that may be kept beyond twice the first */

/* ---- Nodes. */

Node *new_node(PyObject *thing, Reading *reading) {
    Node *node = allocate(sizeof *node + reading->part_count * sizeof(Row));
    if (node) node->thing = thing, node->reading = reading;
    return node;
}

static void free_node(Walker *walker, Node *node) {
    Slot *slot = table_slot(&walker->nodes, node->thing, NULL);
    if (slot->value == node) table_remove(&walker->nodes, slot);
    clear_rows(node);
    free(node);
}

int link_to(Writer *writer, PyObject *thing, Reading *reading, uint32_t *number) {
    Walker *walker = writer->walker;
    TRY(array_reserve(&walker->queue, sizeof(Node *)));
    Node *node = table_get(&walker->nodes, thing, NULL);
    if (walker->plan.entry) {
        if (!(node = rebind(walker, thing, reading, node))) return PLAN_IS_STALE;
    } else if (!node || node->reading->type != reading->type) {
        if (!(node = new_node(thing, reading))) return -1;
        if (table_set(&walker->nodes, thing, NULL, node) < 0) return free(node), -1;
    }
    TRY(follow(walker, writer->node, node, reading, number));
    if (!writer->watch) return 0;
    Link link = {node, reading, {.at = (uint32_t)(writer->out->size - writer->start)}, *number};
    return PUSH(writer->watch->links, link);
}

uint32_t number_of(Walker *walker, PyObject *thing) {
    Node *node = table_get(&walker->nodes, thing, NULL);
    if (!node || node->stamp != walker->stamp) return 0;
    return walker->plan.entry && node->place >= walker->plan.entry->met ? 0 : node->number;
}

/* ---- The walk. */

/* A large world is mostly out of the cache. Each step here needs what an earlier one fetched. */
static inline void prefetch(Node **ahead) {
    PREFETCH(ahead[12]), PREFETCH((char *)ahead[12] + 64);
    const char *memo = (char *)ahead[8]->rows[0].memo_state.memo;
    PREFETCH(ahead[8]->thing), PREFETCH((char *)ahead[8]->thing - 32);
    if (memo) PREFETCH(memo), PREFETCH(memo + 64), PREFETCH(memo + 128);
    const Memo *near = ahead[4]->rows[0].memo_state.memo;
    for (size_t at = 0, ranges = 0; near && at < near->word_count && ranges < 6;
         at += 2 + near->words[at + 1], ranges++)
        PREFETCH((char *)near->words[at]),
            PREFETCH((char *)near->words[at] + 8 * near->words[at + 1] - 1);
}

static int visit_queue(Walker *walker) {
    while (walker->next < COUNT(walker->queue, Node *)) {
        Node **ahead = ITEMS(walker->queue, Node *) + walker->next, *node = *ahead;
        if (walker->next > 4096 && walker->next + 12 < COUNT(walker->queue, Node *))
            prefetch(ahead);
        for (size_t index = 0; index < node->reading->part_count; index++) {
            int turn = node->reading->parts[index].turn;
            Waiting waiting = {node, index};
            TRY(turn ? PUSH(walker->waiting[turn], waiting) : write_row(walker, node, index));
            if (turn) Py_INCREF(node->thing);
        }
        walker->next++;
        Py_DECREF(node->thing);
    }
    return 0;
}

static int take_turn(Walker *walker, int turn) {
    Array *rows = &walker->waiting[walker->turn = turn];
    while (walker->next_waiting < COUNT(*rows, Waiting)) {
        Waiting waiting = ITEMS(*rows, Waiting)[walker->next_waiting];
        TRY(write_row(walker, waiting.node, waiting.part));
        walker->next_waiting++;
        Py_DECREF(waiting.node->thing);
    }
    rows->size = walker->next_waiting = 0;
    Py_CLEAR(walker->ties);
    return 0;
}

static int write_world(Walker *walker, PyObject *top) {
    Reading *reading = table_get(&walker->types, Py_TYPE(top), walker->root);
    if (!reading && !(reading = new_reading(walker, top, walker->root))) return -1;
    Node above = {.depth = UINT8_MAX};
    Writer writer = {.walker = walker, .node = &above};
    uint32_t number;
    TRY(link_to(&writer, top, reading, &number));
    for (int turn = 0; turn < TURNS; turn++) {
        if (!turn) TRY(visit_queue(walker));
        if (!walker->waiting[turn].size) continue;
        TRY(take_turn(walker, turn));
        turn = -1;
    }
    return check_limits(walker, ITEMS(walker->queue, Node *)[walker->next - 1]->reading->type);
}

/* In order of first use. Layouts that differ only in their scopes have one definition. */
static int join_definitions(Walker *walker) {
    Array *used = &walker->used_layouts, *last = &walker->last_layouts, *out = &walker->scratch;
    if (used->size == last->size && are_same(used->data, last->data, used->size)) return 0;
    last->size = out->size = 0;
    TRY(array_add(last, used->data, used->size));
    PyObject *written = PySet_New(NULL);
    int status = written ? 0 : -1;
    EACH (Layout *, layout, *used) {
        PyObject *definition = (*layout)->definition;
        if (status || PySet_Contains(written, definition)) continue;
        status = PySet_Add(written, definition) || array_add(out, PyBytes_AS_STRING(definition),
                                                             (size_t)PyBytes_GET_SIZE(definition));
    }
    Py_XDECREF(written);
    return status ? -1 : set_page(&walker->definitions, 'L', NULL, out->data, out->size);
}

static bool is_as_before(const Sheet *sheet) {
    if (!sheet->page.segment) return false;
    const char *old = PyBytes_AS_STRING(sheet->page.segment) + SEGMENT_HEAD;
    size_t size = SEGMENT_HEAD + sheet->rows * sizeof(Head) + sheet->body.size + sheet->copy_size;
    if ((size_t)PyBytes_GET_SIZE(sheet->page.segment) != size ||
        old + sheet->rows * sizeof(Head) != sheet->old_body)
        return false;
    const char *rest = sheet->old_body + sheet->body.size;
    return are_same(sheet->old_body, sheet->body.data, sheet->body.size) &&
           are_same(old, sheet->heads, sheet->rows * sizeof(Head)) &&
           (rest == sheet->copy || are_same(rest, sheet->copy, sheet->copy_size));
}

/* The old segment stays alive until the walk ends, since another sheet may yet copy from it. */
static int close_sheet(Walker *walker, Sheet *sheet) {
    if (is_as_before(sheet)) return 0;
    if (sheet->page.segment) TRY(PyList_Append(walker->alive, sheet->page.segment));
    size_t size = SEGMENT_HEAD + sheet->rows * sizeof(Head) + sheet->body.size + sheet->copy_size;
    PyObject *made = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (!made) return -1;
    Array out = {PyBytes_AS_STRING(made), SEGMENT_HEAD, size};
    put_segment_head(out.data, 'S', sheet, size, sheet->rows);
    array_put(&out, sheet->heads, sheet->rows * sizeof(Head));
    sheet->old_body = out.data + out.size;
    array_add(&out, sheet->body.data, sheet->body.size);
    array_add(&out, sheet->copy, sheet->copy_size);
    Py_XSETREF(sheet->page.segment, made);
    sheet->page.is_hashed = false;
    return 0;
}

static int add_segment(Walker *walker, Page *page, PyObject *segments, size_t *size) {
    if (!page->is_hashed) {
        PyObject *digest = PyObject_CallOneArg(walker->hash, page->segment);
        if (!digest) return -1;
        page->digest = PyLong_AsUnsignedLongLongMask(digest);
        page->is_hashed = true;
        Py_DECREF(digest);
    }
    PyList_SET_ITEM(segments, COUNT(walker->scratch, uint64_t), Py_NewRef(page->segment));
    array_put(&walker->scratch, &page->digest, sizeof page->digest);
    *size += (size_t)PyBytes_GET_SIZE(page->segment);
    return 0;
}

static int add_segments(Walker *walker, PyObject *segments, size_t *size) {
    walker->scratch.size = 0;
    TRY(array_reserve(&walker->scratch, (size_t)PyList_GET_SIZE(segments) * sizeof(uint64_t)));
    TRY(add_segment(walker, &walker->definitions, segments, size));
    EACH (Sheet *, sheet, walker->used_sheets)
        TRY(add_segment(walker, &(*sheet)->page, segments, size));
    EACH (Page *, page, walker->used_pages) TRY(add_segment(walker, *page, segments, size));
    return 0;
}

static PyObject *snapshot(Walker *walker) {
    size_t size = 0,
           count = 1 + COUNT(walker->used_sheets, Sheet *) + COUNT(walker->used_pages, Page *);
    PyObject *segments = PyList_New((Py_ssize_t)count), *digests = NULL, *hash = NULL;
    if (!segments) return NULL;
    /* Hashing lets other threads run, and they must not find it half made. */
    PyObject_GC_UnTrack(segments);
    if (!add_segments(walker, segments, &size))
        digests = PyBytes_FromStringAndSize(walker->scratch.data, (Py_ssize_t)walker->scratch.size);
    if (digests) hash = PyObject_CallOneArg(walker->hash, digests);
    Py_XDECREF(digests);
    if (!hash) return Py_DECREF(segments), NULL;
    PyObject_GC_Track(segments);
    return Py_BuildValue("NnN", hash, (Py_ssize_t)size, segments);
}

/* Lets go of the game's objects, and frees the nodes that this walk did not come to. */
static void end_walk(Walker *walker) {
    for (; walker->next < COUNT(walker->queue, Node *); walker->next++)
        Py_DECREF(ITEMS(walker->queue, Node *)[walker->next]->thing);
    for (int turn = 1; turn < TURNS; walker->waiting[turn++].size = 0)
        for (size_t at = turn == walker->turn ? walker->next_waiting : 0;
             at < COUNT(walker->waiting[turn], Waiting); at++)
            Py_DECREF(ITEMS(walker->waiting[turn], Waiting)[at].node->thing);
    if (walker->met_again != COUNT(walker->last_queue, Node *))
        EACH (Node *, node, walker->last_queue)
            if ((*node)->stamp != walker->stamp) free_node(walker, *node);
}

static int walk_world(Walker *walker, PyObject *top) {
    Array spare = walker->last_queue;
    walker->last_queue = walker->queue;
    walker->queue = spare;
    walker->queue.size = walker->used_sheets.size = walker->used_layouts.size =
        walker->used_pages.size = 0;
    walker->next = walker->next_waiting = walker->met_again = 0;
    memset(walker->totals, 0, sizeof walker->totals);
    walker->stamp++;
    int status = write_world(walker, top);
    end_walk(walker);
    TRY(status);
    TRY(join_definitions(walker));
    EACH (Sheet *, sheet, walker->used_sheets) TRY(close_sheet(walker, *sheet));
    return walker->plan.is_wanted ? make_plan(walker) : 0;
}

static size_t relied_sizes(Walker *walker) {
    PyObject *key, *attributes;
    size_t sizes = 0;
    for (Py_ssize_t at = 0; PyDict_Next(walker->relied_on, &at, &key, &attributes);)
        sizes = sizes * 1000003 + (size_t)PyDict_Size(attributes);
    return sizes;
}

/* A game may make new dates or decimals without end. A memo owns those that it needs. */
static void forget_asked_cells(Walker *walker) {
    free(walker->cells.slots);
    walker->cells = (Table){0};
    walker->most_asked = 0;
    PyList_SetSlice(walker->asked, 0, PY_SSIZE_T_MAX, NULL);
}

PyObject *walk(Walker *walker, PyObject *top) {
    if (!walker->can_walk || !++walker->frame)
        return PyErr_Format(PyExc_RuntimeError, "This walker is in use, or its last walk failed.");
    bool has_too_much = walker->most_kept && PyList_GET_SIZE(walker->kept) > walker->most_kept;
    if (has_too_much || relied_sizes(walker) != walker->relied_sizes) Py_RETURN_NONE;
    if (PyList_GET_SIZE(walker->asked) > walker->most_asked) forget_asked_cells(walker);
    Py_ssize_t relied_on = PyDict_GET_SIZE(walker->relied_on);
    int was_collecting = PyGC_Disable(); /* a collection would run the game's finalizers */
    walker->can_walk = false;
    int status = follow_plan(walker, top);
    if (!status) status = walk_world(walker, top);
    PyObject *taken = status < 0 ? NULL : snapshot(walker);
    clear_watch(&walker->watch);
    clear_watch(&walker->page_watch);
    Py_CLEAR(walker->ties);
    PyList_SetSlice(walker->alive, 0, PY_SSIZE_T_MAX, NULL);
    if (was_collecting) PyGC_Enable();
    if (PyDict_GET_SIZE(walker->relied_on) != relied_on)
        walker->relied_sizes = relied_sizes(walker);
    /* A script's world comes on its second frame. */
    if (walker->frame <= 2) walker->most_kept = 2 * PyList_GET_SIZE(walker->kept) + SPARE;
    if (!walker->most_asked) walker->most_asked = 2 * PyList_GET_SIZE(walker->asked) + SPARE;
    walker->can_walk = taken != NULL;
    return taken;
}

void forget_world(Walker *walker) {
    EACH (Node *, node, walker->queue) free_node(walker, *node);
}
