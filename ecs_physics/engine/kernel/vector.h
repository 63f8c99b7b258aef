/* Two-dimensional arithmetic. The portable twin writes each expression in the same order, to round alike. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "assertions.h"

#define INLINE static inline __attribute__((always_inline))

typedef struct {
    double x, y;
} Vec;

/* Left, bottom, right and top. It is pymunk's `cpBB`, and has the names of that. */
typedef struct {
    double l, b, r, t;
} Box;

/* A rotation is the cosine and the sine of its angle. */
typedef struct {
    Vec point, rotation;
} Pose;

/* A velocity or a displacement. The padding lets the solver load one as a vector of four. */
typedef struct {
    Vec linear;
    double angular, padding;
} Twist;

INLINE Vec vec(double x, double y)
{
    return (Vec){.x = x, .y = y};
}

INLINE Vec add(Vec a, Vec b)
{
    return vec(a.x + b.x, a.y + b.y);
}

INLINE Vec sub(Vec a, Vec b)
{
    return vec(a.x - b.x, a.y - b.y);
}

INLINE Vec times(Vec vector, double factor)
{
    return vec(vector.x * factor, vector.y * factor);
}

INLINE Vec over(Vec vector, double divisor)
{
    return vec(vector.x / divisor, vector.y / divisor);
}

INLINE Vec negated(Vec vector)
{
    return vec(-vector.x, -vector.y);
}

/* A quarter turn anticlockwise. */
INLINE Vec left_of(Vec vector)
{
    return vec(-vector.y, vector.x);
}

INLINE double dot(Vec a, Vec b)
{
    return a.x * b.x + a.y * b.y;
}

INLINE double cross(Vec a, Vec b)
{
    return a.x * b.y - a.y * b.x;
}

INLINE double length_of(Vec vector)
{
    return sqrt(dot(vector, vector));
}

/* A number's bits without its sign, which are quicker to test than the number. */
INLINE uint64_t size_bits(double number)
{
    uint64_t bits;
    __builtin_memcpy(&bits, &number, sizeof bits);
    return bits << 1;
}

INLINE int is_zero(Vec vector)
{
    return !(size_bits(vector.x) | size_bits(vector.y));
}

INLINE Vec turned(Vec vector, Vec rotation)
{
    return vec(vector.x * rotation.x - vector.y * rotation.y, vector.x * rotation.y + vector.y * rotation.x);
}

INLINE Vec turned_back(Vec vector, Vec rotation)
{
    return vec(vector.x * rotation.x + vector.y * rotation.y, vector.y * rotation.x - vector.x * rotation.y);
}

/* If either is NaN, `least` and `most` give a, as Python's `min` and `max` do. */
INLINE double least(double a, double b)
{
    return b < a ? b : a;
}

INLINE double most(double a, double b)
{
    return b > a ? b : a;
}

INLINE double clamped(double value, double low, double high)
{
    return least(most(value, low), high);
}

/* The size of the larger coordinate. */
INLINE double magnitude(Vec vector)
{
    return most(fabs(vector.x), fabs(vector.y));
}

INLINE Vec to_world(Pose pose, Vec point)
{
    return add(turned(point, pose.rotation), pose.point);
}

INLINE Vec to_local(Pose pose, Vec point)
{
    return turned_back(sub(point, pose.point), pose.rotation);
}

/* Pose b, as seen from pose a. */
INLINE Pose relative(Pose a, Pose b)
{
    return (Pose){.point = to_local(a, b.point), .rotation = turned_back(b.rotation, a.rotation)};
}

/* Left out, the padding would be cleared through the stack, and reading it back would stall. */
INLINE Twist twist(Vec linear, double angular)
{
    return (Twist){.linear = linear, .angular = angular, .padding = 0};
}

INLINE int is_still(Twist velocity)
{
    return is_zero(velocity.linear) && velocity.angular == 0;
}

/* The velocity of the point that is `lever` from the centre of mass. */
INLINE Vec velocity_at(Twist velocity, Vec lever)
{
    return add(velocity.linear, times(left_of(lever), velocity.angular));
}

/* a + b * factor. */
INLINE Twist twist_plus(Twist a, Twist b, double factor)
{
    return twist(add(a.linear, times(b.linear, factor)), a.angular + b.angular * factor);
}

/* The vector to a point from the nearest point of a segment. */
INLINE Vec from_segment(Vec point, Vec start, Vec end)
{
    Vec along = sub(end, start);
    Vec offset = sub(point, start);
    double length_squared = dot(along, along);
    double share = length_squared > 0 ? clamped(dot(offset, along) / length_squared, 0, 1) : 0;
    return sub(offset, times(along, share));
}

#define EMPTY_BOX ((Box){.l = INFINITY, .b = INFINITY, .r = -INFINITY, .t = -INFINITY})

INLINE Box box_at(Vec point)
{
    return (Box){.l = point.x, .b = point.y, .r = point.x, .t = point.y};
}

INLINE Box box_grown(Box box, double margin)
{
    return (Box){.l = box.l - margin, .b = box.b - margin, .r = box.r + margin, .t = box.t + margin};
}

INLINE Box box_joined(Box a, Box b)
{
    return (Box){.l = least(a.l, b.l), .b = least(a.b, b.b), .r = most(a.r, b.r), .t = most(a.t, b.t)};
}

/* A box as seen from a point. */
INLINE Box box_from(Box box, Vec origin)
{
    return (Box){.l = box.l - origin.x, .b = box.b - origin.y, .r = box.r - origin.x, .t = box.t - origin.y};
}

INLINE int box_holds(Box box, Vec point)
{
    return box.l <= point.x && point.x <= box.r && box.b <= point.y && point.y <= box.t;
}

INLINE int boxes_meet(Box a, Box b)
{
    return (a.l <= b.r) & (b.l <= a.r) & (a.b <= b.t) & (b.b <= a.t);
}

INLINE int box_covers(Box outer, Box inner)
{
#ifdef __SSE2__
    __m128d starts_before = _mm_cmple_pd(_mm_setr_pd(outer.l, outer.b), _mm_setr_pd(inner.l, inner.b));
    __m128d ends_after = _mm_cmple_pd(_mm_setr_pd(inner.r, inner.t), _mm_setr_pd(outer.r, outer.t));
    return _mm_movemask_pd(_mm_and_pd(starts_before, ends_after)) == 3; /* On both axes. */
#else
    return (outer.l <= inner.l) & (inner.r <= outer.r) & (outer.b <= inner.b) & (inner.t <= outer.t);
#endif
}

INLINE double box_magnitude(Box box)
{
    return most(magnitude(vec(box.l, box.b)), magnitude(vec(box.r, box.t)));
}

/* As boxes_meet(*a, box_grown(*b, margin)), for the loops that do little else. */
INLINE int boxes_are_near(const Box *a, const Box *b, double margin)
{
#ifdef __SSE2__
    __m128d margins = _mm_set1_pd(margin);
    __m128d low = _mm_sub_pd(_mm_loadu_pd(&b->l), margins);
    __m128d high = _mm_add_pd(_mm_loadu_pd(&b->r), margins);
    __m128d starts_before = _mm_cmple_pd(_mm_loadu_pd(&a->l), high);
    __m128d ends_after = _mm_cmple_pd(low, _mm_loadu_pd(&a->r));
    return _mm_movemask_pd(_mm_and_pd(starts_before, ends_after)) == 3; /* On both axes. */
#else
    return boxes_meet(*a, box_grown(*b, margin));
#endif
}

/* All that a box passes over as it moves. */
INLINE Box box_swept(Box box, Vec shift)
{
    return (Box){
        .l = box.l + least(shift.x, 0),
        .b = box.b + least(shift.y, 0),
        .r = box.r + most(shift.x, 0),
        .t = box.t + most(shift.y, 0),
    };
}
