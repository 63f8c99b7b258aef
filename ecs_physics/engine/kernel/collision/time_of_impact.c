/* Finds when two convex pieces on their paths first meet, by conservative advancement.
 *
 * Along the normal n that separates the two, no two of their points close faster than
 *
 *     closing = (shift_a - shift_b) . n + |turn_a| reach_a + |turn_b| reach_b,
 *
 * where a reach is the furthest that a piece's core lies from its body's centre of mass. So time can advance by
 * (gap - target) / closing, and the gap cannot fall below the target meanwhile. That is repeated from the new poses. */
#include "collision/time_of_impact.h"

/* The furthest that a path's turn moves any point of a piece's core. */
INLINE double swing_of(const PieceRow *piece, const Path *path)
{
    return path->turn != 0 ? fabs(path->turn) * reach_from(piece, path->local_centre) : 0;
}

/* The gap is measured in a's frame. */
INLINE Separation separation_between(Hull a, Pose pose_a, Hull b, Pose pose_b)
{
    Corner corners[MAX_CORNERS];
    Vec normal;
    b = placed_hull(b, relative(pose_a, pose_b), corners);
    double gap = separation(&a, &b, &normal);
    return (Separation){.gap = gap, .normal = turned(normal, pose_a.rotation)};
}

/* The middle of where two hulls touch. For those that start in contact, any corner of b will do. */
static Vec point_of_contact(Hull a, Pose pose_a, Hull b, Pose pose_b, int is_too_near, double unit)
{
    Corner corners[MAX_CORNERS];
    b = placed_hull(b, relative(pose_a, pose_b), corners);
    Manifold manifold;
    int count = is_too_near ? 0 : make_manifold(&a, &b, KEEP_MANIFOLD * unit, unit, &manifold);
    return to_world(pose_a, count ? times(add(manifold.points[0], manifold.points[count - 1]), 0.5) : corners[0].point);
}

/* Returns the outcome, and sets the impact unless that is CLEAR. */
int time_of_impact(const PieceRow *a, const Path *path_a, const PieceRow *b, const Path *path_b, double unit,
                   Tolerances limits, Impact *impact)
{
    ASSERT(!(limits.enough < limits.target)); /* Or time would run backwards. */
    Hull hull_a, hull_b;
    hulls_of(a, b, unit, &hull_a, &hull_b);
    double swing = swing_of(a, path_a) + swing_of(b, path_b);
    double time = 0;
    for (int advances = 0; advances < MOST_ADVANCES + limits.more_advances; advances++) {
        Separation now;
        if (advances == 0 && limits.first) {
            now = *limits.first;
        } else {
            now = separation_between(hull_a, pose_at(path_a, time), hull_b, pose_at(path_b, time));
        }
        double gap = now.gap;
        Vec normal = now.normal;
        int is_too_near = advances == 0 && gap <= limits.near;
        if (is_too_near || gap <= limits.enough) {
            *impact = (Impact){.time = time, .gap = gap, .normal = normal};
            if (!limits.first) {
                impact->point =
                    point_of_contact(hull_a, pose_at(path_a, time), hull_b, pose_at(path_b, time), is_too_near, unit);
            }
            return is_too_near ? TOO_NEAR : HIT;
        }
        double closing = dot(sub(path_a->shift, path_b->shift), normal) + swing;
        if (!(closing > 0)) {
            return CLEAR;
        }
        time += (gap - limits.target) / closing;
        if (time > limits.latest) {
            return CLEAR;
        }
    }
    impact->time = time;
    return UNDECIDED;
}

Separation separation_at(const SweptPair *pair, double time)
{
    Hull a, b;
    hulls_of(pair->a->piece, pair->b->piece, pair->unit, &a, &b);
    return separation_between(a, pose_at(pair->path_a, time), b, pose_at(pair->path_b, time));
}

/* Whether the centroid of piece b runs at piece a from outside, to within half of `clearance` or of its first gap.
 *
 * The centroid is taken along the chord of its arc in a's frame, so this is conservative advancement of a point with
 * no swing. The impact's gap is that of the chord's end from the plane of the surface that it meets. */
int centroid_hits(const SweptPair *pair, double clearance, Impact *impact)
{
    Hull hull = hull_of(pair->a->piece);
    Vec centroid = pair->b->piece->centroid;
    Pose end_a = pose_at(pair->path_a, 1);
    Vec start = to_local(pose_at(pair->path_a, 0), to_world(pose_at(pair->path_b, 0), centroid));
    Vec chord = sub(to_local(end_a, to_world(pose_at(pair->path_b, 1), centroid)), start);

    Vec normal;
    int on_face;
    double gap = distance_to_core(hull, start, &normal, &on_face) - hull.radius;
    if (!(gap > 0)) {
        return 0;
    }
    double enough = least(clearance, gap) / 2;
    double time = 0;
    for (int advances = 0; gap > enough && advances < MOST_ADVANCES; advances++) {
        double closing = -dot(chord, normal);
        if (!(closing > 0)) {
            return 0;
        }
        time += (gap - enough / 2) / closing;
        if (time > 1) {
            return 0;
        }
        gap = distance_to_core(hull, add(start, times(chord, time)), &normal, &on_face) - hull.radius;
    }
    *impact = (Impact){
        .time = time,
        .gap = gap + dot(chord, normal) * (1 - time),
        .normal = turned(normal, end_a.rotation),
    };
    return 1;
}
