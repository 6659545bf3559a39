/* Writes a node's rows. A row whose memo shows no change is copied, and any other is read. */
#include "links.h"

enum { LASTING_MEMO = 16, LONGEST_WAIT = 31, LONGEST_WAIT_FOR_CALL = 3 }; /* frames */

static int refuse(Walker *walker, Limit limit, PyTypeObject *type) {
    PyObject *error = PyObject_CallMethod(walker->readings, "refusal", "iO", limit, type);
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return -1;
}

/* It is called for each sheet and page, which is often enough to stop a world that has no end. */
int check_limits(Walker *walker, PyTypeObject *type) {
    walker->totals[LIMIT_OBJECTS] = COUNT(walker->queue, Node *);
    for (Limit limit = 0; limit < LIMITS; limit++)
        if (walker->totals[limit] > walker->limits[limit]) return refuse(walker, limit, type);
    return 0;
}

/* ---- Memos. */

static void free_memo(MemoState *memo_state) {
    Memo *memo = memo_state->memo;
    if (!memo) return;
    PyObject **atoms = (PyObject **)(links_of(memo) + memo->link_count);
    for (size_t at = 0; at < memo->atom_count; at++) Py_DECREF(atoms[at]);
    free(memo);
    memo_state->memo = NULL;
}

static void back_off(MemoState *memo_state, const Part *part) {
    int longest = part->how == CALL ? LONGEST_WAIT_FOR_CALL : LONGEST_WAIT;
    memo_state->wait = memo_state->next_wait;
    memo_state->next_wait = (uint8_t)Py_MIN(2 * memo_state->next_wait + 1, longest);
    memo_state->wants_memo = false;
}

void drop_memo(Walker *walker, MemoState *memo_state, const Part *part) {
    if (!memo_state->memo) return;
    if (walker->frame - memo_state->memo->made >= LASTING_MEMO) memo_state->next_wait = 0;
    free_memo(memo_state);
    back_off(memo_state, part);
}

/* Returns whether it is time to compare a row that has no memo with its last bytes. */
static inline bool is_time_to_compare(MemoState *memo_state) {
    return !memo_state->wants_memo && (!memo_state->wait || !memo_state->wait--);
}

static void note_comparison(MemoState *memo_state, const Part *part, bool is_same) {
    if (is_same) memo_state->wants_memo = true;
    else back_off(memo_state, part);
}

void clear_watch(Watch *watch) {
    EACH (PyObject *, atom, watch->atoms) Py_DECREF(*atom);
    watch->words.size = watch->atoms.size = watch->links.size = watch->last_found = 0;
    watch->is_broken = false;
}

/* Takes the atoms from the watch, and clears it. Without memory there is simply no memo. */
static void make_memo(Walker *walker, MemoState *memo_state, const Part *part, Watch *watch) {
    size_t size = watch->words.size + watch->links.size + watch->atoms.size;
    Memo *memo = watch->is_broken || size > UINT32_MAX ? NULL : malloc(sizeof *memo + size);
    if (memo) {
        *memo =
            (Memo){(uint32_t)COUNT(watch->words, uintptr_t), (uint32_t)COUNT(watch->links, Link),
                   (uint32_t)COUNT(watch->atoms, PyObject *), walker->frame};
        Array rest = {(char *)memo->words, 0, size};
        array_add(&rest, watch->words.data, watch->words.size);
        array_add(&rest, watch->links.data, watch->links.size);
        array_add(&rest, watch->atoms.data, watch->atoms.size);
        watch->atoms.size = 0;
    } else {
        back_off(memo_state, part);
    }
    memo_state->memo = memo;
    memo_state->wants_memo = false;
    clear_watch(watch);
}

static inline bool words_match(const Memo *memo) {
    for (const uintptr_t *at = memo->words, *end = at + memo->word_count; at < end;) {
        const uintptr_t *now = (uintptr_t *)at[0];
        size_t count = at[1];
        at += 2;
        if (count > 12) {
            if (memcmp(now, at, count * sizeof *at)) return false;
            at += count;
        } else {
            do
                if (*now++ != *at++) return false;
            while (--count);
        }
    }
    return true;
}

/* An object of another type may have taken an address. A set's order depends on the numbers. */
static inline bool links_match(Walker *walker, Memo *memo, bool is_set) {
    for (Link *link = links_of(memo), *end = link + memo->link_count; link < end; link++) {
        Node *node = link->node;
        if (end - link > 16) PREFETCH(link[16].node), PREFETCH(link[8].node->thing);
        if (walker->plan.guards.size && link->number) continue;
        if (Py_TYPE(node->thing) != link->reading->type) return false;
        if (is_set && (node->stamp != walker->stamp || node->number != link->number)) return false;
    }
    return true;
}

static void keep_pages(Row *row, size_t count) {
    for (; row->page_count > count; row->page_count--) {
        free_memo(&row->pages[row->page_count - 1].memo_state);
        Py_XDECREF(row->pages[row->page_count - 1].segment);
    }
    if (!count) free(row->pages), row->pages = NULL;
}

void clear_rows(Node *node) {
    for (Row *row = node->rows; row < node->rows + node->reading->part_count; row++) {
        free_memo(&row->memo_state);
        if (row->pages) keep_pages(row, 0);
        *row = (Row){0};
    }
}

/* ---- Sheets and pages. */

void put_segment_head(char *to, char tag, const Sheet *sheet, size_t size, size_t rows) {
    uint32_t head[] = {(uint32_t)tag | (sheet ? sheet->depth << 8 | sheet->index << 16 : 0),
                       sheet ? sheet->key : 0, (uint32_t)size, (uint32_t)rows};
    memcpy(to, head, sizeof head);
}

static inline int flush(Sheet *sheet) {
    size_t size = sheet->copy_size;
    sheet->copy_size = 0;
    return array_add(&sheet->body, sheet->copy, size);
}

static Sheet *open_sheet(Walker *walker, Node *node, Sheet *first, Sheet *sheet) {
    if (!sheet || check_limits(walker, node->reading->type) < 0 ||
        PUSH(walker->used_sheets, sheet) < 0)
        return NULL;
    sheet->stamp = walker->stamp;
    sheet->body.size = sheet->copy_size = sheet->rows = 0;
    return first->open = sheet;
}

static inline Sheet *sheet_with_room(Walker *walker, Node *node, Part *part) {
    Sheet *first = part->sheets[node->depth], *top = part->sheets[0];
    if (!first && !(first = part->sheets[node->depth] =
                        first_sheet(walker, top->key, top->index, node->depth)))
        return NULL;
    if (first->stamp != walker->stamp) return open_sheet(walker, node, first, first);
    Sheet *sheet = first->open;
    if (sheet->rows < SHEET_ROWS) return sheet;
    if (!sheet->more) sheet->more = new_sheet(walker, sheet->key, sheet->index, sheet->depth);
    return open_sheet(walker, node, first, sheet->more);
}

static inline int end_row(Walker *walker, Row *row, Sheet *sheet) {
    Layout *layout = row->layout;
    row->sheet = sheet;
    sheet->heads[sheet->rows++] = (Head){layout->id, row->count};
    walker->totals[LIMIT_FIELDS] += 1 + (row->is_bytes ? 0 : (size_t)row->count);
    walker->totals[LIMIT_BYTES] += sizeof(Head) + row->size;
    if (layout->stamp == walker->stamp) return 0;
    layout->stamp = walker->stamp;
    return PUSH(walker->used_layouts, layout);
}

static int use_page(Walker *walker, Node *node, Page *page) {
    if (walker->plan.entry) return 0;
    TRY(PUSH(walker->used_pages, page));
    walker->totals[LIMIT_BYTES] += (size_t)PyBytes_GET_SIZE(page->segment) - SEGMENT_HEAD;
    return walker->totals[LIMIT_BYTES] > walker->limits[LIMIT_BYTES]
               ? check_limits(walker, node->reading->type)
               : 0;
}

/* Returns 1 if the page already had these bytes. */
int set_page(Page *page, char tag, const Sheet *sheet, const char *data, size_t size) {
    PyObject *old = page->segment;
    if (old && (size_t)PyBytes_GET_SIZE(old) == SEGMENT_HEAD + size &&
        are_same(PyBytes_AS_STRING(old) + SEGMENT_HEAD, data, size))
        return 1;
    PyObject *made = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(SEGMENT_HEAD + size));
    if (!made) return -1;
    put_segment_head(PyBytes_AS_STRING(made), tag, sheet, SEGMENT_HEAD + size, 0);
    if (size) memcpy(PyBytes_AS_STRING(made) + SEGMENT_HEAD, data, size);
    Py_XSETREF(page->segment, made);
    page->is_hashed = false;
    return 0;
}

static int repeat_page(Walker *walker, Node *node, Page *page) {
    Memo *memo = page->memo_state.memo;
    bool is_copy = false;
    TRY(array_reserve(&walker->queue, memo->link_count * sizeof(Node *)));
    for (Link *link = links_of(memo), *end = link + memo->link_count; link < end; link++) {
        uint32_t number;
        TRY(follow(walker, node, link->node, link->reading, &number));
        if (number == link->number) continue;
        if (!is_copy) {
            PyObject *copy = PyBytes_FromStringAndSize(PyBytes_AS_STRING(page->segment),
                                                       PyBytes_GET_SIZE(page->segment));
            if (!copy) return -1;
            Py_SETREF(page->segment, copy);
            is_copy = true, page->is_hashed = false;
        }
        link->number = number;
        memcpy(PyBytes_AS_STRING(page->segment) + SEGMENT_HEAD + link->at, &number, sizeof number);
    }
    return use_page(walker, node, page);
}

/* A page's memo has its cells for words, so it outlives a change to another page of its row. */
static int write_page(Writer *row_writer, Part *part, Page *page, size_t from, size_t to) {
    Walker *walker = row_writer->walker;
    View *view = row_writer->view;
    Memo *memo = page->memo_state.memo;
    size_t size = (to - from) * sizeof(PyObject *);
    if (memo && memo->word_count == to - from && are_same(memo->words, view->cells + from, size) &&
        links_match(walker, memo, false))
        return repeat_page(walker, row_writer->node, page);
    drop_memo(walker, &page->memo_state, part);
    Writer writer = {walker,
                     view,
                     &walker->scratch,
                     0,
                     row_writer->node,
                     page->memo_state.wants_memo ? &walker->page_watch : NULL,
                     NULL};
    writer.out->size = 0;
    TRY(write_cells(&writer, from, to));
    bool is_new = !page->segment;
    int is_same = set_page(page, 'P', part->sheets[0], writer.out->data, writer.out->size);
    TRY(is_same);
    if (writer.watch) {
        TRY(array_add(&writer.watch->words, view->cells + from, size));
        make_memo(walker, &page->memo_state, part, writer.watch);
    } else if (is_time_to_compare(&page->memo_state) && !is_new) {
        note_comparison(&page->memo_state, part, is_same);
    }
    return use_page(walker, row_writer->node, page);
}

/* Returns whether every page is known to be as it was. */
static int write_pages(Writer *writer, Part *part, Row *row) {
    View *view = writer->view;
    size_t each = view->data ? PAGE_BYTES : PAGE_CELLS, count = (view->count + each - 1) / each;
    bool is_quiet = true;
    Limit limit = view->data ? LIMIT_BYTES : LIMIT_FIELDS;
    if (view->count > writer->walker->limits[limit])
        return refuse(writer->walker, limit, writer->node->reading->type);
    if (writer->walker->plan.entry && (count != row->page_count || row->layout != view->layout))
        return PLAN_IS_STALE;
    keep_pages(row, row->layout == view->layout ? count : 0);
    if (row->page_count < count) {
        Page *pages = realloc(row->pages, count * sizeof *pages);
        if (!pages) return PyErr_NoMemory(), -1;
        memset(pages + row->page_count, 0, (count - row->page_count) * sizeof *pages);
        row->pages = pages, row->page_count = (uint32_t)count;
    }
    for (size_t from = 0; from < view->count; from += each) {
        Page *page = &row->pages[from / each];
        size_t to = Py_MIN(from + each, view->count);
        if (view->data) {
            int is_same = set_page(page, 'P', part->sheets[0], view->data + from, to - from);
            TRY(is_same < 0 ? -1 : use_page(writer->walker, writer->node, page));
            is_quiet &= is_same;
        } else {
            TRY(write_page(writer, part, page, from, to));
            is_quiet &= page->memo_state.memo != NULL;
        }
    }
    return is_quiet;
}

/* ---- Rows. */

bool row_is_unchanged(Walker *walker, Part *part, Row *row) {
    if (!words_match(row->memo_state.memo) ||
        !links_match(walker, row->memo_state.memo, part->is_set))
        return false;
    for (size_t at = 0; at < row->page_count && !row->is_bytes; at++)
        if (!links_match(walker, row->pages[at].memo_state.memo, part->is_set)) return false;
    return true;
}

static inline int repeat_row(Walker *walker, Node *node, Row *row, Sheet *sheet) {
    size_t at = sheet->body.size + sheet->copy_size;
    if (row->size) {
        const char *old = row->sheet->old_body + row->at;
        if (!sheet->copy_size || old != sheet->copy + sheet->copy_size) {
            TRY(flush(sheet));
            sheet->copy = old;
        }
        sheet->copy_size += row->size;
    }
    row->at = (uint32_t)at;
    Memo *memo = row->memo_state.memo;
    if (memo->link_count) TRY(array_reserve(&walker->queue, memo->link_count * sizeof(Node *)));
    for (Link *link = links_of(memo), *end = link + memo->link_count; link < end; link++) {
        uint32_t number;
        TRY(follow(walker, node, link->node, link->reading, &number));
        if (number == link->number) continue;
        TRY(flush(sheet));
        link->number = number;
        memcpy(sheet->body.data + at + link->at, &number, sizeof number);
    }
    for (size_t page = 0; page < row->page_count; page++)
        TRY((row->is_bytes ? use_page : repeat_page)(walker, node, &row->pages[page]));
    return 0;
}

/* Whether these links can be followed later without reading the row again. */
static bool can_repeat(const Part *part, Watch *watch, const Link *links, size_t count) {
    for (size_t at = 0; at < count; at++) {
        if (part->is_set && (!links[at].number || links[at].reading->is_copied)) return false;
        if (part->how == CALL && !watch_has(watch, links[at].node->thing)) return false;
    }
    return true;
}

static void remember_row(Walker *walker, Part *part, Row *row, Watch *watch) {
    /* An empty weak row gets no memo, since the state may hold its target on a later frame. */
    bool is_sure = !watch->is_broken && (part->turn != WEAK_TURN || row->count) &&
                   can_repeat(part, watch, ITEMS(watch->links, Link), COUNT(watch->links, Link));
    for (size_t at = 0; is_sure && at < row->page_count && !row->is_bytes; at++) {
        Memo *memo = row->pages[at].memo_state.memo;
        is_sure = memo && can_repeat(part, watch, links_of(memo), memo->link_count);
    }
    watch->is_broken = !is_sure;
    make_memo(walker, &row->memo_state, part, watch);
    /* The words were taken before the reader ran, and another thread may have come between. */
    if (part->how == CALL && row->memo_state.memo && !words_match(row->memo_state.memo))
        drop_memo(walker, &row->memo_state, part);
}

void check_motion(Walker *walker, const View *view) {
    for (size_t at = 0; at + sizeof(double) <= view->count; at += sizeof(double)) {
        uint64_t bits;
        memcpy(&bits, view->data + at, sizeof bits);
        walker->found_not_finite |= (bits >> 52 & 0x7FF) == 0x7FF;
    }
}

/* Appends the view's bytes to `writer->out`, or to its pages. Returns whether those are all quiet.
 */
static inline int write_view(Writer *writer, Part *part, Row *row) {
    Walker *walker = writer->walker;
    View *view = writer->view;
    if (part->is_motion && view->data) check_motion(walker, view);
    if (part->is_set && view->count > 1) TRY(sort_members(walker, view));
    writer->start = writer->out->size;
    if (view->count > (view->data ? ROW_BYTES : ROW_CELLS)) return write_pages(writer, part, row);
    if (row->pages && walker->plan.entry) return PLAN_IS_STALE;
    if (row->pages) keep_pages(row, 0);
    TRY(view->data ? array_add(writer->out, view->data, view->count)
                   : write_cells(writer, 0, view->count));
    return true;
}

/* Notes how a row has come out, and so whether it is to have a memo. */
static inline void note_row(Writer *writer, Part *part, Row *row, bool are_pages_quiet) {
    View *view = writer->view;
    size_t size = writer->out->size - writer->start;
    if (row->sheet && part->can_watch && is_time_to_compare(&row->memo_state)) {
        bool is_alike = are_pages_quiet && row->layout == view->layout && row->size == size &&
                        row->count == view->count;
        note_comparison(&row->memo_state, part,
                        is_alike && (!size || are_same(row->sheet->old_body + row->at,
                                                       writer->out->data + writer->start, size)));
    }
    row->layout = view->layout;
    row->size = (uint32_t)size, row->count = (uint32_t)view->count,
    row->is_bytes = view->data != NULL;
    if (writer->watch) remember_row(writer->walker, part, row, writer->watch);
}

/* Reads a row from its object, and appends its bytes to `out`. */
static inline int read_row(Walker *walker, Node *node, Part *part, Row *row, Array *out) {
    if (row->memo_state.memo) drop_memo(walker, &row->memo_state, part);
    View view;
    view_start(&view);
    Writer writer = {
        walker, &view, out, 0, node, row->memo_state.wants_memo ? &walker->watch : NULL, NULL};
    bool is_read =
        part->how == ATTRIBUTES && !writer.watch && view_read_as_last(part, node->thing, &view);
    int status = is_read ? 0 : view_read(walker, part, node->thing, &view, writer.watch);
    if (!status) status = write_view(&writer, part, row);
    Plan *plan = &walker->plan;
    if (plan->entry && status >= 0) {
        bool has_all_links = plan->link == ITEMS(plan->links, Link) + plan->entry->link_end;
        if (!has_all_links || view.layout != row->layout) status = PLAN_IS_STALE;
    }
    if (status >= 0) note_row(&writer, part, row, status);
    if (view.is_pinned || view.has_buffer || view.block || view.scope_block) view_release(&view);
    walker->rows_read++;
    return status;
}

int write_row(Walker *walker, Node *node, size_t index) {
    Part *part = &node->reading->parts[index];
    Row *row = &node->rows[index];
    Sheet *sheet = sheet_with_room(walker, node, part);
    if (!sheet) return -1;
    Plan *plan = &walker->plan;
    size_t met = COUNT(walker->queue, Node *), links = COUNT(plan->links, Link);
    if (row->memo_state.memo && row_is_unchanged(walker, part, row)) {
        TRY(repeat_row(walker, node, row, sheet));
    } else {
        TRY(flush(sheet));
        size_t at = sheet->body.size;
        TRY(read_row(walker, node, part, row, &sheet->body));
        row->at = (uint32_t)at;
    }
    if (plan->is_wanted) {
        Entry entry = {node,
                       part,
                       row,
                       .met = (uint32_t)met,
                       .head = sheet->rows,
                       .links = (uint32_t)links,
                       .link_end = (uint32_t)COUNT(plan->links, Link)};
        row->entry = (uint32_t)COUNT(plan->entries, Entry);
        if (sheet->rows) ITEMS(plan->entries, Entry)[sheet->last_entry].next = row->entry;
        sheet->last_entry = row->entry;
        TRY(PUSH(plan->entries, entry));
    }
    return end_row(walker, row, sheet);
}

/* Reads a row of the plan into `walker->patch`. */
int read_row_again(Walker *walker, const Entry *entry) {
    walker->patch.size = 0;
    return read_row(walker, entry->node, entry->part, entry->row, &walker->patch);
}
