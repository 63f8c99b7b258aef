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

typedef struct {
    double l, b, r, t;
} Box;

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
    return (Vec){x, y};
}

INLINE Vec add(Vec a, Vec b)
{
    return vec(a.x + b.x, a.y + b.y);
}

INLINE Vec sub(Vec a, Vec b)
{
    return vec(a.x - b.x, a.y - b.y);
}

INLINE Vec times(Vec a, double factor)
{
    return vec(a.x * factor, a.y * factor);
}

INLINE Vec over(Vec a, double divisor)
{
    return vec(a.x / divisor, a.y / divisor);
}

INLINE Vec negated(Vec a)
{
    return vec(-a.x, -a.y);
}

INLINE Vec left_of(Vec a)
{
    return vec(-a.y, a.x);
}

INLINE double dot(Vec a, Vec b)
{
    return a.x * b.x + a.y * b.y;
}

INLINE double cross(Vec a, Vec b)
{
    return a.x * b.y - a.y * b.x;
}

INLINE double length_of(Vec a)
{
    return sqrt(dot(a, a));
}

INLINE int is_zero(Vec a)
{
    return a.x == 0 && a.y == 0;
}

INLINE Vec turned(Vec a, Vec by)
{
    return vec(a.x * by.x - a.y * by.y, a.x * by.y + a.y * by.x);
}

INLINE Vec turned_back(Vec a, Vec by)
{
    return vec(a.x * by.x + a.y * by.y, a.y * by.x - a.x * by.y);
}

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

INLINE double magnitude(Vec a)
{
    return most(fabs(a.x), fabs(a.y));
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
    return (Pose){to_local(a, b.point), turned_back(b.rotation, a.rotation)};
}

INLINE Twist twist(Vec linear, double angular)
{
    return (Twist){linear, angular, 0};
}

INLINE int is_still(Twist a)
{
    return is_zero(a.linear) && a.angular == 0;
}

INLINE Vec velocity_at(Twist velocity, Vec lever)
{
    return add(velocity.linear, times(left_of(lever), velocity.angular));
}

/* a + b * factor. */
INLINE Twist twist_plus(Twist a, Twist b, double factor)
{
    return twist(add(a.linear, times(b.linear, factor)), a.angular + b.angular * factor);
}

/* From the nearest point of the segment a-b to p. */
INLINE Vec from_segment(Vec p, Vec a, Vec b)
{
    Vec along = sub(b, a), offset = sub(p, a);
    double length_squared = dot(along, along);
    double share = length_squared > 0 ? clamped(dot(offset, along) / length_squared, 0, 1) : 0;
    return sub(offset, times(along, share));
}

#define EMPTY_BOX ((Box){INFINITY, INFINITY, -INFINITY, -INFINITY})

INLINE Box box_at(Vec p)
{
    return (Box){p.x, p.y, p.x, p.y};
}

INLINE Box box_grown(Box box, double by)
{
    return (Box){box.l - by, box.b - by, box.r + by, box.t + by};
}

INLINE Box box_joined(Box a, Box b)
{
    return (Box){least(a.l, b.l), least(a.b, b.b), most(a.r, b.r), most(a.t, b.t)};
}

INLINE int box_holds(Box box, Vec p)
{
    return box.l <= p.x && p.x <= box.r && box.b <= p.y && p.y <= box.t;
}

INLINE int boxes_meet(Box a, Box b)
{
    return (a.l <= b.r) & (b.l <= a.r) & (a.b <= b.t) & (b.b <= a.t);
}

INLINE int box_covers(Box a, Box b)
{
    return (a.l <= b.l) & (b.r <= a.r) & (a.b <= b.b) & (b.t <= a.t);
}

INLINE double box_magnitude(Box box)
{
    return most(magnitude(vec(box.l, box.b)), magnitude(vec(box.r, box.t)));
}

/* As boxes_meet(*a, box_grown(*b, margin)), for the loops that do little else. */
INLINE int boxes_are_near(const Box *a, const Box *b, double margin)
{
#ifdef __SSE2__
    __m128d by = _mm_set1_pd(margin), low = _mm_sub_pd(_mm_loadu_pd(&b->l), by),
            high = _mm_add_pd(_mm_loadu_pd(&b->r), by);
    return _mm_movemask_pd(
               _mm_and_pd(_mm_cmple_pd(_mm_loadu_pd(&a->l), high), _mm_cmple_pd(low, _mm_loadu_pd(&a->r)))) == 3;
#else
    return boxes_meet(*a, box_grown(*b, margin));
#endif
}

/* All that a box passes over as it moves. */
INLINE Box box_swept(Box box, Vec by)
{
    return (Box){box.l + least(by.x, 0), box.b + least(by.y, 0), box.r + most(by.x, 0), box.t + most(by.y, 0)};
}
