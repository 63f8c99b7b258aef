/* Arithmetic on one number for each lane, with the rounding of `vector.h`. The file that includes this defines
 *
 *     LANES, TARGET      how many lanes there are, and the attribute that lets a function use them;
 *     Wide, Four         a number for each lane, and four of those;
 *     Mask               what comparing two Wides gives;
 *     larger, smaller    a > b ? a : b and a < b ? a : b;
 *     square_root        of each number;
 *     in_any_lane        whether a mask is set in any lane;
 *     pick               mask ? a : b;
 *     gather, scatter    which turn a row of four numbers for each lane into a Four, and back. */
#pragma once

#include "elementary.h"

#define WIDE INLINE TARGET
#define EACH_LANE(lane) _Pragma("GCC unroll 4") for (int lane = 0; lane < LANES; lane++)
/* A Wide of what an expression is in each lane. */
#define BY_LANE(lane, expression) \
    __extension__({ \
        Wide by_lane = {0}; \
        EACH_LANE(lane) { \
            by_lane[lane] = (expression); \
        } \
        by_lane; \
    })
#define ALL(number) ((number) - (Wide){0}) /* To add zero would not be left out, since it changes -0.0. */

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

/* As `clamped`. */
WIDE Wide wide_clamped(Wide value, Wide low, Wide high)
{
    return smaller(high, larger(low, value));
}

/* Zero where a mask is set, and elsewhere a value. */
WIDE Wide unless(Mask mask, Wide value)
{
    return (Wide)(~mask & (Mask)value);
}

WIDE WideVec wide_add(WideVec a, WideVec b)
{
    return (WideVec){a.x + b.x, a.y + b.y};
}

WIDE WideVec wide_times(WideVec a, Wide factor)
{
    return (WideVec){a.x * factor, a.y * factor};
}

WIDE WideVec wide_each_times(WideVec a, WideVec b)
{
    return (WideVec){a.x * b.x, a.y * b.y};
}

WIDE WideVec wide_negated(WideVec a)
{
    return (WideVec){-a.x, -a.y};
}

WIDE WideVec wide_left_of(WideVec a)
{
    return (WideVec){-a.y, a.x};
}

WIDE WideVec wide_sub(WideVec a, WideVec b)
{
    return (WideVec){a.x - b.x, a.y - b.y};
}

WIDE Wide wide_dot(WideVec a, WideVec b)
{
    return a.x * b.x + a.y * b.y;
}

WIDE Wide wide_length_of(WideVec a)
{
    return square_root(wide_dot(a, a));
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

/* As `rotation_by`. */
WIDE WideVec wide_rotation_by(Wide angle)
{
    typedef int Wholes __attribute__((vector_size(LANES * sizeof(int))));

    if (in_any_lane(~(wide_abs(angle) <= ALL(LARGEST_ANGLE)))) {
        angle = BY_LANE(lane, tamed(angle[lane]));
    }
    Wide half = pick(angle < ALL(0), ALL(-0.5), ALL(0.5));
    Wholes quarters = __builtin_convertvector(angle * (2 / PI) + half, Wholes);
    Wide count = __builtin_convertvector(quarters, Wide);
    Wide cosine, sine;
    ROTATE_PAST(angle, count, cosine, sine);
    Wide quadrant = __builtin_convertvector(quarters & 3, Wide);
    Mask is_odd = (quadrant == ALL(1)) | (quadrant == ALL(3));
    Wide x = pick(is_odd, 0.0 - sine, cosine), y = pick(is_odd, cosine, sine + 0.0);
    return (WideVec){pick(quadrant > ALL(1), 0.0 - x, x), pick(quadrant > ALL(1), 0.0 - y, y)};
}

WIDE WideTwist wide_twist_add(WideTwist a, WideTwist b)
{
    return (WideTwist){wide_add(a.linear, b.linear), a.angular + b.angular};
}

WIDE WideTwist wide_twist_sub(WideTwist a, WideTwist b)
{
    return (WideTwist){wide_sub(a.linear, b.linear), a.angular - b.angular};
}

WIDE WideTwist wide_twist_times(WideTwist a, Wide factor)
{
    return (WideTwist){wide_times(a.linear, factor), a.angular * factor};
}

/* a + b * factor. */
WIDE WideTwist wide_twist_plus(WideTwist a, WideTwist b, Wide factor)
{
    return wide_twist_add(a, wide_twist_times(b, factor));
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

WIDE WideTwist twist_in(Four four)
{
    return (WideTwist){.linear = {four.x, four.y}, .angular = four.z};
}

WIDE WidePose pose_in(Four four)
{
    return (WidePose){.point = {four.x, four.y}, .rotation = {four.z, four.w}};
}

WIDE WidePose gather_poses(const Pose *base, const uint32_t *offsets)
{
    return pose_in(gather_at(base, offsets));
}

WIDE WideTwist gather_twists(const Twist *base, const uint32_t *offsets)
{
    return twist_in(gather_at(base, offsets));
}

WIDE void scatter_twists(Twist *base, const uint32_t *offsets, WideTwist twists)
{
    double *rows[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        rows[lane] = (double *)((char *)base + offsets[lane]);
    }
    scatter(rows, (Four){.x = twists.linear.x, .y = twists.linear.y, .z = twists.angular});
}
