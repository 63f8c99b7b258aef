/* Two-dimensional arithmetic. The portable twin writes each expression in the same order, to round alike. */
#ifndef ECS_PHYSICS_VECTOR_H
#define ECS_PHYSICS_VECTOR_H

#include <math.h>

#include "chipmunk.h"

typedef cpVect Vec;

static inline Vec vec(double x, double y) { return (Vec){x, y}; }
static inline Vec add(Vec a, Vec b) { return vec(a.x + b.x, a.y + b.y); }
static inline Vec sub(Vec a, Vec b) { return vec(a.x - b.x, a.y - b.y); }
static inline Vec times(Vec a, double factor) { return vec(a.x * factor, a.y * factor); }
static inline Vec over(Vec a, double divisor) { return vec(a.x / divisor, a.y / divisor); }
static inline Vec negated(Vec a) { return vec(-a.x, -a.y); }
static inline double dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y; }
static inline double cross(Vec a, Vec b) { return a.x * b.y - a.y * b.x; }
static inline Vec turned(Vec a, Vec by) { return vec(a.x * by.x - a.y * by.y, a.x * by.y + a.y * by.x); }
static inline Vec turned_back(Vec a, Vec by) { return vec(a.x * by.x + a.y * by.y, a.y * by.x - a.x * by.y); }
static inline double least(double a, double b) { return b < a ? b : a; }
static inline double most(double a, double b) { return b > a ? b : a; }
static inline double clamped(double value, double low, double high) { return least(most(value, low), high); }
static inline double magnitude(Vec a) { return most(fabs(a.x), fabs(a.y)); }

/* From the nearest point of the segment a-b to p. */
static inline Vec from_segment(Vec p, Vec a, Vec b)
{
    Vec along = sub(b, a), offset = sub(p, a);
    double length_squared = dot(along, along);
    double share = length_squared > 0 ? clamped(dot(offset, along) / length_squared, 0, 1) : 0;
    return sub(offset, times(along, share));
}

static inline cpBB box_at(Vec p) { return (cpBB){p.x, p.y, p.x, p.y}; }
static inline cpBB box_grown(cpBB box, double by) { return (cpBB){box.l - by, box.b - by, box.r + by, box.t + by}; }
static inline cpBB box_joined(cpBB a, cpBB b)
{
    return (cpBB){least(a.l, b.l), least(a.b, b.b), most(a.r, b.r), most(a.t, b.t)};
}
static inline int box_holds(cpBB box, Vec p) { return box.l <= p.x && p.x <= box.r && box.b <= p.y && p.y <= box.t; }
static inline double box_magnitude(cpBB box) { return most(magnitude(vec(box.l, box.b)), magnitude(vec(box.r, box.t))); }

#endif
