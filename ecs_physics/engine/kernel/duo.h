/* Two doubles at once, on any processor, with the rounding of `vector.h`. Compilers find little of this by themselves,
 * so the arithmetic that every moving body needs in every step is written in it. */
#pragma once

#include "vector.h"

typedef double Duo __attribute__((vector_size(16)));
typedef int64_t DuoMask __attribute__((vector_size(16)));

/* A box by its two corners. */
typedef struct {
    Duo low, high;
} DuoBox;

INLINE Duo duo_of(Vec vector)
{
    return (Duo){vector.x, vector.y};
}

INLINE Duo both(double number)
{
    return (Duo){number, number};
}

INLINE Vec vec_of(Duo duo)
{
    return vec(duo[0], duo[1]);
}

INLINE DuoBox duo_box_of(Box box)
{
    return (DuoBox){{box.l, box.b}, {box.r, box.t}};
}

INLINE Box plain_box_of(DuoBox box)
{
    return (Box){.l = box.low[0], .b = box.low[1], .r = box.high[0], .t = box.high[1]};
}

#ifdef __SSE2__
INLINE Duo duo_least(Duo a, Duo b)
{
    return _mm_min_pd(b, a);
}

INLINE Duo duo_most(Duo a, Duo b)
{
    return _mm_max_pd(b, a);
}
#else
INLINE Duo duo_least(Duo a, Duo b)
{
    return (Duo){least(a[0], b[0]), least(a[1], b[1])};
}

INLINE Duo duo_most(Duo a, Duo b)
{
    return (Duo){most(a[0], b[0]), most(a[1], b[1])};
}
#endif

INLINE Duo swapped(Duo a)
{
    return (Duo){a[1], a[0]};
}

INLINE Duo duo_abs(Duo a)
{
    return (Duo)((DuoMask)a & INT64_MAX);
}

/* A rotation, as where it takes the two axes. */
typedef struct {
    Duo x_axis, y_axis;
} Axes;

INLINE Axes axes_of(Vec rotation)
{
    return (Axes){duo_of(rotation), duo_of(left_of(rotation))};
}

/* Those of the opposite rotation. */
INLINE Axes axes_against(Vec rotation)
{
    return (Axes){{rotation.x, -rotation.y}, {rotation.y, rotation.x}};
}

INLINE Duo duo_turned(Vec vector, Axes axes)
{
    return vector.x * axes.x_axis + vector.y * axes.y_axis;
}

INLINE DuoBox duo_box_grown(DuoBox box, Duo margin)
{
    return (DuoBox){box.low - margin, box.high + margin};
}
