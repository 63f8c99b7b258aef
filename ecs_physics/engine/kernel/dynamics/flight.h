/* The exact path of a body that nothing touches. */
#pragma once

#include "elementary.h"
#include "layout.h"

/* Under an acceleration a and a damping c, a free flight for the time t is
 *
 *     v(t) = v kept + a p,   x(t) = v p + a q,   where kept = exp(-c t), p = (1 - kept) / c and q = (t - p) / c. */
typedef struct {
    double kept, p, q;
} Flight;

INLINE Flight flight_for(double damping, double dt)
{
    if (damping == 0) {
        return (Flight){.kept = 1, .p = dt, .q = dt * dt / 2};
    }
    double exponent = damping * dt;
    double kept = decay(exponent);
    if (exponent < SERIES_DAMPING) {
        return (Flight){
            .kept = kept,
            .p = dt * (1 - exponent / 2 * (1 - exponent / 3)),
            .q = dt * dt / 2 * (1 - exponent / 3 * (1 - exponent / 4)),
        };
    }
    double p = (1 - kept) / damping;
    return (Flight){.kept = kept, .p = p, .q = (dt - p) / damping};
}

/* The share of a velocity that a damping leaves after a time. */
INLINE double kept_after(double damping, double time)
{
    return damping != 0 ? decay(damping * time) : 1;
}
