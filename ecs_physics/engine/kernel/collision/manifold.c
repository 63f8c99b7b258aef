#include "collision/manifold.h"

INLINE int after(Hull hull, int i)
{
    return i + 1 < hull.count ? i + 1 : 0;
}

/* How far b's core lies outside the face of a's core that it is furthest outside of. */
INLINE double best_face_of(const Corner *a, int a_count, const Corner *b, int b_count, int *face)
{
    double best = -INFINITY;
    int chosen = 0;
#pragma GCC unroll 4
    for (int i = 0; i < a_count; i++) {
        Vec normal = a[i].normal;
        double gap = dot(normal, b[0].point);
#pragma GCC unroll 4
        for (int j = 1; j < b_count; j++) {
            gap = least(gap, dot(normal, b[j].point));
        }
        gap -= dot(normal, a[i].point);
        chosen = gap > best ? i : chosen;
        best = most(best, gap);
    }
    *face = chosen;
    return best;
}

static double best_face(Hull a, Hull b, int *face)
{
    if (a.count == 4 && b.count == 4) {
        return best_face_of(a.corners, 4, b.corners, 4, face);
    }
    return best_face_of(a.corners, a.count, b.corners, b.count, face);
}

/* From a hull's core to a point, negative inside. */
double distance_to_core(Hull hull, Vec point, Vec *normal, int *on_face)
{
    Vec corner = hull.corners[0].point;
    *on_face = 0;
    if (hull.count > 1) {
        int face;
        double gap = best_face_of(hull.corners, hull.count, &(Corner){.point = point}, 1, &face);
        Vec start = hull.corners[face].point, end = hull.corners[after(hull, face)].point, along = sub(end, start);
        int before = dot(sub(point, start), along) < 0;
        if ((gap <= 0 && hull.count > 2) || !(before || dot(sub(point, end), along) > 0)) {
            *normal = hull.corners[face].normal;
            *on_face = 1;
            return gap;
        }
        corner = before ? start : end;
    }
    Vec offset = sub(point, corner);
    double distance = length_of(offset);
    *normal = distance > 0 ? times(offset, 1 / distance) : vec(0, 1);
    return distance;
}

/* The distance between two cores that do not cross, which is from a corner of one of them. */
static double nearest_corner(Hull a, Hull b, Vec *normal, Vec *on_b, int *on_face)
{
    double best = INFINITY;
    *normal = vec(0, 1), *on_b = b.corners[0].point, *on_face = 0;
    for (int i = 0; i < b.count + a.count; i++) {
        int of_b = i < b.count, face;
        Vec corner = of_b ? b.corners[i].point : a.corners[i - b.count].point, outward;
        double distance = distance_to_core(of_b ? a : b, corner, &outward, &face);
        if (!(distance < best)) {
            continue;
        }
        best = distance;
        *on_face = face;
        *normal = of_b ? outward : negated(outward);
        *on_b = of_b ? corner : sub(corner, times(outward, distance));
    }
    return best;
}

/* The gap along the normal. Between the corners of two sharp polygons that is less than the distance. */
double separation(Hull a, Hull b, Vec *normal)
{
    int face_a, face_b;
    double radius = a.radius + b.radius;
    if (b.count == 1) {
        return distance_to_core(a, b.corners[0].point, normal, &face_a) - radius;
    }
    if (a.count == 1) {
        double distance = distance_to_core(b, a.corners[0].point, normal, &face_b);
        *normal = negated(*normal);
        return distance - radius;
    }
    double gap_a = best_face(a, b, &face_a), gap_b = best_face(b, a, &face_b), gap = most(gap_a, gap_b);
    *normal = gap_a >= gap_b ? a.corners[face_a].normal : negated(b.corners[face_b].normal);
    /* Faces alone cannot tell whether two lines on one axis are apart. */
    Vec on_b;
    if ((radius > 0 && gap > 0) || (gap == 0 && a.count == 2 && b.count == 2)) {
        gap = nearest_corner(a, b, normal, &on_b, &face_a);
    }
    return gap - radius;
}

INLINE int one_point(Manifold *m, Vec normal, Vec on_core_of_b, double gap, double radius_b, int face)
{
    m->normal = normal;
    m->points[0] = sub(on_core_of_b, times(normal, radius_b + gap / 2));
    m->gaps[0] = gap;
    m->features[0] = CORNER_FEATURE;
    m->face = face;
    return m->count = 1;
}

static int between_polygons(Hull a, Hull b, double margin, double unit, Manifold *m)
{
    int face_a, face_b;
    double radius = a.radius + b.radius, gap_a = best_face(a, b, &face_a);
    if (gap_a - radius >= margin) {
        return 0;
    }
    double gap_b = best_face(b, a, &face_b);
    if (gap_b - radius >= margin) {
        return 0;
    }

    int flip = gap_b > gap_a + FACE_PREFERENCE * unit, face = flip ? face_b : face_a, side = 0;
    Hull reference = flip ? b : a, incident = flip ? a : b;
    Vec normal = reference.corners[face].normal, tangent = left_of(normal), base = reference.corners[face].point;
    double opposition = dot(normal, incident.corners[0].normal);
    for (int i = 1; i < incident.count; i++) {
        double facing = dot(normal, incident.corners[i].normal);
        side = facing < opposition ? i : side;
        opposition = least(opposition, facing);
    }

    /* The incident side in the face's frame: x runs along the face, and y out of it. */
    Vec first = sub(incident.corners[after(incident, side)].point, base),
        second = sub(incident.corners[side].point, base);
    double width = dot(sub(reference.corners[after(reference, face)].point, base), tangent);
    double x[2] = {dot(first, tangent), dot(second, tangent)}, y[2] = {dot(first, normal), dot(second, normal)};
    int beside = x[1] < 0 || x[0] > width, overhangs = x[0] < 0 || x[1] > width;
    double gap = most(gap_a, gap_b);
    if (beside ? radius > 0 || gap <= 0 : radius > 0 && gap > 0 && overhangs) {
        Vec between, on_b;
        int on_face;
        double distance = nearest_corner(a, b, &between, &on_b, &on_face) - radius;
        if (distance >= margin) {
            return 0;
        }
        if (beside || (!on_face && fabs(dot(between, normal)) < 0.999)) {
            return one_point(m, between, on_b, distance, b.radius, NO_FACE);
        }
    }
    if (beside) {
        return 0;
    }
    if (overhangs) {
        double slope = x[1] - x[0] > 1e-12 * unit ? (y[1] - y[0]) / (x[1] - x[0]) : 0;
        if (x[0] < 0) {
            y[0] -= slope * x[0], x[0] = 0;
        }
        if (x[1] > width) {
            y[1] -= slope * (x[1] - width), x[1] = width;
        }
    }

    m->normal = flip ? negated(normal) : normal;
    m->face = flip ? FACE_B : FACE_A;
    m->count = 0;
    /* The points' order and features do not depend on which hull gave the face. */
    for (int end = 0; end < 2; end++) {
        gap = y[end ^ flip] - radius;
        if (gap >= margin) {
            continue;
        }
        m->points[m->count] = add(base, add(times(tangent, x[end ^ flip]), times(normal, reference.radius + gap / 2)));
        m->gaps[m->count] = gap;
        m->features[m->count++] = (flip ? side << 8 | face << 1 : face << 8 | side << 1) | end;
    }
    return m->count;
}

/* Returns how many points are within the margin. */
int make_manifold(Hull a, Hull b, double margin, double unit, Manifold *m)
{
    if (a.count > 1 && b.count > 1) {
        return between_polygons(a, b, margin, unit, m);
    }
    Vec normal, centre = b.count == 1 ? b.corners[0].point : a.corners[0].point;
    int on_face;
    double distance = distance_to_core(b.count == 1 ? a : b, centre, &normal, &on_face),
           gap = distance - (a.radius + b.radius);
    if (!(gap < margin)) {
        return 0;
    }
    if (b.count == 1) {
        return one_point(m, normal, centre, gap, b.radius, on_face ? FACE_A : NO_FACE);
    }
    return one_point(m, negated(normal), sub(centre, times(normal, distance)), gap, b.radius,
                     on_face ? FACE_B : NO_FACE);
}
