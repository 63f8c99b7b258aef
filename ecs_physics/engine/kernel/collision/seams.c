/* Each convex piece collides alone, so a box that slides along a floor runs into the side of the floor's next piece.
 *
 * Within one geometry the outline is known. A run is a straight stretch of it, and a piece's rim is the runs that touch
 * the piece, of which the first few are its own. A contact is false if the outline goes on past it in the direction
 * that it pushes. It is then turned to one of the piece's own runs, or dropped if the other shape is over none.
 *
 * `ghosts.c` deals with the joins between parts and between bodies, where there is no outline. */
#include "collision/seams.h"

#include "collision/broadphase.h"

/* Whether a contact, in its body's frame, is squarely on the outline. It may be true all the same, at a corner. */
int faces_outward(const PieceRow *piece, Vec point, Vec normal)
{
    if (!has_seams(piece)) {
        return 1;
    }
    for (const Edge *run = rim_of(piece); run < rim_of(piece) + piece->own_count; run++) {
        Vec along = sub(run->b, run->a);
        int is_square = dot(run->normal, normal) > SAME_DIRECTION;
        if (is_square && dot(sub(point, run->a), along) >= 0 && dot(sub(point, run->b), along) <= 0) {
            return 1;
        }
    }
    return 0;
}

/* Whether the outline, on its way from a contact to the end of a run, leans out along the contact's normal. */
INLINE int leans_out(Vec way, Vec normal, double tolerance)
{
    return dot(way, normal) > SEAM_LEEWAY * length_of(way) + tolerance;
}

/* Whether a contact is on the outline, squarely or at a corner that sticks out along its normal. */
static int is_true_contact(const PieceRow *piece, Vec point, Vec normal, double tolerance)
{
    if (faces_outward(piece, point, normal)) {
        return 1;
    }
    int is_faced = 0;
    for (const Edge *run = rim_of(piece); run < rim_of(piece) + piece->rim_count; run++) {
        if (length_of(from_segment(point, run->a, run->b)) > tolerance) {
            continue;
        }
        if (leans_out(sub(run->a, point), normal, tolerance) || leans_out(sub(run->b, point), normal, tolerance)) {
            return 0;
        }
        is_faced |= piece->corner_count == 2 || dot(run->normal, normal) > SEAM_LEEWAY;
    }
    return is_faced;
}

/* Whether a point, in its body's frame, is in a polygon or on it. */
int contains_point(const PieceRow *piece, Vec point)
{
    for (const Corner *corner = corners_of(piece); corner < corners_of(piece) + piece->corner_count; corner++) {
        if (dot(sub(point, corner->point), corner->normal) > 0) {
            return 0;
        }
    }
    return piece->corner_count > 2;
}

/* The shortest way from a point to a piece's rim, or `way` if that is no longer. */
static Vec shorter_way(const PieceRow *piece, Vec point, Vec way)
{
    for (const Edge *run = rim_of(piece); run < rim_of(piece) + piece->rim_count; run++) {
        Vec other = negated(from_segment(point, run->a, run->b));
        if (dot(other, other) < dot(way, way)) {
            way = other;
        }
    }
    return way;
}

/* The same for all the pieces of a collider's geometry that are within a radius of the point. */
static Vec shorter_way_within(World *world, const Collider *seamed, Vec point, double radius, Vec way)
{
    Box around = box_grown(box_at(to_world(pose_of(&world->bodies[seamed->body]), point)), radius);
    int tree = world->forest.leaves.items[seamed - world->colliders.items].tree;
    find_colliders(world, 1 << tree, around, NO_FILTER);
    EACH(index, world->found) {
        const Collider *collider = &world->colliders.items[*index];
        int is_same_geometry = collider->body == seamed->body && collider->piece->surface == seamed->piece->surface;
        if (is_same_geometry && boxes_meet(world->boxes.items[*index], around)) {
            way = shorter_way(collider->piece, point, way);
        }
    }
    return way;
}

/* For a shape whose middle is in the solid: a push to the nearest surface, which may be another piece's. If there is
 * none, the manifold stays as it is. */
static void push_to_surface(World *world, const Collider *seamed, Hull other, Vec middle, Manifold *manifold)
{
    Vec way = shorter_way(seamed->piece, middle, vec(INFINITY, 0));
    /* A chunk deep in a grid has no outline of its own. */
    double radius = reach_from(seamed->piece, middle);
    while (way.x == INFINITY && radius < FURTHEST_WAY_OUT * seamed->piece->reach) {
        way = shorter_way_within(world, seamed, middle, radius, way);
        radius *= 2;
    }
    if (way.x == INFINITY) {
        return;
    }
    way = shorter_way_within(world, seamed, middle, length_of(way), way);
    double distance = length_of(way);
    if (distance == 0) {
        return;
    }
    Vec normal = over(way, distance);
    double depth = distance + support(other, negated(normal)) + dot(middle, normal);
    *manifold = (Manifold){.normal = normal, .face = FACE_A};
    add_point(manifold, add(middle, times(normal, distance - depth / 2)), -depth, CORNER_FEATURE);
}

/* The manifold of another hull with one run of the outline as the reference face. Returns its count. */
static int against_run(const Edge *run, double radius, Hull other, double margin, Manifold *manifold)
{
    IncidentSide side = incident_side(other, run->a, run->normal);
    double width = dot(sub(run->b, run->a), left_of(run->normal));
    if (is_beside(&side, width)) {
        return 0;
    }
    clip_side(&side, width, SHORTEST_CLIP * width);
    manifold->normal = run->normal;
    manifold->face = FACE_A;
    manifold->count = 0;
    int end_count = other.count > 1 ? 2 : 1;
    for (int end = 0; end < end_count; end++) {
        double gap = side.height[end] - (radius + other.radius);
        if (gap >= margin) {
            continue;
        }
        Vec point = point_over_face(run->a, run->normal, side.along[end], radius + gap / 2);
        add_point(manifold, point, gap, RUN_FEATURE | side.index << 1 | end);
    }
    return manifold->count;
}

/* Keeps, turns or drops a manifold that is in the seamed piece's frame, with its normal pointing away from that piece.
 * Returns 0 if it is dropped. */
static int mend(World *world, const Collider *seamed, const Collider *other, double margin, Manifold *manifold)
{
    const PieceRow *piece = seamed->piece;
    ASSERT(has_seams(piece) && piece->own_count <= piece->rim_count);
    const BodyRow *body = &world->bodies[seamed->body];
    double unit = world->settings->unit;
    double tolerance = ON_OUTLINE * (piece->reach + fabs(body->position.x) + fabs(body->position.y));
    Hull own_hull, other_hull;
    hulls_of(piece, other->piece, unit, &own_hull, &other_hull);
    for (int i = 0; i < manifold->count; i++) {
        Vec on_core = sub(manifold->points[i], times(manifold->normal, own_hull.radius + manifold->gaps[i] / 2));
        if (is_true_contact(piece, on_core, manifold->normal, tolerance)) {
            return 1;
        }
    }

    double gap = deepest_gap(manifold);
    if (gap > 0 && other_hull.count == 1) {
        return 0; /* A disc is nearer to the neighbour, which has the true contact. */
    }
    Corner corners[MAX_CORNERS];
    Pose pose = relative(pose_of(body), pose_of(&world->bodies[other->body]));
    Vec middle = to_world(pose, other->piece->centroid);
    other_hull = placed_hull(other_hull, pose, corners);
    if (is_zero(piece->one_way) && contains_point(piece, middle)) {
        push_to_surface(world, seamed, other_hull, middle, manifold);
        return 1;
    }

    /* Of the runs that the other shape is in front of, the shallowest wins, unless even that is far deeper. */
    int is_turned = 0;
    double best_gap = DEEPEST_TURN * least(gap, 0) - MARGIN / 2 * unit;
    for (const Edge *run = rim_of(piece); run < rim_of(piece) + piece->own_count; run++) {
        if (dot(sub(middle, run->a), run->normal) <= 0) {
            continue;
        }
        Manifold candidate;
        if (against_run(run, own_hull.radius, other_hull, margin, &candidate) && deepest_gap(&candidate) > best_gap) {
            best_gap = deepest_gap(&candidate);
            *manifold = candidate;
            is_turned = 1;
        }
    }
    return is_turned;
}

/* Swaps a manifold's two pieces, given the pose of its present frame in the other piece's. */
static void swap_pieces(Manifold *manifold, Pose pose)
{
    manifold->normal = negated(turned(manifold->normal, pose.rotation));
    for (int i = 0; i < manifold->count; i++) {
        manifold->points[i] = to_world(pose, manifold->points[i]);
    }
    if (manifold->face != NO_FACE) {
        manifold->face = manifold->face == FACE_A ? FACE_B : FACE_A;
    }
}

/* Makes a manifold, in body a's frame, what the two whole geometries would have made. Returns 0 if that is none. */
int mend_seams(World *world, const Collider *a, const Collider *b, double margin, Manifold *manifold)
{
    if (has_seams(a->piece) && !mend(world, a, b, margin, manifold)) {
        return 0;
    }
    if (!has_seams(b->piece)) {
        return 1;
    }
    Pose pose_a = pose_of(&world->bodies[a->body]);
    Pose pose_b = pose_of(&world->bodies[b->body]);
    swap_pieces(manifold, relative(pose_b, pose_a));
    if (!mend(world, b, a, margin, manifold)) {
        return 0;
    }
    swap_pieces(manifold, relative(pose_a, pose_b));
    return 1;
}
