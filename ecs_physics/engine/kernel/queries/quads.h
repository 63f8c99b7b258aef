/* Four floats at once, on any processor. They only choose what is tried against what, and never reach an answer. */
#pragma once

#include "vector.h"

typedef float Quad __attribute__((vector_size(16), aligned(4)));
typedef int32_t QuadInts __attribute__((vector_size(16))); /* A comparison gives -1 in each lane where it holds. */

/* Four boxes. */
typedef struct {
    Quad l, b, r, t;
} QuadBox;

INLINE Quad quad(float value)
{
    return (Quad){value, value, value, value};
}

INLINE Quad quad_of(double first, double second, double third, double fourth)
{
    return (Quad){(float)first, (float)second, (float)third, (float)fourth};
}

INLINE QuadInts truncated(Quad a)
{
    return __builtin_convertvector(a, QuadInts);
}

INLINE Quad as_floats(QuadInts a)
{
    return __builtin_convertvector(a, Quad);
}

/* In each lane, a where the mask holds and b elsewhere. */
INLINE Quad quad_select(QuadInts mask, Quad a, Quad b)
{
    return (Quad)((mask & (QuadInts)a) | (~mask & (QuadInts)b));
}

INLINE Quad quad_abs(Quad a)
{
    return (Quad)((QuadInts)a & INT32_MAX);
}

INLINE Quad quad_copysign(Quad size, Quad sign)
{
    return (Quad)((QuadInts)quad_abs(size) | ((QuadInts)sign & INT32_MIN));
}

#ifdef __SSE2__
INLINE Quad quad_min(Quad a, Quad b)
{
    return _mm_min_ps(a, b);
}

INLINE Quad quad_max(Quad a, Quad b)
{
    return _mm_max_ps(a, b);
}

INLINE Quad quad_sqrt(Quad a)
{
    return _mm_sqrt_ps(a);
}

/* A bit for each lane in which a mask holds. */
INLINE uint32_t bits_of(QuadInts mask)
{
    return (uint32_t)_mm_movemask_ps((Quad)mask);
}
#else
INLINE Quad quad_min(Quad a, Quad b)
{
    return quad_select(a < b, a, b);
}

INLINE Quad quad_max(Quad a, Quad b)
{
    return quad_select(a > b, a, b);
}

INLINE Quad quad_sqrt(Quad a)
{
    return (Quad){(float)sqrt(a[0]), (float)sqrt(a[1]), (float)sqrt(a[2]), (float)sqrt(a[3])};
}

INLINE uint32_t bits_of(QuadInts mask)
{
    return (uint32_t)((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
}
#endif

INLINE int any_lane(QuadInts mask)
{
    return bits_of(mask) != 0;
}

/* The mask of the first lanes, up to this many. */
INLINE QuadInts first_lanes(int count)
{
    return (QuadInts){0, 1, 2, 3} < count;
}

/* Box number i of an array is in lane i % 4 of its item i / 4. */
INLINE void set_quad_box(QuadBox *boxes, int i, Box box)
{
    QuadBox *four = &boxes[i / 4];
    four->l[i % 4] = (float)box.l;
    four->b[i % 4] = (float)box.b;
    four->r[i % 4] = (float)box.r;
    four->t[i % 4] = (float)box.t;
}

/* One box in all four lanes. */
INLINE QuadBox quad_box(float left, float bottom, float right, float top)
{
    return (QuadBox){.l = quad(left), .b = quad(bottom), .r = quad(right), .t = quad(top)};
}

INLINE QuadBox quad_box_at(const QuadBox *boxes, int i)
{
    const QuadBox *four = &boxes[i / 4];
    return quad_box(four->l[i % 4], four->b[i % 4], four->r[i % 4], four->t[i % 4]);
}

/* One box in a Quad: its left and its bottom, and its right and its top negated. */
INLINE Quad rough_box_of(Box box)
{
    return quad_of(box.l, box.b, box.r, box.t) * (Quad){1, 1, -1, -1};
}

/* Rounding keeps the order of numbers, so this holds for all boxes that meet. */
INLINE int rough_boxes_meet(Quad a, Quad b)
{
    return bits_of(a <= -(Quad){b[2], b[3], b[0], b[1]}) == 15; /* In all four lanes. */
}

INLINE QuadInts quad_boxes_meet(const QuadBox *a, const QuadBox *b)
{
    return (a->l <= b->r) & (a->r >= b->l) & (a->b <= b->t) & (a->t >= b->b);
}
