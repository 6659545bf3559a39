/* Makes and follows the plan, which serves for as long as no object comes, goes or changes its
 * place. */
#include "links.h"

enum { MOST_GUARDS = 64, MOST_MOVES = 256, FIRST_PLAN = 4, LASTING_PLAN = 2, LONGEST_WAIT = 255 };

/* A guard that always fails sends its row the slow way. */
static const uintptr_t zero = 0;
static const Guard FAILING = {&zero, 1};

static int add_guard(Plan *plan, Guard guard, uint32_t owner) {
    TRY(PUSH(plan->guards, guard));
    return PUSH(plan->owners, owner);
}

static int add_guards(Plan *plan, const Row *row, uint32_t owner) {
    Memo *memo = row->memo_state.memo;
    if (!memo || row->pages || memo->word_count + memo->link_count > MOST_GUARDS)
        return add_guard(plan, FAILING, owner);
    /* A long text has no words, and `rebind` needs a guard that it can make fail. */
    if (!memo->word_count && memo->atom_count) TRY(add_guard(plan, (Guard){&zero, 0}, owner));
    for (const uintptr_t *at = memo->words; at < memo->words + memo->word_count; at += 2 + at[1])
        for (size_t word = 0; word < at[1]; word++)
            TRY(add_guard(plan, (Guard){(uintptr_t *)at[0] + word, at[2 + word]}, owner));
    /* The type of an object that has been met is guarded where it was met. */
    for (Link *link = links_of(memo); link < links_of(memo) + memo->link_count; link++)
        if (!link->number)
            TRY(add_guard(
                plan,
                (Guard){(uintptr_t *)&link->node->thing->ob_type, (uintptr_t)link->reading->type},
                owner));
    return 0;
}

/* From the entries that the last walk left. */
int make_plan(Walker *walker) {
    Plan *plan = &walker->plan;
    uint32_t owner = 0;
    plan->guards.size = plan->owners.size = plan->wasted = 0;
    EACH (Entry, entry, plan->entries) {
        entry->guards = (uint32_t)COUNT(plan->guards, Guard);
        TRY(add_guards(plan, entry->row, owner++));
        entry->guard_end = (uint32_t)COUNT(plan->guards, Guard);
    }
    return add_guard(plan, FAILING, owner);
}

static void send_slow_way(Walker *walker, Row *row) {
    const Entry *entry = ITEMS(walker->plan.entries, Entry) + row->entry;
    drop_memo(walker, &row->memo_state, entry->part);
    if (entry->guards < entry->guard_end)
        ITEMS(walker->plan.guards, Guard)[entry->guards] = FAILING;
}

/* Returns the node that the plan has for the next link. A game that writes `position + step` makes
 * a new object on every frame, so a node that only this link leads to is given the new object.
 * `other` is the node now listed at that address. Either its object was freed, or two links now
 * share one object and the plan is stale. */
Node *rebind(Walker *walker, PyObject *thing, Reading *reading, Node *other) {
    Plan *plan = &walker->plan;
    if (plan->link == ITEMS(plan->links, Link) + plan->entry->link_end) return NULL;
    Node *node = plan->link->node;
    if (node == other) return node;
    if (node->holder == SHARED || node->reading != reading) return NULL;
    if (other) {
        if (other->holder == SHARED || other->place < plan->pinned) return NULL;
        Row *holder = ITEMS(plan->entries, Entry)[other->holder].row;
        if (holder->pages) return NULL;
        send_slow_way(walker, holder);
    }
    Slot *slot = table_slot(&walker->nodes, node->thing, NULL);
    if (slot->value == node) table_remove(&walker->nodes, slot);
    for (size_t at = 0; at < reading->part_count; at++) send_slow_way(walker, &node->rows[at]);
    node->thing = thing;
    return table_set(&walker->nodes, thing, NULL, node) < 0 ? NULL : node;
}

/* Puts a row that has been read again where it was. The old segment belongs to the last snapshot.
 */
static int patch(Walker *walker, const Entry *entry, size_t old_size, uint32_t old_count) {
    Row *row = entry->row;
    Sheet *sheet = row->sheet;
    size_t growth = row->size - old_size;
    /* The walk refuses a world that has grown past a limit. */
    walker->totals[LIMIT_BYTES] += row->is_bytes ? (size_t)row->count - old_count : growth;
    walker->totals[LIMIT_FIELDS] += row->is_bytes ? 0 : (size_t)row->count - old_count;
    for (Limit limit = 0; limit < LIMITS; limit++)
        if (walker->totals[limit] > walker->limits[limit]) return PLAN_IS_STALE;
    if (growth || sheet->patched != walker->frame) {
        if (!growth && row->count == old_count &&
            are_same(sheet->old_body + row->at, walker->patch.data, old_size))
            return 0;
        char *old = PyBytes_AS_STRING(sheet->page.segment);
        size_t size = (size_t)PyBytes_GET_SIZE(sheet->page.segment),
               body = (size_t)(sheet->old_body - old), start = body + row->at;
        PyObject *copy = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(size + growth));
        if (!copy) return -1;
        char *new = memcpy(PyBytes_AS_STRING(copy), old, start);
        memcpy(new + start + row->size, old + start + old_size, size - start - old_size);
        put_segment_head(new, 'S', sheet, size + growth, sheet->rows);
        Py_SETREF(sheet->page.segment, copy);
        sheet->old_body = new + body;
        sheet->patched = walker->frame, sheet->page.is_hashed = false;
    }
    ((Head *)(PyBytes_AS_STRING(sheet->page.segment) + SEGMENT_HEAD))[entry->head].count =
        row->count;
    if (row->size) memcpy(sheet->old_body + row->at, walker->patch.data, row->size);
    if (!growth) return 0;
    while (entry->next)
        (entry = ITEMS(walker->plan.entries, Entry) + entry->next)->row->at += (uint32_t)growth;
    walker->plan.resized += sheet->rows;
    return walker->plan.resized > MOST_MOVES + 4 * COUNT(walker->plan.entries, Entry)
               ? PLAN_IS_STALE
               : 0;
}

/* A moving body's row, straight into a segment that is already this frame's. No Python runs. */
static inline bool patch_numbers(Walker *walker, const Entry *entry) {
    Row *row = entry->row;
    View view;
    if (row->sheet->patched != walker->frame || row->layout != entry->part->layout ||
        row->memo_state.memo || !walker->knows_layout)
        return false;
    if (read_numbers(walker, entry->part, entry->node->thing, &view, NULL) != 1) return false;
    if (entry->part->is_motion) check_motion(walker, &view);
    memcpy(row->sheet->old_body + row->at, view.data, row->size);
    row->memo_state.wait--, walker->rows_read++;
    return true;
}

static int take_slow_way(Walker *walker, const Entry *entry) {
    Plan *plan = &walker->plan;
    Row *row = entry->row;
    if (row->memo_state.memo && row_is_unchanged(walker, entry->part, row)) {
        plan->wasted +=
            !row->pages &&
            row->memo_state.memo->word_count + row->memo_state.memo->link_count <= MOST_GUARDS;
        return 0;
    }
    if (entry->part->how == NUMBERS && row->memo_state.wait && patch_numbers(walker, entry))
        return 0;
    pin_nodes(walker, entry->met);
    plan->entry = entry;
    plan->link = ITEMS(plan->links, Link) + entry->links;
    uint32_t size = row->size, count = row->count;
    TRY(read_row_again(walker, entry));
    return patch(walker, entry, size, count);
}

static int follow_guards(Walker *walker) {
    Plan *plan = &walker->plan;
    Guard *first = ITEMS(plan->guards, Guard), *guard = first;
    for (plan->resized = 0;;) {
        while (*guard->at == guard->value) guard++;
        size_t owner = ITEMS(plan->owners, uint32_t)[guard - first];
        if (owner == COUNT(plan->entries, Entry)) return 0;
        const Entry *entry = ITEMS(plan->entries, Entry) + owner;
        first[entry->guards] = FAILING;
        TRY(take_slow_way(walker, entry));
        guard = first + entry->guard_end;
    }
}

/* Returns 1 if the segments are now those of the world, and 0 if it must be walked. */
int follow_plan(Walker *walker, PyObject *top) {
    Plan *plan = &walker->plan;
    bool has_plan = plan->guards.size;
    if (has_plan && ITEMS(walker->queue, Node *)[0]->thing == top) {
        /* Rows that have become quiet since are worth a new list of guards. */
        int status = plan->wasted > 2 * COUNT(plan->entries, Entry) ? make_plan(walker) : 0;
        if (!status) status = follow_guards(walker);
        for (plan->entry = NULL; plan->pinned;)
            Py_DECREF(ITEMS(walker->queue, Node *)[--plan->pinned]->thing);
        if (!status) return 1;
        if (PyErr_Occurred()) return -1;
        clear_watch(&walker->watch);
        clear_watch(&walker->page_watch);
    }
    /* After each plan that fails within LASTING_PLAN frames, the next waits twice as long. */
    if (has_plan) {
        plan->next_wait = walker->frame - plan->made > LASTING_PLAN
                              ? 0
                              : Py_MIN(2 * plan->next_wait + 1, LONGEST_WAIT);
        plan->wait = plan->next_wait;
    }
    plan->is_wanted = walker->frame >= FIRST_PLAN && (!plan->wait || !plan->wait--);
    plan->made = walker->frame;
    plan->entries.size = plan->links.size = plan->guards.size = 0;
    return 0;
}
