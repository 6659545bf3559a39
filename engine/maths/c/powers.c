/* Exponentials, logarithms and powers, by a table and a short series as in angles.c.

   None sets `errno`. Python finds each error from the infinity or the NaN that is returned. */
#include "maths.h"
#include "pairs.h"

enum { EXP_STEPS = 64, LOG_STEPS = 128, FIRST_LOG = 96, LAST_LOG = 192 };

static const Pair LOG_2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
static const Pair LOG_10 = {0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53};
/* Past this size, an exponential is 0 or infinite. */
static const double LARGEST_EXPONENT = 750;

/* 2**(step / 64), and log(step / 128) from 0.75 to 1.5. */
static Pair roots[EXP_STEPS], logs[LAST_LOG - FIRST_LOG + 1];

void prepare_powers(void) {
    Pair factor = single(2);
    for (int steps = 1; steps < EXP_STEPS; steps *= 2) factor = root(factor);
    roots[0] = single(1);
    for (int step = 1; step < EXP_STEPS; step++) roots[step] = times(roots[step - 1], factor);
    for (int step = FIRST_LOG; step <= LAST_LOG; step++) {
        Pair term = over(single(step - LOG_STEPS), single(step + LOG_STEPS));
        Pair square = times(term, term), total = single(0);
        for (int power = 1; power < 44; power += 2, term = times(term, square))
            total = plus(total, over(term, single(power)));
        logs[step - FIRST_LOG] = scaled(total, 2);
    }
}

/* The exponential, but for a factor of 2 to the power of `exponent`. */
static inline Pair exp_parts(Pair x, int *exponent) {
    double steps = nearest(x.high * (EXP_STEPS / LOG_2.high));
    Pair rest = minus(x, times(single(steps / EXP_STEPS), LOG_2));
    double r = rest.high;
    double series = 1. / 24 + r * (1. / 120 + r * (1. / 720 + r * (1. / 5040)));
    rest = ordered_sum(r, rest.low + r * r * (1. / 2 + r * (1. / 6 + r * series)));
    int step = (int)((unsigned)(int)steps % EXP_STEPS);
    *exponent = ((int)steps - step) / EXP_STEPS;
    return plus(roots[step], times(roots[step], rest));
}

static inline double exp_of(Pair x) {
    if (fabs(x.high) > LARGEST_EXPONENT) return x.high < 0 ? 0 : INFINITY;
    int exponent;
    double found = exp_parts(x, &exponent).high;
    return shifted(found, exponent);
}

/* For a positive, finite number. Good to 70 bits, since `pow` magnifies its error. */
static inline Pair log_of(double x) {
    int exponent = exponent_of(x);
    double near_one = shifted(x, -exponent);
    if (near_one >= 1.5) near_one /= 2, exponent++;
    int step = (int)(near_one * LOG_STEPS + 0.5);
    double known = (double)step / LOG_STEPS;
    Pair rest = over(single(2 * (near_one - known)), sum(near_one, known));
    double square = rest.high * rest.high;
    rest.low += rest.high * square * (1. / 12 + square * (1. / 80 + square * (1. / 448)));
    return plus(plus(times(single(exponent), LOG_2), logs[step - FIRST_LOG]), rest);
}

double portable_exp(double x) { return isnan(x) ? x : exp_of(single(x)); }
double portable_exp2(double x) { return portable_pow(2, x); }

static inline bool has_log(double x) { return x > 0 && x < INFINITY; }
static double special_log(double x) { return x == 0 ? -INFINITY : x < 0 ? NAN : x; }

double portable_log(double x) { return has_log(x) ? log_of(x).high : special_log(x); }
double portable_log10(double x) {
    return has_log(x) ? over(log_of(x), LOG_10).high : special_log(x);
}

static double positive_pow(double x, double y) {
    if (x == 1) return 1;
    if (x == 0 || isinf(x) || fabs(y) > 0x1p64) return (x > 1) == (y > 0) ? INFINITY : 0;
    return y == 0.5 ? sqrt(x) : exp_of(times(log_of(x), single(y)));
}

double portable_pow(double x, double y) {
    if (y == 0 || x == 1) return 1;
    if (isnan(x) || isnan(y)) return NAN;
    if (y == 2) return x * x;
    if (!signbit(x)) return positive_pow(x, y);
    bool is_large = fabs(y) >= 0x1p53, is_whole = is_large || (double)(int64_t)y == y;
    if (!is_whole && has_log(-x)) return NAN;
    return is_whole && !is_large && (int64_t)y % 2 ? -positive_pow(-x, y) : positive_pow(-x, y);
}

static Pair log_of_pair(Pair x) {
    Pair rest = over(single(x.low), single(x.high));
    rest.low -= rest.high * rest.high / 2;
    return plus(log_of(x.high), rest);
}

double portable_log1p(double x) {
    if (!has_log(1 + x)) return special_log(1 + x);
    return fabs(x) < 0x1p-54 ? x : x > 0x1p200 ? portable_log(x) : log_of_pair(sum(1, x)).high;
}

double portable_expm1(double x) {
    if (!(fabs(x) < 80)) return x < 0 ? -1 : portable_exp(x);
    if (fabs(x) < 0x1p-20) return x == 0 ? x : x + x * x * (1. / 2 + x * (1. / 6 + x * (1. / 24)));
    int exponent;
    Pair found = exp_parts(single(x), &exponent);
    return minus(scaled(found, two_to(exponent)), single(1)).high;
}

double portable_cbrt(double x) {
    return has_log(fabs(x)) ? copysign(exp_of(over(log_of(fabs(x)), single(3))), x) : x;
}

/* log(x + sqrt(x * x + more)), for a positive, finite x. */
static double area(double x, double more) {
    if (x > 0x1p60) return plus(log_of(x), LOG_2).high;
    return log_of_pair(plus(single(x), root(plus(product(x, x), single(more))))).high;
}

double portable_asinh(double x) {
    return fabs(x) > 0x1p-27 && !isinf(x) ? copysign(area(fabs(x), 1), x) : x;
}

double portable_acosh(double x) { return x < 1 ? NAN : has_log(x) ? area(x, -1) : x; }

double portable_atanh(double x) {
    if (!(fabs(x) > 0x1p-27)) return x;
    if (fabs(x) >= 1) return fabs(x) == 1 ? x * INFINITY : NAN;
    return log_of_pair(over(sum(1, x), sum(1, -x))).high / 2;
}

double portable_hypot(double x, double y) {
    if (isinf(x) || isinf(y)) return INFINITY;
    if (isnan(x) || isnan(y)) return NAN;
    if (x == 0 && y == 0) return 0;
    int exponent = exponent_of(fabs(x) > fabs(y) ? fabs(x) : fabs(y));
    x = shifted(x, -exponent), y = shifted(y, -exponent);
    return shifted(root(plus(product(x, x), product(y, y))).high, exponent);
}

/* exp(x) + sign * exp(-x) for x from 0 up, but for the factor that `exp_parts` leaves out. */
static Pair both_ways(double x, double sign, int *exponent) {
    Pair up = exp_parts(single(x < LARGEST_EXPONENT ? x : LARGEST_EXPONENT), exponent);
    return *exponent > 60 ? up : plus(up, over(single(sign * two_to(-2 * *exponent)), up));
}

double portable_sinh(double x) {
    if (!(fabs(x) > 0x1p-27)) return x;
    int exponent;
    double found = both_ways(fabs(x), -1, &exponent).high;
    return copysign(shifted(found, exponent - 1), x);
}

double portable_cosh(double x) {
    if (isnan(x)) return x;
    int exponent;
    double found = both_ways(fabs(x), 1, &exponent).high;
    return shifted(found, exponent - 1);
}

double portable_tanh(double x) {
    if (!(fabs(x) > 0x1p-27)) return x;
    int exponent;
    Pair top = both_ways(fabs(x), -1, &exponent);
    return copysign(over(top, both_ways(fabs(x), 1, &exponent)).high, x);
}
