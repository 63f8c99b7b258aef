/* Arithmetic on one number for each lane, with the rounding of `vector.h`. The file that includes this defines
 *
 *     LANES, TARGET      how many lanes there are, and the attribute that lets a function use them;
 *     Wide, Four         a number for each lane, and four of those;
 *     Mask               what comparing two Wides gives;
 *     larger, smaller    a > b ? a : b and a < b ? a : b;
 *     pick               mask ? a : b;
 *     gather, scatter    which turn a row of four numbers for each lane into a Four, and back. */
#pragma once

#include "vector.h"

#define WIDE INLINE TARGET
#define ALL(number) ((Wide){0} + (number))

typedef struct {
    Wide x, y;
} WideVec;

typedef struct {
    WideVec point, rotation;
} WidePose;

typedef struct {
    WideVec linear;
    Wide angular;
} WideTwist;

WIDE Wide wide_abs(Wide a)
{
    return larger(a, -a);
}

WIDE Wide within(Wide value, Wide limit)
{
    return larger(-limit, smaller(limit, value));
}

WIDE WideVec wide_sub(WideVec a, WideVec b)
{
    return (WideVec){a.x - b.x, a.y - b.y};
}

WIDE Wide wide_dot(WideVec a, WideVec b)
{
    return a.x * b.x + a.y * b.y;
}

WIDE Wide wide_cross(WideVec a, WideVec b)
{
    return a.x * b.y - a.y * b.x;
}

WIDE WideVec wide_turned(WideVec a, WideVec by)
{
    return (WideVec){a.x * by.x - a.y * by.y, a.x * by.y + a.y * by.x};
}

WIDE WideVec wide_turned_back(WideVec a, WideVec by)
{
    return (WideVec){a.x * by.x + a.y * by.y, a.y * by.x - a.x * by.y};
}

/* Turns a vector by a small angle, to first order. That lengthens it by half the angle's square. */
WIDE WideVec wide_tilted(WideVec a, Wide angle)
{
    return (WideVec){a.x - angle * a.y, a.y + angle * a.x};
}

/* Reads four numbers for each lane, at the lane's offset in bytes from a base. */
WIDE Four gather_at(const void *base, const uint32_t *offsets)
{
    const double *rows[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        rows[lane] = (const double *)((const char *)base + offsets[lane]);
    }
    return gather(rows);
}

WIDE WidePose gather_poses(const Pose *base, const uint32_t *offsets)
{
    Four four = gather_at(base, offsets);
    return (WidePose){.point = {four.x, four.y}, .rotation = {four.z, four.w}};
}

WIDE WideTwist gather_twists(const Twist *base, const uint32_t *offsets)
{
    Four four = gather_at(base, offsets);
    return (WideTwist){.linear = {four.x, four.y}, .angular = four.z};
}

WIDE void scatter_twists(Twist *base, const uint32_t *offsets, WideTwist twists)
{
    double *rows[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        rows[lane] = (double *)((char *)base + offsets[lane]);
    }
    scatter(rows, (Four){.x = twists.linear.x, .y = twists.linear.y, .z = twists.angular});
}
