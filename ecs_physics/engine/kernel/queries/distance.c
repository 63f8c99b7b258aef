#include "queries/distance.h"

Span span_along(const Hull *hull, Vec axis)
{
    Span span = {INFINITY, -INFINITY};
    for (int i = 0; i < hull->count; i++) {
        double along = dot(hull->corners[i].point, axis);
        span = (Span){least(span.low, along), most(span.high, along)};
    }
    return (Span){span.low - hull->radius, span.high + hull->radius};
}

/* The face of `hull` that `other`, once shifted, lies furthest outside of. */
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
        for (int i = 0, before = hull->count - 1; i < hull->count; before = i++) {
            Vec way = from_segment(corner, hull->corners[before].point, hull->corners[i].point);
            if (dot(way, way) < dot(shortest, shortest)) {
                shortest = way;
            }
        }
    }
    return shortest;
}

/* The distance between the two, negative by their depth where they overlap. The normal points at the mover. */
double gap_between(const Hull *mover, Vec shift, const Hull *target, double slack, Vec *normal)
{
    Vec own_normal = vec(0, 0);
    *normal = vec(0, 1);
    double gap = widest_face(target, mover, shift, normal),
           own_gap = widest_face(mover, target, negated(shift), &own_normal);
    if (own_gap > gap + slack) {
        gap = own_gap;
        *normal = negated(own_normal);
    }
    /* Faces alone cannot tell whether two points, or two lines on one axis, are apart. */
    int flat = mover->count <= 2 && target->count <= 2;
    if (gap > (flat ? -slack : 0) || gap == -INFINITY) {
        Vec way = shortest_way(target, mover, shift), own_way = shortest_way(mover, target, negated(shift));
        if (dot(own_way, own_way) < dot(way, way)) {
            way = negated(own_way);
        }
        double distance = sqrt(dot(way, way));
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
    *across = (Span){INFINITY, -INFINITY};
    for (int i = 0; i < hull->count; i++) {
        Vec corner = sub(hull->corners[i].point, base);
        if (dot(normal, corner) >= front - 16 * slack) {
            *across = (Span){least(across->low, cross(normal, corner)), most(across->high, cross(normal, corner))};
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
    front_of(mover, sub(base, shift), negated(normal), slack, &own);
    double middle = (most(faced.low, -own.high) + least(faced.high, -own.low)) / 2;
    return add(base, turned(vec(height, clamped(middle, faced.low, faced.high)), normal));
}
