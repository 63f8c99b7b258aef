/* Sine, cosine and the exponential with the same bits everywhere. `core/elementary.py` does the same in Python.
 *
 * Each reduces its argument to a small one, on which Taylor's series is exact to the last place or two:
 *
 *     angle = quarters * pi / 2 + rest,          with |rest| <= pi / 4
 *     exp(-exponent) = exp(rest) / 2^halvings,   with |rest| <= ln(2) / 2
 *
 * pi / 2 and ln(2) are sums whose leading terms have 24 bits, so that their products with those counts are exact. */
#pragma once

#include "vector.h"

#define PI 3.141592653589793

#define QUARTER_TURN_HIGH 1.570796251296997
#define QUARTER_TURN_MIDDLE 7.549789415861596e-08
#define QUARTER_TURN_LOW 5.390302858158119e-15
#define LN_2_HIGH 0.6931471228599548
#define LN_2_LOW 5.7699990475432854e-08

#define LARGEST_ANGLE 8e8    /* A larger one has too many quarter turns for those products. */
#define LARGEST_EXPONENT 700 /* Beyond it, the decay is taken to be 0. */

/* The next four functions are the steps of `rotation_by`. The two in the middle have no branches, so a loop over many
 * angles can be vectorised. This one brings an angle within LARGEST_ANGLE, and makes it 0 if it is not finite. */
INLINE double tamed(double angle)
{
    if (fabs(angle) <= LARGEST_ANGLE) {
        return angle;
    }
    return fabs(angle) < INFINITY ? fmod(angle, 2 * PI) : 0;
}

/* The nearest whole number of quarter turns. */
INLINE int quarters_in(double angle)
{
    ASSERT(fabs(angle) <= LARGEST_ANGLE);
    return (int)(angle * (2 / PI) + copysign(0.5, angle));
}

/* Sets `cosine` and `sine` to those of what is left of an angle after its quarter turns. It serves vectors too. */
#define ROTATE_PAST(angle, quarters, cosine, sine) \
    do { \
        typedef __typeof__(cosine) Number; \
        Number rest = (angle) - (quarters) * QUARTER_TURN_HIGH - (quarters) * QUARTER_TURN_MIDDLE - \
                      (quarters) * QUARTER_TURN_LOW; \
        Number square = rest * rest; \
        Number fourth = square * square; \
        Number odd = (-1. / 6 + square * (1. / 120)) + fourth * (-1. / 5040 + square * (1. / 362880)); \
        Number odd_tail = (-1. / 39916800 + square * (1. / 6227020800)) + \
                          fourth * (-1. / 1307674368000 + square * (1. / 355687428096000)); \
        Number even = (-1. / 2 + square * (1. / 24)) + fourth * (-1. / 720 + square * (1. / 40320)); \
        Number even_tail = (-1. / 3628800 + square * (1. / 479001600)) + \
                           fourth * (-1. / 87178291200 + square * (1. / 20922789888000)); \
        (cosine) = 1 + square * (even + fourth * fourth * even_tail); \
        (sine) = rest + rest * square * (odd + fourth * fourth * odd_tail); \
    } while (0)

INLINE Vec rotation_past(double angle, int quarters)
{
    Vec rotation;
    ROTATE_PAST(angle, quarters, rotation.x, rotation.y);
    return rotation;
}

/* A rotation, turned on by whole quarters. */
INLINE Vec with_quarters(double cosine, double sine, int quarters)
{
    /* By table, because branches on the quadrant would be coin tosses. */
    const double cycle[4] = {cosine, sine + 0.0, 0.0 - cosine, 0.0 - sine};
    return vec(cycle[-quarters & 3], cycle[(1 - quarters) & 3]);
}

/* The cosine and the sine of an angle in radians. */
INLINE Vec rotation_by(double angle)
{
    angle = tamed(angle);
    int quarters = quarters_in(angle);
    Vec rest = rotation_past(angle, quarters);
    return with_quarters(rest.x, rest.y, quarters);
}

/* exp(-exponent), for an exponent that is not negative. */
static inline double decay(double exponent)
{
    if (!(exponent >= 0 && exponent <= LARGEST_EXPONENT)) {
        return 0;
    }
    int halvings = (int)(exponent * (1 / (LN_2_HIGH + LN_2_LOW)) + 0.5);
    double rest = halvings * LN_2_HIGH - exponent + halvings * LN_2_LOW;
    double total = 1;
#pragma GCC unroll 14
    for (int order = 14; order > 0; order--) {
        total = 1 + rest * total * (1. / order);
    }
    return halvings ? ldexp(total, -halvings) : total;
}
