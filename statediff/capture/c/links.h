/* Follows a link. It is inline, since a quiet world is little else. */
#pragma once

#include "walker.h"

/* The world must be walked. Callers tell this from an error by `PyErr_Occurred()`. */
enum { PLAN_IS_STALE = -1 };
#define SHARED UINT32_MAX

Node *new_node(PyObject *thing, Reading *reading);

static inline bool is_small(PyObject *value) {
    if (PyTuple_Check(value)) return PyTuple_GET_SIZE(value) <= COPIED_ITEMS;
    return !PyFrozenSet_Check(value) || PySet_GET_SIZE(value) <= COPIED_ITEMS;
}

static inline int meet(Walker *walker, Node *from, Node *node, Reading *reading, uint32_t *number) {
    if (node->stamp == walker->stamp) {
        *number = node->number;
        if (!reading->is_copied || from->in_values >= COPIED_DEPTH || !is_small(node->thing))
            return 0;
        if (!(node = new_node(node->thing, reading))) return -1;
    } else if (node->reading != reading) {
        clear_rows(node);
        node->reading = reading;
    }
    walker->met_again += node->stamp != 0;
    Sheet *first = reading->parts[0].sheets[0];
    if (first->counted != walker->stamp) first->counted = walker->stamp, first->objects = 0;
    node->stamp = walker->stamp;
    node->number = ++first->objects;
    node->place = (uint32_t)COUNT(walker->queue, Node *);
    node->depth = (uint8_t)(from->depth + (from->depth != DEEPEST));
    node->in_values = reading->is_copied ? (uint8_t)Py_MIN(from->in_values + 1, COPIED_DEPTH) : 0;
    Py_INCREF(node->thing);
    array_put(&walker->queue, &node, sizeof node);
    *number = 0;
    return 0;
}

/* While the plan is followed, objects are owned only from when Python may next run. */
static inline void pin_nodes(Walker *walker, size_t count) {
    for (size_t *at = &walker->plan.pinned; *at < count; ++*at)
        Py_INCREF(ITEMS(walker->queue, Node *)[*at]->thing);
}

/* Gives the object's number if it has been met, and otherwise queues it and gives 0. The queue must
 * have room, so that a new node cannot be lost. */
static inline int follow(Walker *walker, Node *from, Node *node, Reading *reading,
                         uint32_t *number) {
    Plan *plan = &walker->plan;
    if (plan->entry) {
        const Link *link = plan->link++;
        if (link == ITEMS(plan->links, Link) + plan->entry->link_end || link->node != node ||
            link->reading != reading)
            return PLAN_IS_STALE;
        /* Whether a value is copied depends on its size, and another may have taken its address. */
        if (reading->is_copied && link->was_small != is_small(node->thing)) return PLAN_IS_STALE;
        pin_nodes(walker, node->place + 1);
        return *number = link->number, 0;
    }
    TRY(meet(walker, from, node, reading, number));
    if (!plan->is_wanted) return 0;
    bool is_first =
        !*number && ITEMS(walker->queue, Node *)[COUNT(walker->queue, Node *) - 1] == node;
    node->holder = is_first ? (uint32_t)COUNT(plan->entries, Entry) : SHARED;
    Link link = {
        node, reading, {.was_small = reading->is_copied && is_small(node->thing)}, *number};
    return PUSH(plan->links, link);
}
