/* Where two cores overlap, the gap is that of the separating-axis test: the greatest of any core from a face of the
 * other. Where they are apart, it is the shortest way from a corner of one to a side of the other. A face's normal is
 * kept unless a corner beats it by more than the slack, so that a probe that lies on a face gets exactly its normal. */
#include "queries/distance.h"

#define EMPTY_SPAN ((Span){.low = INFINITY, .high = -INFINITY})

INLINE Span span_with(Span span, double value)
{
    return (Span){.low = least(span.low, value), .high = most(span.high, value)};
}

/* The stretch of an axis that a hull covers. */
Span span_along(const Hull *hull, Vec axis)
{
    Span span = EMPTY_SPAN;
    for (int i = 0; i < hull->count; i++) {
        span = span_with(span, dot(hull->corners[i].point, axis));
    }
    return (Span){.low = span.low - hull->radius, .high = span.high + hull->radius};
}

/* The gap and the normal of the face of `hull` that `other`, once shifted, lies furthest outside of. A point has no
 * faces, and gives minus infinity. */
static double widest_face(const Hull *hull, const Hull *other, Vec shift, Vec *normal)
{
    double widest = -INFINITY;
    for (int i = 0; hull->count > 1 && i < hull->count; i++) {
        Vec base = sub(hull->corners[i].point, shift);
        double gap = INFINITY;
        for (int j = 0; j < other->count; j++) {
            gap = least(gap, dot(hull->corners[i].normal, sub(other->corners[j].point, base)));
        }
        if (gap > widest) {
            widest = gap;
            *normal = hull->corners[i].normal;
        }
    }
    return widest;
}

/* The shortest way from a side of `hull` to a corner of the shifted `other`. */
static Vec shortest_way(const Hull *hull, const Hull *other, Vec shift)
{
    Vec shortest = vec(INFINITY, 0);
    for (int j = 0; j < other->count; j++) {
        Vec corner = add(other->corners[j].point, shift);
        int before = hull->count - 1;
        for (int i = 0; i < hull->count; i++) {
            Vec way = from_segment(corner, hull->corners[before].point, hull->corners[i].point);
            if (dot(way, way) < dot(shortest, shortest)) {
                shortest = way;
            }
            before = i;
        }
    }
    return shortest;
}

/* The distance between a shifted mover and a target, negative by their depth where they overlap. The normal points at
 * the mover. */
double gap_between(const Hull *mover, Vec shift, const Hull *target, double slack, Vec *normal)
{
    ASSERT(mover->count >= 1 && target->count >= 1 && !(slack < 0));
    Vec own_normal = vec(0, 0);
    *normal = vec(0, 1);
    double gap = widest_face(target, mover, shift, normal);
    double own_gap = widest_face(mover, target, negated(shift), &own_normal);
    if (own_gap > gap + slack) {
        gap = own_gap;
        *normal = negated(own_normal);
    }
    /* Faces alone cannot tell whether two points, or two lines on one axis, are apart. */
    int are_flat = mover->count <= 2 && target->count <= 2;
    int may_be_apart = gap > (are_flat ? -slack : 0) || gap == -INFINITY;
    if (may_be_apart) {
        Vec way = shortest_way(target, mover, shift);
        Vec own_way = shortest_way(mover, target, negated(shift));
        if (dot(own_way, own_way) < dot(way, way)) {
            way = negated(own_way);
        }
        double distance = length_of(way);
        if (distance > most(gap, 0) + slack) {
            gap = distance;
            *normal = over(way, distance);
        }
        gap = most(gap, 0);
    }
    return gap - mover->radius - target->radius;
}

/* How far a hull's corners reach along `normal` from `base`, and where across it the foremost ones lie. */
static double front_of(const Hull *hull, Vec base, Vec normal, double slack, Span *across)
{
    double front = -INFINITY;
    for (int i = 0; i < hull->count; i++) {
        front = most(front, dot(normal, sub(hull->corners[i].point, base)));
    }
    *across = EMPTY_SPAN;
    for (int i = 0; i < hull->count; i++) {
        Vec corner = sub(hull->corners[i].point, base);
        if (dot(normal, corner) >= front - FACE_SLACKS * slack) {
            *across = span_with(*across, cross(normal, corner));
        }
    }
    return front;
}

/* On the target's surface, in the middle of the stretch where the two face each other. */
Vec touching_point(const Hull *mover, Vec shift, const Hull *target, Vec normal, double slack)
{
    Span own, faced;
    Vec base = target->corners[0].point;
    double height = front_of(target, base, normal, slack, &faced) + target->radius;
    front_of(mover, sub(base, shift), negated(normal), slack, &own); /* Its span runs the other way. */
    double middle = (most(faced.low, -own.high) + least(faced.high, -own.low)) / 2;
    return add(base, turned(vec(height, clamped(middle, faced.low, faced.high)), normal));
}
