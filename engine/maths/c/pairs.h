/* Numbers held as the sum of two doubles, which gives about 104 bits.

   Only + - * / and sqrt are used, which IEEE 754 defines to the bit. A compiler that fused a
   product with a sum would break both that and the exactness of `product`: see setup.py. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef _MSC_VER
#pragma fp_contract(off)
#endif

typedef struct {
    double high, low;
} Pair;

static inline Pair single(double x) { return (Pair){x, 0}; }
static inline Pair negated(Pair a) { return (Pair){-a.high, -a.low}; }
static inline Pair scaled(Pair a, double power_of_two) {
    return (Pair){a.high * power_of_two, a.low * power_of_two};
}

/* Exact, if `large` is 0 or the larger in size. */
static inline Pair ordered_sum(double large, double small) {
    double high = large + small;
    return (Pair){high, small - (high - large)};
}

/* Exact. */
static inline Pair sum(double a, double b) {
    double high = a + b, b_part = high - a;
    return (Pair){high, (a - (high - b_part)) + (b - b_part)};
}

/* Each half has 26 bits, so that the product of two halves is exact. */
static inline Pair halves(double x) {
    double spread = x * (0x1p27 + 1), high = spread - (spread - x);
    return (Pair){high, x - high};
}

/* Exact, unless it is near to overflow or underflow. */
static inline Pair product(double a, double b) {
    Pair x = halves(a), y = halves(b);
    double high = a * b;
    return (Pair){high, x.high * y.high - high + x.high * y.low + x.low * y.high + x.low * y.low};
}

static inline Pair plus(Pair a, Pair b) {
    Pair found = sum(a.high, b.high);
    return ordered_sum(found.high, found.low + (a.low + b.low));
}

static inline Pair minus(Pair a, Pair b) { return plus(a, negated(b)); }

static inline Pair times(Pair a, Pair b) {
    Pair found = product(a.high, b.high);
    return ordered_sum(found.high, found.low + (a.high * b.low + a.low * b.high));
}

static inline Pair over(Pair a, Pair b) {
    double first = a.high / b.high;
    Pair back = product(first, b.high);
    return ordered_sum(first, (a.high - back.high - back.low + a.low - first * b.low) / b.high);
}

static inline Pair root(Pair a) {
    if (a.high == 0) return a;
    double first = sqrt(a.high);
    Pair back = product(first, first);
    return ordered_sum(first, (a.high - back.high - back.low + a.low) / (2 * first));
}

/* The nearest whole number, for a size below 2**51. */
static inline double nearest(double x) { return (x + 0x1.8p52) - 0x1.8p52; }

/* For an exponent from -1022 to 1023. */
static inline double two_to(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double found;
    memcpy(&found, &bits, sizeof found);
    return found;
}

/* In place of `ldexp`, whose smallest results Microsoft's library rounds in a way of its own. */
static inline double shifted(double x, int exponent) {
    return x * two_to(exponent / 2) * two_to(exponent - exponent / 2);
}

/* The power of two at or below a positive, finite number. */
static inline int exponent_of(double x) {
    if (x < 0x1p-1022) return exponent_of(x * 0x1p60) - 60;
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (int)(bits >> 52) - 1023;
}
