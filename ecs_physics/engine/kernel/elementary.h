/* Sine, cosine and the exponential with the same bits everywhere. `core/elementary.py` explains them. */
#pragma once

#include "vector.h"

#define PI 3.141592653589793

/* The steps of `rotation_by`. The two in the middle have no branches, so a loop over many angles can be vectorised. */
INLINE double tamed(double angle)
{
    return fabs(angle) <= 8e8 ? angle : fabs(angle) < INFINITY ? fmod(angle, 2 * PI) : 0;
}

INLINE int quarters_in(double angle)
{
    return (int)(angle * (2 / PI) + copysign(0.5, angle));
}

INLINE Vec rotation_past(double angle, int quarters)
{
    double x =
        angle - quarters * 1.570796251296997 - quarters * 7.549789415861596e-08 - quarters * 5.390302858158119e-15;
    double u = x * x, uu = u * u;
    double odd = (-1. / 6 + u * (1. / 120)) + uu * (-1. / 5040 + u * (1. / 362880));
    double odd_tail =
        (-1. / 39916800 + u * (1. / 6227020800)) + uu * (-1. / 1307674368000 + u * (1. / 355687428096000));
    double even = (-1. / 2 + u * (1. / 24)) + uu * (-1. / 720 + u * (1. / 40320));
    double even_tail = (-1. / 3628800 + u * (1. / 479001600)) + uu * (-1. / 87178291200 + u * (1. / 20922789888000));
    return vec(1 + u * (even + uu * uu * even_tail), x + x * u * (odd + uu * uu * odd_tail));
}

INLINE Vec with_quarters(double cosine, double sine, int quarters)
{
    /* By table, because branches on the quadrant would be coin tosses. */
    const double cycle[4] = {cosine, sine + 0.0, 0.0 - cosine, 0.0 - sine};
    return vec(cycle[-quarters & 3], cycle[(1 - quarters) & 3]);
}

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
    const double ln_2[2] = {0.6931471228599548, 5.7699990475432854e-08};
    if (!(exponent >= 0 && exponent <= 700)) {
        return 0;
    }
    int halvings = (int)(exponent * (1 / (ln_2[0] + ln_2[1])) + 0.5);
    double x = halvings * ln_2[0] - exponent + halvings * ln_2[1], total = 1;
#pragma GCC unroll 14
    for (int order = 14; order > 0; order--) {
        total = 1 + x * total * (1. / order);
    }
    return halvings ? ldexp(total, -halvings) : total;
}
