/* The compiled walker. plain.py is its specification, and docs/architecture.md explains it.
 *
 * Whenever Python code runs, another thread or a signal handler may change or free anything. So:
 *   - an object is owned from when a link first leads to it until its last row is written;
 *   - a row's cells are borrowed, and `view_pin` must be called before any call into Python;
 *   - between walks no object of the game's is owned, except immutable atoms. A node's address is
 *     trusted only once a row of this walk has shown that it still leads there. */
#pragma once

#include "containers.h"

/* As in layout.py. */
enum {
    SEGMENT_HEAD = 16,
    SHEET_ROWS = 1024,
    MOST_PARTS = 32,
    DEEPEST = 7,
    ROW_CELLS = 256,
    PAGE_CELLS = 1024,
    ROW_BYTES = 4096,
    PAGE_BYTES = 32768,
    CELL_TEXT = 1024,
    CELL_ITEMS = 16,
    CELL_DEPTH = 3,
    COPIED_ITEMS = 64,
    COPIED_DEPTH = 2,
    LOOK_OBJECTS = 8,
    LOOK_CELLS = 32,
    MOST_SHARED_KEYS = 32,
    TURNS = 5,
    WEAK_TURN = 4,
};

/* As in parts.py and readings.py. */
typedef enum {
    CALL,
    CONSTANT,
    ATTRIBUTES,
    SLOTS,
    KEYS_AS_NAMES,
    ITEMS,
    ENTRIES,
    MEMBERS,
    NUMBERS,
    BUFFER
} How;
typedef enum { COPY_BYTES, COPY_NONZERO, COPY_PLUS_ZERO, COPY_BODY_TYPE } Copy;
typedef enum { LIMIT_FIELDS, LIMIT_OBJECTS, LIMIT_BYTES, LIMITS } Limit;

/* Counts walks. What bears the current stamp has been met in the walk under way. */
typedef uint32_t Stamp;

/* ---- Copies of the Python objects that describe types (readings.c). The walker owns them all. */

typedef struct {
    PyObject *object;
    bool is_ignored;
} Scope;

typedef struct {
    PyObject *definition;
    uint32_t id;
    bool ignores_some;
    Stamp stamp;
    size_t scope_count;
    Scope *scopes[];
} Layout;

/* What a part makes of one list of names. `kept` has a flag for each. */
typedef struct {
    PyObject *names;
    Layout *layout;
    const char *kept;
    bool keeps_all;
    /* If an object last had these names as its class's shared keys: those, their order, and the
     * indexes of the values that are kept. */
    const void *keys;
    uint8_t order[MOST_SHARED_KEYS], picks[MOST_SHARED_KEYS];
} Names;

/* Shows that a row or a page is as it was. Links and then owned atoms follow the words. */
typedef struct {
    uint32_t word_count, link_count, atom_count;
    uint32_t made; /* on this frame */
    uintptr_t words[];
} Memo;

/* A row gets a memo once two reads in a row give the same bytes. After each mismatch the next
 * comparison waits longer. */
typedef struct {
    Memo *memo;
    uint8_t wait, next_wait;
    bool wants_memo;
} MemoState;

/* A segment, as the last walk wrote it. */
typedef struct {
    MemoState memo_state;
    PyObject *segment;
    uint64_t digest;
    bool is_hashed;
} Page;

typedef struct {
    uint32_t layout, count;
} Head;

/* The rows of one part of one type at one depth, up to SHEET_ROWS of them. `more` has the rest. */
typedef struct Sheet {
    Stamp stamp;
    uint32_t key, index, depth;
    Stamp counted; /* in the first sheet of part 0: when the type's objects were last numbered */
    uint32_t objects;
    struct Sheet *more, *open;
    uint32_t last_entry;
    uint32_t rows, patched; /* `patched` is the last frame on which the plan changed it */
    Array body;
    /* Bytes of an old segment that come after `body`. They are copied only if they must be. */
    const char *copy;
    size_t copy_size;
    Page page;
    char *old_body;
    Head heads[SHEET_ROWS];
} Sheet;

typedef struct {
    Py_ssize_t offset;
    union {
        Py_ssize_t size, mass_offset, empty_is_none;
    };
    Copy copy;
} Source;

typedef struct {
    How how;
    int turn;
    bool is_set, is_motion, can_watch;
    Sheet *sheets[DEEPEST + 1]; /* the first at each depth. That of depth 0 is always there */
    Layout *layout;
    Names *last_names;
    PyObject *object, *read, *watch; /* `watch` may be NULL */
    PyObject *values;                /* a CONSTANT's cells, or the names of SLOTS */
    Array sources;                   /* of NUMBERS or SLOTS */
    PyObject *handle;
    PyTypeObject *handle_type;
    Py_ssize_t handle_offset;
} Part;

typedef struct {
    PyTypeObject *type;
    uint32_t key;
    bool is_copied, has_label, is_opaque;
    PyObject *object, *cell_start; /* `cell_start` may be NULL */
    size_t part_count;
    Part parts[];
} Reading;

/* ---- What is remembered of the world from one walk to the next (walk.c). */

typedef struct Node Node;

typedef struct {
    Node *node;
    Reading *reading;
    union {
        uint32_t at;        /* in a memo: where the number is in the row's bytes */
        uint32_t was_small; /* in a plan */
    };
    uint32_t number;
} Link;

typedef struct {
    MemoState memo_state;
    Layout *layout;
    Sheet *sheet; /* where the last walk put its bytes */
    Page *pages;
    uint32_t at, size, count, entry;
    uint32_t page_count : 31, is_bytes : 1;
} Row;

struct Node {
    PyObject *thing;
    Reading *reading;
    Stamp stamp;
    uint8_t depth, in_values;
    uint32_t holder;        /* in a plan, the entry of the only row that leads to it, or SHARED */
    uint32_t number, place; /* `place` is in the queue */
    Row rows[];
};

/* A row that waits for its turn. It owns the node's object. */
typedef struct {
    Node *node;
    size_t part;
} Waiting;

/* Collects the words that a row is read from: an address, a count, and that many words, and so on.
 * Each range can safely be read if those before it are unchanged. */
typedef struct {
    Array words, atoms, links;
    size_t last_range, last_found;
    bool is_broken;
} Watch;

/* A walk can leave a plan behind: its rows in order, and one flat list of the words of their memos.
 * While the world keeps its shape, the next frames follow the plan, and patch the segments. */
typedef struct {
    const uintptr_t *at;
    uintptr_t value;
} Guard;

typedef struct {
    Node *node;
    Part *part;
    Row *row;
    uint32_t met;        /* how many nodes were queued before it */
    uint32_t head, next; /* its place in its sheet, and the next entry there, or 0 */
    uint32_t links, link_end, guards, guard_end;
} Entry;

typedef struct {
    Array entries, links, guards, owners; /* `owners` has each guard's entry */
    const Entry *entry;                   /* the one being read, while the plan is followed */
    const Link *link;
    bool is_wanted;
    size_t pinned, wasted, resized;
    uint32_t made, wait, next_wait;
} Plan;

typedef struct {
    PyObject_HEAD
    PyObject *weak_references, *readings, *make_ties, *ties, *folders, *relied_on, *hash;
    size_t relied_sizes;
    Py_ssize_t most_kept, most_asked;
    PyObject *asked; /* a list of what `cells` borrows */
    PyObject *kept;  /* a list of all that the structs above borrow */
    /* A list of what readers made in this walk, so that no address is used twice. */
    PyObject *alive;
    PyTypeObject *attribute_type, *memory_type; /* as in parts.py */
    Scope *root;
    Table scopes, layouts, names, shapes, types, sheets, cells, opaque_fields, nodes;
    Array blocks; /* to free */
    Stamp stamp;
    uint32_t frame;
    Plan plan;
    Array queue, last_queue, waiting[TURNS];
    size_t next, next_waiting, met_again;
    int turn;
    Array used_sheets, used_layouts, last_layouts, used_pages, scratch, patch;
    size_t shortest_folder;
    /* A dict of the texts whose backslashes are slashes, and a bytearray with a mark for the hash
     * of each other text that has one. With no room for marks, there are no such texts. */
    PyObject *paths, *marks;
    size_t mark_count;
    Page definitions;
    Watch watch, page_watch;
    Py_ssize_t rows_read;
    size_t totals[LIMITS], limits[LIMITS];
    bool knows_layout, can_walk;
    char found_opaque, found_not_finite;
} Walker;

/* ---- One row, as it is read. */

enum { FEW = 64 };

typedef struct {
    Layout *layout;
    Scope **scopes;
    size_t scope_count;
    size_t count; /* of cells, or of bytes */
    PyObject **cells;
    const char *data; /* NULL unless the row is bytes */
    bool is_safe, is_pinned, has_buffer;
    void *block, *scope_block; /* to free */
    Py_buffer buffer;
    PyObject *few[FEW];
} View;

/* The objects that a set's member leads to, which its look goes on to show. */
typedef struct {
    size_t count;
    PyObject *things[LOOK_OBJECTS];
    Reading *readings[LOOK_OBJECTS];
} Look;

/* Cells are written either for a node's row, or for a look. */
typedef struct {
    Walker *walker;
    View *view;
    Array *out;
    size_t start; /* of the row in `out` */
    Node *node;
    Watch *watch;
    Look *look;
} Writer;

/* readings.c */
int keep(Walker *walker, PyObject *object); /* steals the reference, and fails on NULL */
Scope *scope_of(Walker *walker, PyObject *object);
Layout *layout_of(Walker *walker, PyObject *object);
Reading *new_reading(Walker *walker, PyObject *thing, Scope *scope);
Names *new_names(Walker *walker, Part *part, PyObject *const *names, size_t count, const void *key);
Sheet *new_sheet(Walker *walker, uint32_t key, uint32_t index, uint32_t depth);
Sheet *first_sheet(Walker *walker, uint32_t key, uint32_t index, uint32_t depth);

/* objects.c */
bool can_know_layout(void);
int view_read(Walker *walker, Part *part, PyObject *thing, View *view, Watch *watch);
bool view_read_as_last(Part *part, PyObject *thing, View *view);
int view_pin(View *view);
void view_release(View *view);
int read_numbers(Walker *walker, Part *part, PyObject *thing, View *view, Watch *watch);
void watch_atom(Watch *watch, PyObject *atom);
void watch_why_linked(Walker *walker, Watch *watch, PyObject *value, int depth);
bool watch_has(Watch *watch, const void *pointer);

/* cells.c */
int write_cells(Writer *writer, size_t from, size_t to);
int sort_members(Walker *walker, View *view);

/* rows.c */
bool row_is_unchanged(Walker *walker, Part *part, Row *row);
int write_row(Walker *walker, Node *node, size_t index);
int read_row_again(Walker *walker, const Entry *entry);
void drop_memo(Walker *walker, MemoState *memo_state, const Part *part);
void check_motion(Walker *walker, const View *view);
void clear_rows(Node *node);
void clear_watch(Watch *watch);
int set_page(Page *page, char tag, const Sheet *sheet, const char *data, size_t size);
void put_segment_head(char *to, char tag, const Sheet *sheet, size_t size, size_t rows);
int check_limits(Walker *walker, PyTypeObject *type);

/* plan.c */
Node *rebind(Walker *walker, PyObject *thing, Reading *reading, Node *other);
int make_plan(Walker *walker);
int follow_plan(Walker *walker, PyObject *top);

/* walk.c */
int link_to(Writer *writer, PyObject *thing, Reading *reading, uint32_t *number);
uint32_t number_of(Walker *walker, PyObject *thing);
PyObject *walk(Walker *walker, PyObject *top);
void forget_world(Walker *walker);

static inline Link *links_of(Memo *memo) { return (Link *)(memo->words + memo->word_count); }

#if defined(__GNUC__)
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define PREFETCH(address) ((void)0)
#endif

static inline void view_start(View *view) {
    view->data = NULL;
    view->block = view->scope_block = NULL;
    view->is_safe = view->is_pinned = view->has_buffer = false;
    view->count = 0;
    view->cells = view->few;
    view->scopes = NULL;
}

/* ---- probe.c */

PyObject *probe_cells(PyObject *module, PyObject *arguments);
