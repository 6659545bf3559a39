/* A growing array of bytes, and a hash table whose keys are pairs of pointers.
 *
 * Both use malloc, so that they stay out of the pools that the game's own objects come from.
 * A function that returns -1 or NULL for want of memory has set MemoryError. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if !PY_LITTLE_ENDIAN
#error "Snapshots are little-endian. The plain walker serves this machine."
#endif

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if ((call) < 0) return -1;                                                                 \
    } while (0)

typedef struct {
    char *data;
    size_t size, room;
} Array;

#define ITEMS(array, Type) ((Type *)(array).data)
#define COUNT(array, Type) ((array).size / sizeof(Type))
#define EACH(Type, item, array)                                                                    \
    for (Type *item = ITEMS(array, Type);                                                          \
         (uintptr_t)item - (uintptr_t)(array).data < (array).size; item++)

int array_grow(Array *array, size_t more);

static inline int array_reserve(Array *array, size_t more) {
    return array->room - array->size < more ? array_grow(array, more) : 0;
}

/* The room must have been reserved. */
static inline void array_put(Array *array, const void *data, size_t size) {
    memcpy(array->data + array->size, data, size);
    array->size += size;
}

static inline int array_add(Array *array, const void *data, size_t size) {
    if (!size) return 0;
    TRY(array_reserve(array, size));
    array_put(array, data, size);
    return 0;
}

#define PUSH(array, value) array_add(&(array), &(value), sizeof(value))

static inline bool are_same(const void *one, const void *other, size_t size) {
    return !size || !memcmp(one, other, size);
}

void *allocate(size_t size); /* zeroed */

typedef struct {
    const void *first, *second;
    void *value; /* NULL in an empty slot */
} Slot;

typedef struct {
    Slot *slots;
    size_t mask, count;
} Table;

#define EACH_VALUE(Type, item, table)                                                              \
    for (size_t at_ = 0; (table).slots && at_ <= (table).mask; at_++)                              \
        for (Type *item = (table).slots[at_].value; item; item = NULL)

static inline size_t table_home(const Table *table, const void *first, const void *second) {
    uint64_t mixed = ((uintptr_t)first + 31 * (uint64_t)(uintptr_t)second) * 0x9E3779B97F4A7C15u;
    return (size_t)(mixed >> 32) & table->mask;
}

/* The key's slot, or the empty one where it would go. The table must not be new. */
static inline Slot *table_slot(const Table *table, const void *first, const void *second) {
    for (size_t at = table_home(table, first, second);; at = (at + 1) & table->mask) {
        Slot *slot = &table->slots[at];
        if (!slot->value || (slot->first == first && slot->second == second)) return slot;
    }
}

static inline void *table_get(const Table *table, const void *first, const void *second) {
    return table->slots ? table_slot(table, first, second)->value : NULL;
}

int table_set(Table *table, const void *first, const void *second, void *value);
void table_remove(Table *table, Slot *slot);
