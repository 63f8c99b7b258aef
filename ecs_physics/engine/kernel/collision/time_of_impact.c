/* Conservative advancement. Along the normal n that separates two convex pieces, no two of their points close faster
 * than
 *
 *     closing = (shift_a - shift_b) . n + |turn_a| reach_a + |turn_b| reach_b,
 *
 * so time can safely advance by the gap divided by that. */
#include "collision/time_of_impact.h"

int time_of_impact(const PieceRow *a, const Path *path_a, const PieceRow *b, const Path *path_b, double unit,
                   Tolerances limits, Impact *impact)
{
    Hull hull_a, hull_b;
    Corner room[MAX_CORNERS];
    hulls_of(a, b, unit, &hull_a, &hull_b);
    double time = 0, swing = 0;
    if (path_a->turn != 0) {
        swing += fabs(path_a->turn) * reach_from(a, path_a->local_centre);
    }
    if (path_b->turn != 0) {
        swing += fabs(path_b->turn) * reach_from(b, path_b->local_centre);
    }
    for (int advances = 0; advances < MOST_ADVANCES + limits.more_advances; advances++) {
        Pose pose_a = pose_at(path_a, time);
        Hull placed = placed_hull(hull_b, relative(pose_a, pose_at(path_b, time)), room);
        Vec local_normal;
        double gap = separation(hull_a, placed, &local_normal);
        Vec normal = turned(local_normal, pose_a.rotation);
        int too_near = !advances && gap <= limits.near;
        if (too_near || gap <= limits.enough) {
            Manifold m;
            int points = too_near ? 0 : make_manifold(hull_a, placed, KEEP_MANIFOLD * unit, unit, &m);
            Vec point = points ? times(add(m.points[0], m.points[points - 1]), 0.5) : room[0].point;
            *impact = (Impact){time, gap, normal, to_world(pose_a, point)};
            return too_near ? TOO_NEAR : HIT;
        }
        double closing = dot(sub(path_a->shift, path_b->shift), normal) + swing;
        if (!(closing > 0) || (time += (gap - limits.target) / closing) > limits.latest) {
            return CLEAR;
        }
    }
    impact->time = time;
    return UNDECIDED;
}

/* Whether a point of body b comes too near to a piece, on the chord that it takes in the piece's frame. The impact's
 * gap is the one that the chord's end has from the surface that it meets. */
int core_hits(const PieceRow *a, const Path *path_a, Vec core, const Path *path_b, double clearance, Impact *impact)
{
    Pose end_a = pose_at(path_a, 1);
    Vec start = to_local(pose_at(path_a, 0), to_world(pose_at(path_b, 0), core)), normal;
    Vec chord = sub(to_local(end_a, to_world(pose_at(path_b, 1), core)), start);
    int on_face;
    double time = 0, gap = distance_to_core(hull_of(a), start, &normal, &on_face) - a->radius,
           nearest = least(clearance, gap) / 2;
    if (!(gap > 0)) {
        return 0;
    }
    for (int advances = 0; gap > nearest && advances < MOST_ADVANCES; advances++) {
        double closing = -dot(chord, normal);
        if (!(closing > 0) || (time += (gap - nearest / 2) / closing) > 1) {
            return 0;
        }
        gap = distance_to_core(hull_of(a), add(start, times(chord, time)), &normal, &on_face) - a->radius;
    }
    *impact = (Impact){time, gap + dot(chord, normal) * (1 - time), turned(normal, end_a.rotation)};
    return 1;
}
