/* The syndromes of syndromes.py. The code is linear, so each segment's share is kept, and only the
 * words that have changed are summed again. */
#include "encoder.h"

enum { MOST = 60, BLOCK = 64, PADDED_TO = 1024 };

static const uint64_t PRIME = 0xFFFFFFFBu;
static const uint32_t MASK = 0x9E3779B9u;
/* Word i of a block counts weights[i][j] times in syndrome j. The last row is for a whole block. */
static uint64_t weights[BLOCK + 1][MOST];

typedef struct {
    /* As if the segment began in the snapshot's first word, at each of its four bytes. */
    uint32_t local[4][MOST];
    uint64_t turn[MOST], placed[MOST]; /* the weights of its first word, and its share there */
    bool has_local[4];
} Share;

typedef struct {
    PyObject_HEAD
    PyObject *segments;
    Share **shares;
} Coder;

/* Below 2^32 if `high` is below 2^58, though not always below the prime. 2^32 counts as 5. */
static inline uint32_t folded(uint64_t low, uint64_t high) {
    uint64_t sum = low + 5 * high;
    sum = (uint32_t)sum + 5 * (sum >> 32);
    sum = (uint32_t)sum + 5 * (sum >> 32);
    return (uint32_t)((uint32_t)sum + 5 * (sum >> 32));
}

static inline uint32_t times(uint64_t one, uint64_t other) {
    uint64_t product = one * other;
    return folded((uint32_t)product, product >> 32);
}

static void powers(uint64_t words, uint64_t *found) {
    uint32_t base = 1;
    for (uint32_t square = 2; words; words /= 2, square = times(square, square))
        if (words % 2) base = times(base, square);
    found[0] = 1;
    for (int j = 1; j < MOST; j++)
        found[j] = j % 2 ? times(found[j - 1], base) : times(found[j / 2], found[j / 2]);
}

/* Moves the sums on by a block, and adds these words of it. `whole` wraps around. */
static void add_block_plainly(uint64_t *sums, const uint32_t *words, const uint8_t *places,
                              size_t count) {
    for (int j = 0; j < MOST; j++) {
        uint64_t whole = sums[j] * weights[BLOCK][j], high = whole >> 32;
        for (size_t at = 0; at < count; at++) {
            uint64_t product = words[at] * weights[places[at]][j];
            whole += product, high += product >> 32;
        }
        sums[j] = folded(whole - (high << 32), high);
    }
}

#if defined(__x86_64__) && defined(__GLIBC__)
#include <immintrin.h>

typedef uint64_t Four __attribute__((vector_size(32), aligned(8)));

/* The same, four syndromes at a time. Compilers do not find this by themselves. */
__attribute__((target("avx2"))) static void
add_block_in_fours(uint64_t *sums, const uint32_t *words, const uint8_t *places, size_t count) {
    enum { AT_ONCE = 5 };
#define TIMES(one, other) ((Four)_mm256_mul_epu32((__m256i)(one), (__m256i)(other)))
    for (int j = 0; j < MOST; j += 4 * AT_ONCE) {
        Four whole[AT_ONCE], high[AT_ONCE], *out = (Four *)(sums + j);
        for (int n = 0; n < AT_ONCE; n++)
            whole[n] = TIMES(out[n], ((Four *)(weights[BLOCK] + j))[n]), high[n] = whole[n] >> 32;
        for (size_t at = 0; at < count; at++) {
            __m256i word = _mm256_set1_epi32((int)words[at]);
            for (int n = 0; n < AT_ONCE; n++) {
                Four product = TIMES(word, ((Four *)(weights[places[at]] + j))[n]);
                whole[n] += product, high[n] += product >> 32;
            }
        }
        for (int n = 0; n < AT_ONCE; n++) {
            out[n] = whole[n] - (high[n] << 32) + 5 * high[n];
            for (int fold = 0; fold < 3; fold++)
                out[n] = (out[n] & UINT32_MAX) + 5 * (out[n] >> 32);
        }
    }
}
#define add_block (__builtin_cpu_supports("avx2") ? add_block_in_fours : add_block_plainly)
#else
#define add_block add_block_plainly
#endif

/* Words of the snapshot, masked, with zeros for the bytes that belong to other segments. */
static inline void read_block(Segment segment, size_t block, uint32_t *words) {
    size_t from = 4 * BLOCK * block - segment.start % 4, before = block ? 0 : segment.start % 4;
    size_t end = Py_MIN(4 * BLOCK, segment.size - from);
    memcpy((char *)words + before, segment.data + (from + before), end - before);
    for (size_t at = 0; at < (end + 3) / 4; at++) words[at] ^= MASK;
    if (before) memset(words, 0, before);
    if (end < 4 * BLOCK) memset((char *)words + end, 0, 4 * BLOCK - end);
}

/* Adds a segment to `local` and, if there is an old one of its size and alignment, takes that away.
 */
static void add_segment(uint32_t *local, Segment new, const Segment *old) {
    uint64_t sums[MOST] = {0};
    uint32_t now[BLOCK], was[BLOCK] = {0}, words[BLOCK];
    uint8_t places[BLOCK];
    bool has_begun = false;
    for (size_t block = (new.start % 4 + new.size + 4 * BLOCK - 1) / (4 * BLOCK); block--;) {
        size_t count = 0;
        read_block(new, block, now);
        if (old) read_block(*old, block, was);
        for (size_t at = 0, end = memcmp(now, was, sizeof now) ? BLOCK : 0; at < end; at++) {
            /* Below zero it has wrapped around by 2^32, which is 5 too many, once or twice. */
            uint32_t change = now[at] - was[at], wraps = now[at] < was[at];
            words[count] = change - 5 * wraps - 5 * (wraps & (change < 5)),
            places[count] = (uint8_t)at;
            count += change != 0;
        }
        if ((has_begun |= count > 0)) add_block(sums, words, places, count);
    }
    for (int j = 0; j < MOST; j++) local[j] = folded(local[j] + sums[j], 0);
}

/* Takes the old segment's share, if that is still free, and brings it up to date. */
static Share *share_of(Segment new, const Segment *old, Share **olds) {
    size_t phase = new.start % 4;
    Share *share = old && *olds ? *olds : allocate(sizeof *share);
    bool is_known = old && *olds, is_same = is_known && old->data == new.data;
    if (!share || (is_known && (*olds = NULL, is_same && old->start == new.start))) return share;
    if (!is_same || !share->has_local[phase]) {
        bool is_near = is_known && !is_same && old->size == new.size && old->start % 4 == phase;
        if (!is_near) memset(share->local[phase], 0, sizeof share->local[phase]);
        if (!is_same) memset(share->has_local, 0, sizeof share->has_local);
        add_segment(share->local[phase], new, is_near ? old : NULL);
        share->has_local[phase] = true;
    }
    if (!is_known || old->start / 4 != new.start / 4) powers(new.start / 4, share->turn);
    for (int j = 0; j < MOST; j++) share->placed[j] = times(share->local[phase][j], share->turn[j]);
    return share;
}

static void forget(Coder *coder) {
    for (Py_ssize_t at = 0; coder->segments && at < PyList_GET_SIZE(coder->segments); at++)
        free(coder->shares[at]);
    free(coder->shares);
    coder->shares = NULL;
    Py_CLEAR(coder->segments);
}

/* Returns the segments with the zeros that follow them, which are the last call's if they can be.
 */
static PyObject *padded(Coder *coder, PyObject *segments) {
    Py_ssize_t size = 0;
    for (Py_ssize_t at = 0; at < PyList_GET_SIZE(segments); at++)
        size += PyBytes_GET_SIZE(PyList_GET_ITEM(segments, at));
    size = (PADDED_TO - size % PADDED_TO) % PADDED_TO;
    PyObject *last = coder->segments
                         ? PyList_GET_ITEM(coder->segments, PyList_GET_SIZE(coder->segments) - 1)
                         : NULL;
    static const char none[PADDED_TO];
    PyObject *zeros = last && PyBytes_GET_SIZE(last) == size
                          ? Py_NewRef(last)
                          : PyBytes_FromStringAndSize(none, size);
    PyObject *all = zeros ? PySequence_List(segments) : NULL;
    if (all && PyList_Append(all, zeros) < 0) Py_CLEAR(all);
    Py_XDECREF(zeros);
    return all;
}

static PyObject *syndromes(PyObject *object, PyObject *given) {
    Coder *coder = (Coder *)object;
    for (int word = weights[0][0] ? BLOCK + 1 : 0; word <= BLOCK; word++)
        powers((uint64_t)word, weights[word]);
    PyObject *segments = are_segments(given) ? padded(coder, given) : NULL;
    if (!segments) return NULL;
    size_t count = (size_t)PyList_GET_SIZE(segments),
           known = coder->segments ? (size_t)PyList_GET_SIZE(coder->segments) : 0;
    Segment *old = known ? all_segments(coder->segments) : NULL;
    Share **shares = known && !old ? NULL : allocate(count * sizeof *shares);
    uint64_t totals[MOST] = {0};
    size_t at = 0;
    for (size_t expected = 0, start = 0; shares && at < count; at++) {
        Segment new = segment_at(segments, at, start);
        size_t found = known ? partner(old, known, expected, new, known == count) : 0;
        if (!(shares[at] =
                  share_of(new, known ? old + found : NULL, known ? coder->shares + found : NULL)))
            break;
        for (int j = 0; j < MOST; j++) totals[j] += shares[at]->placed[j];
        expected = found + 1, start += new.size;
    }
    free(old);
    forget(coder);
    if (!shares) return Py_DECREF(segments), NULL;
    coder->segments = segments, coder->shares = shares;
    if (at < count) return NULL;
    uint32_t words[MOST];
    for (int j = 0; j < MOST; j++) words[j] = (uint32_t)(totals[j] % PRIME);
    return PyBytes_FromStringAndSize((char *)words, sizeof words);
}

static void coder_free(PyObject *coder) {
    forget((Coder *)coder);
    Py_TYPE(coder)->tp_free(coder);
}

static PyMethodDef methods[] = {{"syndromes", syndromes, METH_O, NULL}, {0}};

PyTypeObject coder_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "simreplay.playback.file._encoder.Coder",
    .tp_basicsize = sizeof(Coder),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = PyType_GenericNew,
    .tp_dealloc = coder_free,
    .tp_methods = methods,
};
