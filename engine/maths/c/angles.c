/* Sine, cosine, tangent and their inverses.

   Each looks up the nearest multiple of 1/64 in a table, and covers the rest with a short Taylor
   series. The result is good to about 66 bits before it is rounded. */
#include "maths.h"
#include "pairs.h"

enum { STEPS = 64, LAST_ANGLE = 51, WINDOW = 6 };

static const Pair HALF_PI = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};
/* The same in pieces. The first three have 33 bits, so a product with 20 bits is exact. */
static const double HALF_PI_PIECES[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                        0x1.b839a252049c1p-104};
/* The binary digits of 2/pi, as far as the largest double needs them. */
static const uint32_t TWO_OVER_PI[] = {
    0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab, 0xdebbc561,
    0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5, 0x2ebb4484,
    0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f,
    0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b,
    0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b6bab};
/* Below this, sin(x), tan(x) and their inverses round to x. */
static const double TINY = 0x1p-27;

static Pair sines[LAST_ANGLE + 1], cosines[LAST_ANGLE + 1], arctangents[STEPS + 1];

void prepare_angles(void) {
    for (int step = 0; step <= LAST_ANGLE; step++) {
        Pair term = single(1), totals[2] = {{0, 0}, {0, 0}};
        for (int power = 0; power < 28; power++) {
            totals[power % 2] = plus(totals[power % 2], power & 2 ? negated(term) : term);
            term = over(times(term, single(step)), single(STEPS * (power + 1)));
        }
        cosines[step] = totals[0], sines[step] = totals[1];
    }
    for (int step = 1; step <= STEPS; step++) {
        /* The tangent of the angle between this entry and the one before. */
        Pair term = over(single(STEPS), single(STEPS * STEPS + step * (step - 1)));
        Pair factor = negated(times(term, term)), total = arctangents[step - 1];
        for (int power = 1; power < 18; power += 2, term = times(term, factor))
            total = plus(total, over(term, single(power)));
        arctangents[step] = total;
    }
}

/* ---- From an angle. */

typedef struct {
    unsigned quarters;
    Pair rest;
} Turn;

/* The 32 digits of 2/pi that follow this many after the point. */
static uint32_t digits_after(int skipped) {
    if (skipped < 0) return skipped <= -32 ? 0 : TWO_OVER_PI[0] >> -skipped;
    uint64_t both = (uint64_t)TWO_OVER_PI[skipped / 32] << 32 | TWO_OVER_PI[skipped / 32 + 1];
    return (uint32_t)(both >> (32 - skipped % 32));
}

/* Multiplies by 2/pi in integers, and leaves out the digits that would only add whole turns. */
static Turn large_turn(double x) {
    int exponent = exponent_of(x) - 52;
    uint64_t whole = (uint64_t)shifted(x, -exponent);
    uint32_t words[WINDOW] = {0}; /* the least first, with two bits before the point */
    for (int half = 0; half < 2; half++) {
        uint64_t carry = 0, factor = (uint32_t)(whole >> 32 * half);
        for (int at = half; at < WINDOW; at++, carry >>= 32) {
            carry += factor * digits_after(exponent - 2 + 32 * (WINDOW - 1 - at + half));
            words[at] = (uint32_t)(carry += words[at]);
        }
    }
    unsigned eighths = words[WINDOW - 1] >> 29, is_past_half = eighths & 1;
    Pair rest = single(0);
    for (int at = 0; at < WINDOW; at++) {
        uint32_t word = is_past_half ? ~words[at] : words[at];
        if (at == WINDOW - 1) word &= (1u << 30) - 1;
        rest = plus(rest, single(word * two_to(32 * (at - WINDOW) + 2)));
    }
    rest = times(rest, HALF_PI);
    return (Turn){(eighths + 1) / 2, is_past_half ? negated(rest) : rest};
}

/* Splits a positive angle into right angles, and a rest of at most half of one. */
static inline Turn turn_of(double x) {
    if (x > 0x1p20) return large_turn(x);
    double quarters = nearest(x * (1 / HALF_PI.high));
    Pair second = sum(x - quarters * HALF_PI_PIECES[0], -quarters * HALF_PI_PIECES[1]);
    Pair third = sum(second.high, -quarters * HALF_PI_PIECES[2]);
    double low = second.low + third.low - quarters * HALF_PI_PIECES[3];
    return (Turn){(unsigned)quarters, ordered_sum(third.high, low)};
}

/* along * cos(by) + across * sin(by), for `by` up to 1/128. */
static inline Pair rotated(Pair along, Pair across, Pair by) {
    double square = by.high * by.high;
    double sine_rest = by.high * square * (-1. / 6 + square * (1. / 120 - square * (1. / 5040)));
    double cosine_rest = square * (-1. / 2 + square * (1. / 24 - square * (1. / 720)));
    Pair step = product(across.high, by.high), found = ordered_sum(along.high, step.high);
    double small = found.low + step.low + along.low + across.low * by.high;
    small += across.high * (by.low + sine_rest) + along.high * (cosine_rest - by.high * by.low);
    return ordered_sum(found.high, small);
}

/* The sine of the angle that is `more` right angles further on. */
static inline Pair sine_of(Turn turn, unsigned more) {
    unsigned quarters = turn.quarters + more;
    double sign = turn.rest.high < 0 ? -1 : 1;
    Pair rest = scaled(turn.rest, sign);
    int step = (int)(rest.high * STEPS + 0.5);
    Pair by = {rest.high - (double)step / STEPS, rest.low};
    Pair found = quarters & 1 ? rotated(cosines[step], negated(sines[step]), by)
                              : scaled(rotated(sines[step], cosines[step], by), sign);
    return quarters & 2 ? negated(found) : found;
}

static inline double with_sign_of(double x, double odd_result) {
    return x < 0 ? -odd_result : odd_result;
}

/* Whether the answer needs no work, since x is tiny, infinite or not a number. */
static inline bool is_special(double x) { return !(fabs(x) >= TINY && fabs(x) < INFINITY); }

double portable_sin(double x) {
    if (is_special(x)) return isinf(x) ? NAN : x;
    return with_sign_of(x, sine_of(turn_of(fabs(x)), 0).high);
}

double portable_cos(double x) {
    if (is_special(x)) return isinf(x) ? NAN : isnan(x) ? x : 1;
    return sine_of(turn_of(fabs(x)), 1).high;
}

void portable_sincos(double x, double *sine, double *cosine) {
    if (is_special(x)) {
        *sine = portable_sin(x), *cosine = portable_cos(x);
        return;
    }
    Turn turn = turn_of(fabs(x));
    *sine = with_sign_of(x, sine_of(turn, 0).high), *cosine = sine_of(turn, 1).high;
}

double portable_tan(double x) {
    if (is_special(x)) return portable_sin(x);
    Turn turn = turn_of(fabs(x));
    return with_sign_of(x, over(sine_of(turn, 0), sine_of(turn, 1)).high);
}

/* ---- To an angle. */

/* The angle of a point with neither coordinate negative, or of its mirror image on the left. */
static double angle_of(Pair y, Pair x, bool is_left) {
    bool is_steep = y.high > x.high;
    Pair slope = is_steep ? over(x, y) : over(y, x);
    int step = (int)(slope.high * STEPS + 0.5);
    Pair known = single((double)step / STEPS);
    Pair rest = over(minus(slope, known), plus(single(1), times(slope, known)));
    double square = rest.high * rest.high;
    double series = -1. / 3 + square * (1. / 5 + square * (-1. / 7 + square * (1. / 9)));
    Pair angle = plus(arctangents[step], (Pair){rest.high, rest.low + rest.high * square * series});
    if (is_steep) angle = minus(HALF_PI, angle);
    return (is_left ? minus(scaled(HALF_PI, 2), angle) : angle).high;
}

double portable_atan2(double y, double x) {
    if (isnan(x) || isnan(y)) return NAN;
    double up = fabs(y), along = fabs(x);
    bool is_left = signbit(x);
    if (isinf(up) || isinf(along)) up = isinf(up) ? 1 : 0, along = isinf(along) ? 1 : 0;
    if (up == 0) along = 1;
    if (!is_left && up < along && up / along < 0x1p-60) return copysign(up / along, y);
    int exponent = exponent_of(up > along ? up : along);
    up = shifted(up, -exponent), along = shifted(along, -exponent);
    return copysign(angle_of(single(up), single(along), is_left), y);
}

double portable_atan(double x) { return isnan(x) ? x : portable_atan2(x, 1); }

/* The other side of a right triangle whose longest side is 1. */
static Pair other_side(double x) { return root(times(sum(1, x), sum(1, -x))); }

double portable_asin(double x) {
    if (fabs(x) > 1) return NAN;
    return is_special(x) ? x : with_sign_of(x, angle_of(single(fabs(x)), other_side(x), false));
}

double portable_acos(double x) {
    if (!(fabs(x) <= 1)) return isnan(x) ? x : NAN;
    return angle_of(other_side(x), single(fabs(x)), x < 0);
}
