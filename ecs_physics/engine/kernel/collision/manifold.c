/* A hull is a convex core that is rounded by a radius. So the work is done on the cores, and the radii are taken off.
 *
 * By the separating-axis test, the gap of core b from face i of core a is
 *
 *     gap_i = min over j of  n_i . (b_j - a_i),
 *
 * and the face of either core with the greatest gap is the reference face. The other core's most opposed side, the
 * incident side, is clipped to that face, which gives up to two points. Rounded hulls can also meet corner to corner.
 * That gives one point, and so does a disc. */
#include "collision/manifold.h"

/* Where two cores are nearest. */
typedef struct {
    double distance;
    Vec normal, point_on_b;
    int on_face; /* The corner of one is over a face of the other. */
} Nearest;

/* The greatest gap of b's corners from a face of a, and that face. */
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

/* Two boxes are the commonest case, and get a copy with no loops. */
static double best_face_between(const Corner *a, int a_count, const Corner *b, int b_count, int *face)
{
    return a_count == 4 && b_count == 4 ? best_face_of(a, 4, b, 4, face) : best_face_of(a, a_count, b, b_count, face);
}

INLINE double best_face(Hull a, Hull b, int *face)
{
    return best_face_between(a.corners, a.count, b.corners, b.count, face);
}

/* Field by field. The caller has just written them so, and a wider read would stall. */
INLINE Hull copy_of(const Hull *hull)
{
    return (Hull){.corners = hull->corners, .count = hull->count, .radius = hull->radius};
}

/* From a hull's core to a point, and negative inside. The normal points out of the core. */
INLINE double core_distance(Hull hull, Vec point, Vec *normal, int *on_face)
{
    ASSERT(hull.count >= 1 && hull.count <= MAX_CORNERS);
    Vec corner = hull.corners[0].point;
    *on_face = 0;
    if (hull.count > 1) {
        int face;
        double gap = best_face_of(hull.corners, hull.count, &(Corner){.point = point}, 1, &face);
        Vec start = hull.corners[face].point;
        Vec end = end_of_side(hull, face);
        Vec along = sub(end, start);
        int is_inside = gap <= 0 && hull.count > 2;
        int is_before = dot(sub(point, start), along) < 0;
        if (is_inside || !(is_before || dot(sub(point, end), along) > 0)) {
            *normal = hull.corners[face].normal;
            *on_face = 1;
            return gap;
        }
        corner = is_before ? start : end;
    }
    Vec offset = sub(point, corner);
    double distance = length_of(offset);
    *normal = distance > 0 ? times(offset, 1 / distance) : vec(0, 1);
    return distance;
}

double distance_to_core(Hull hull, Vec point, Vec *normal, int *on_face)
{
    return core_distance(hull, point, normal, on_face);
}

/* The square of a point's distance from a hull's core, and negative inside. It has no branches on the point.
 *
 * With the point at a height over the face that it is furthest outside of, and an overhang beyond that face's ends,
 * it is height^2 + overhang^2. */
INLINE double square_distance_to_core(const Corner *corners, const int count, Vec point)
{
    int face;
    double height = best_face_of(corners, count, &(Corner){.point = point}, 1, &face);
    Vec normal = corners[face].normal;
    double before = cross(sub(point, corners[face].point), normal);
    double beyond = cross(normal, sub(point, corners[face + 1 < count ? face + 1 : 0].point));
    double overhang = most(most(before, beyond), 0);
    return height * fabs(height) + overhang * overhang;
}

/* The corner of one hull that is nearest to the core of another, and the square of that distance. */
INLINE double corner_nearest_to(const Corner *core, const int count, Hull hull, int *corner)
{
    double best = INFINITY;
    int chosen = 0;
    for (int i = 0; i < hull.count; i++) {
        double square = square_distance_to_core(core, count, hull.corners[i].point);
        chosen = square < best ? i : chosen;
        best = least(best, square);
    }
    *corner = chosen;
    return best;
}

/* Capsules and boxes get copies with no inner loops. */
INLINE double corner_nearest(Hull core, Hull hull, int *corner)
{
    if (core.count == 2) {
        return corner_nearest_to(core.corners, 2, hull, corner);
    }
    return core.count == 4 ? corner_nearest_to(core.corners, 4, hull, corner)
                           : corner_nearest_to(core.corners, core.count, hull, corner);
}

/* Two cores that have faces, and do not cross, are nearest at a corner of one of them. */
static Nearest nearest_corner(const Corner *corners_a, int count_a, const Corner *corners_b, int count_b)
{
    Hull a = {.corners = corners_a, .count = count_a}, b = {.corners = corners_b, .count = count_b};
    int corner_a, corner_b;
    int is_of_a = corner_nearest(b, a, &corner_a) < corner_nearest(a, b, &corner_b);
    Vec corner = is_of_a ? a.corners[corner_a].point : b.corners[corner_b].point;
    Nearest nearest = {.point_on_b = corner};
    nearest.distance = core_distance(is_of_a ? b : a, corner, &nearest.normal, &nearest.on_face);
    if (is_of_a) {
        nearest.point_on_b = sub(corner, times(nearest.normal, nearest.distance));
        nearest.normal = negated(nearest.normal);
    }
    return nearest;
}

/* Whether the lowest corner of a hull is over a face of another, and not beside it. */
INLINE int has_corner_over(Hull hull, int face, Hull other)
{
    Vec normal = hull.corners[face].normal;
    int lowest = 0;
    double least_height = dot(normal, other.corners[0].point);
    for (int i = 1; i < other.count; i++) {
        double height = dot(normal, other.corners[i].point);
        lowest = height < least_height ? i : lowest;
        least_height = least(least_height, height);
    }
    Vec corner = other.corners[lowest].point;
    return (cross(sub(corner, hull.corners[face].point), normal) <= 0) &
           (cross(normal, sub(corner, end_of_side(hull, face))) <= 0);
}

/* The gap along the normal. Between the corners of two sharp polygons that is less than the distance. */
double separation(const Hull *hull_a, const Hull *hull_b, Vec *normal)
{
    Hull a = copy_of(hull_a), b = copy_of(hull_b);
    double radius = a.radius + b.radius;
    int on_face;
    if (b.count == 1) {
        return core_distance(a, b.corners[0].point, normal, &on_face) - radius;
    }
    if (a.count == 1) {
        double distance = core_distance(b, a.corners[0].point, normal, &on_face);
        *normal = negated(*normal);
        return distance - radius;
    }
    int face_a, face_b;
    double gap_a = best_face(a, b, &face_a);
    double gap_b = best_face(b, a, &face_b);
    double gap = most(gap_a, gap_b);
    /* Faces alone cannot tell how near two rounded corners are, nor whether two lines on one axis are apart. */
    int are_in_line = gap == 0 && a.count == 2 && b.count == 2;
    int meet_at_corners =
        radius > 0 && gap > 0 && !(gap_a >= gap_b ? has_corner_over(a, face_a, b) : has_corner_over(b, face_b, a));
    if (meet_at_corners || are_in_line) {
        Nearest nearest = nearest_corner(a.corners, a.count, b.corners, b.count);
        *normal = nearest.normal;
        return nearest.distance - radius;
    }
    *normal = gap_a >= gap_b ? a.corners[face_a].normal : negated(b.corners[face_b].normal);
    return gap - radius;
}

/* The manifold of a corner or a disc. Returns its count. */
INLINE int one_point(Manifold *manifold, Vec normal, Vec on_core_of_b, double gap, double radius_b, int face)
{
    manifold->normal = normal;
    manifold->face = face;
    manifold->count = 0;
    add_point(manifold, sub(on_core_of_b, times(normal, radius_b + gap / 2)), gap, CORNER_FEATURE);
    return 1;
}

/* A side's index has six bits, so this is never CORNER_FEATURE and lacks the bit RUN_FEATURE. */
INLINE int feature_of(int side_of_a, int side_of_b, int end)
{
    return side_of_a << 8 | side_of_b << 1 | end;
}

/* For two hulls that both have faces. */
INLINE int between_polygons(Hull a, Hull b, double margin, double unit, Manifold *manifold)
{
    int face_a, face_b;
    double radius = a.radius + b.radius;
    double gap_a = best_face(a, b, &face_a);
    if (gap_a - radius >= margin) {
        return 0;
    }
    double gap_b = best_face(b, a, &face_b);
    if (gap_b - radius >= margin) {
        return 0;
    }

    /* A face of a is preferred, so that rounding does not swap the two from step to step. */
    int flip = gap_b > gap_a + FACE_PREFERENCE * unit;
    Hull reference = flip ? b : a;
    int face = flip ? face_b : face_a;
    Vec base = reference.corners[face].point;
    Vec normal = reference.corners[face].normal;
    ASSERT(!(fabs(dot(normal, normal) - 1) > 1e-4));
    IncidentSide side = incident_side(flip ? a : b, base, normal);
    double width = dot(sub(end_of_side(reference, face), base), left_of(normal));

    int beside = is_beside(&side, width);
    int overhangs = side.along[0] < 0 || side.along[1] > width;
    double core_gap = most(gap_a, gap_b);
    int may_meet_at_corners = beside ? radius > 0 || core_gap <= 0 : radius > 0 && core_gap > 0 && overhangs;
    if (may_meet_at_corners) {
        Nearest nearest = nearest_corner(a.corners, a.count, b.corners, b.count);
        double gap = nearest.distance - radius;
        if (gap >= margin) {
            return 0;
        }
        int is_askew = !nearest.on_face && fabs(dot(nearest.normal, normal)) < FACE_ALIGNMENT;
        if (beside || is_askew) {
            return one_point(manifold, nearest.normal, nearest.point_on_b, gap, b.radius, NO_FACE);
        }
    }
    if (beside) {
        return 0;
    }
    if (overhangs) {
        clip_side(&side, width, SHORTEST_CLIP * unit);
    }

    manifold->normal = flip ? negated(normal) : normal;
    manifold->face = flip ? FACE_B : FACE_A;
    manifold->count = 0;
    /* The points' order and features do not depend on which hull gave the face. */
    for (int end = 0; end < 2; end++) {
        double gap = side.height[end ^ flip] - radius;
        if (gap >= margin) {
            continue;
        }
        Vec point = point_over_face(base, normal, side.along[end ^ flip], reference.radius + gap / 2);
        add_point(manifold, point, gap, flip ? feature_of(side.index, face, end) : feature_of(face, side.index, end));
    }
    return manifold->count;
}

/* Returns how many points are within the margin. If none is, the manifold means nothing. */
int make_manifold(const Hull *hull_a, const Hull *hull_b, double margin, double unit, Manifold *manifold)
{
    Hull a = copy_of(hull_a), b = copy_of(hull_b);
    if (a.count > 1 && b.count > 1) {
        return between_polygons(a, b, margin, unit, manifold);
    }
    int b_is_disc = b.count == 1;
    Vec centre = b_is_disc ? b.corners[0].point : a.corners[0].point;
    Vec outward;
    int on_face;
    double distance = core_distance(b_is_disc ? a : b, centre, &outward, &on_face);
    double gap = distance - (a.radius + b.radius);
    if (!(gap < margin)) {
        return 0;
    }
    if (b_is_disc) {
        return one_point(manifold, outward, centre, gap, b.radius, on_face ? FACE_A : NO_FACE);
    }
    Vec on_b = sub(centre, times(outward, distance));
    return one_point(manifold, negated(outward), on_b, gap, b.radius, on_face ? FACE_B : NO_FACE);
}
