/* What `wide.h` asks for, but TARGET, in two lanes. */
#pragma once

#include "vector.h"

#define LANES 2

typedef double Wide __attribute__((vector_size(16)));
typedef int64_t Mask __attribute__((vector_size(16)));

typedef struct {
    Wide x, y, z, w;
} Four;

INLINE TARGET Wide pick(Mask mask, Wide a, Wide b)
{
    return (Wide)((mask & (Mask)a) | (~mask & (Mask)b));
}

#ifdef __SSE2__
#include <emmintrin.h>

INLINE TARGET Wide larger(Wide a, Wide b)
{
    return _mm_max_pd(a, b);
}

INLINE TARGET Wide smaller(Wide a, Wide b)
{
    return _mm_min_pd(a, b);
}

INLINE TARGET Wide square_root(Wide a)
{
    return _mm_sqrt_pd(a);
}

INLINE TARGET int in_any_lane(Mask mask)
{
    return _mm_movemask_pd((Wide)mask) != 0;
}
#else
INLINE TARGET Wide larger(Wide a, Wide b)
{
    return pick(a > b, a, b);
}

INLINE TARGET Wide smaller(Wide a, Wide b)
{
    return pick(a < b, a, b);
}

INLINE TARGET Wide square_root(Wide a)
{
    return (Wide){sqrt(a[0]), sqrt(a[1])};
}

INLINE TARGET int in_any_lane(Mask mask)
{
    return (mask[0] | mask[1]) != 0;
}
#endif

INLINE TARGET Four gather(const double **rows)
{
    return (Four){
        .x = {rows[0][0], rows[1][0]},
        .y = {rows[0][1], rows[1][1]},
        .z = {rows[0][2], rows[1][2]},
        .w = {rows[0][3], rows[1][3]},
    };
}

/* A row is written in whole vectors, as it will be read. Its fourth number is padding. */
INLINE TARGET void scatter(double **rows, Four values)
{
    for (int lane = 0; lane < LANES; lane++) {
        ((Wide *)rows[lane])[0] = (Wide){values.x[lane], values.y[lane]};
        ((Wide *)rows[lane])[1] = (Wide){values.z[lane], 0};
    }
}
