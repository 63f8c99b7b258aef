/* Four floats at once, on any processor. They only choose what is tried against what, and never reach an answer. */
#pragma once

#include "vector.h"

typedef float Quad __attribute__((vector_size(16), aligned(4)));
typedef int32_t QuadInts __attribute__((vector_size(16))); /* A comparison gives -1 in each lane where it holds. */

typedef struct {
    Quad l, b, r, t;
} QuadBox;

INLINE Quad quad(float value)
{
    return (Quad){value, value, value, value};
}

INLINE Quad quad_of(double a, double b, double c, double d)
{
    return (Quad){(float)a, (float)b, (float)c, (float)d};
}

INLINE QuadInts truncated(Quad a)
{
    return __builtin_convertvector(a, QuadInts);
}

INLINE Quad as_floats(QuadInts a)
{
    return __builtin_convertvector(a, Quad);
}

INLINE Quad either(QuadInts mask, Quad a, Quad b)
{
    return (Quad)((mask & (QuadInts)a) | (~mask & (QuadInts)b));
}

INLINE Quad unsigned_part(Quad a)
{
    return (Quad)((QuadInts)a & INT32_MAX);
}

INLINE Quad with_sign_of(Quad size, Quad sign)
{
    return (Quad)((QuadInts)unsigned_part(size) | ((QuadInts)sign & INT32_MIN));
}

#ifdef __SSE2__
INLINE Quad lesser(Quad a, Quad b)
{
    return _mm_min_ps(a, b);
}

INLINE Quad greater(Quad a, Quad b)
{
    return _mm_max_ps(a, b);
}

INLINE Quad roots(Quad a)
{
    return _mm_sqrt_ps(a);
}

INLINE uint32_t bits_of(QuadInts mask)
{
    return (uint32_t)_mm_movemask_ps((Quad)mask);
}
#else
INLINE Quad lesser(Quad a, Quad b)
{
    return either(a < b, a, b);
}

INLINE Quad greater(Quad a, Quad b)
{
    return either(a > b, a, b);
}

INLINE Quad roots(Quad a)
{
    return (Quad){(float)sqrt(a[0]), (float)sqrt(a[1]), (float)sqrt(a[2]), (float)sqrt(a[3])};
}

INLINE uint32_t bits_of(QuadInts mask)
{
    return (uint32_t)((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
}
#endif

INLINE int any(QuadInts mask)
{
    return bits_of(mask) != 0;
}
