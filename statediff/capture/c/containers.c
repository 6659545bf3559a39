#include "containers.h"

int array_grow(Array *array, size_t more) {
    size_t room = array->size + more + (array->size + more) / 2 + 64;
    char *data = more < PY_SSIZE_T_MAX / 4 ? realloc(array->data, room) : NULL;
    if (!data) return PyErr_NoMemory(), -1;
    array->data = data;
    array->room = room;
    return 0;
}

void *allocate(size_t size) {
    void *block = calloc(1, size);
    return block ? block : PyErr_NoMemory();
}

int table_set(Table *table, const void *first, const void *second, void *value) {
    if (2 * table->count >= table->mask) {
        Table larger = {NULL, table->slots ? 2 * table->mask + 1 : 63, table->count};
        if (!(larger.slots = allocate((larger.mask + 1) * sizeof(Slot)))) return -1;
        for (size_t at = 0; table->slots && at <= table->mask; at++) {
            Slot *old = &table->slots[at];
            if (old->value) *table_slot(&larger, old->first, old->second) = *old;
        }
        free(table->slots);
        *table = larger;
    }
    Slot *slot = table_slot(table, first, second);
    table->count += !slot->value;
    *slot = (Slot){first, second, value};
    return 0;
}

/* Moves back each later entry that the gap would hide from a search. */
void table_remove(Table *table, Slot *slot) {
    size_t gap = (size_t)(slot - table->slots), mask = table->mask;
    for (size_t at = (gap + 1) & mask; table->slots[at].value; at = (at + 1) & mask) {
        size_t home = table_home(table, table->slots[at].first, table->slots[at].second);
        if (((at - home) & mask) >= ((at - gap) & mask)) {
            table->slots[gap] = table->slots[at];
            gap = at;
        }
    }
    table->slots[gap].value = NULL;
    table->count--;
}
