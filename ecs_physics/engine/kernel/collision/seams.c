/* Each convex piece collides alone, so a box that slides along a floor runs into the side of the floor's next piece.
 *
 * Within one geometry the outline is known. A contact is false if the outline goes on past it in the direction that it
 * pushes. It is then turned to the piece's own run of the outline, or dropped if the other shape is not over that.
 *
 * Between parts and bodies there is no outline. There, an immovable piece is a ghost if it lies wholly behind an
 * immovable face that already holds the same moving piece. */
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
        if (dot(run->normal, normal) > SAME_DIRECTION && dot(sub(point, run->a), along) >= 0 &&
            dot(sub(point, run->b), along) <= 0) {
            return 1;
        }
    }
    return 0;
}

/* On the outline, squarely or at a corner that sticks out in that direction. */
static int is_true(const PieceRow *piece, Vec point, Vec normal, double near)
{
    if (faces_outward(piece, point, normal)) {
        return 1;
    }
    int faced = 0;
    for (const Edge *run = rim_of(piece); run < rim_of(piece) + piece->rim_count; run++) {
        if (length_of(from_segment(point, run->a, run->b)) > near) {
            continue;
        }
        faced |= piece->corner_count == 2 || dot(run->normal, normal) > SEAM_LEEWAY;
        Vec to_a = sub(run->a, point), to_b = sub(run->b, point);
        if (dot(to_a, normal) > SEAM_LEEWAY * length_of(to_a) + near ||
            dot(to_b, normal) > SEAM_LEEWAY * length_of(to_b) + near) {
            return 0;
        }
    }
    return faced;
}

/* Whether a point, in its body's frame, is in a polygon or on it. */
int holds(const PieceRow *piece, Vec point)
{
    for (const Corner *corner = corners_of(piece); corner < corners_of(piece) + piece->corner_count; corner++) {
        if (dot(sub(point, corner->point), corner->normal) > 0) {
            return 0;
        }
    }
    return piece->corner_count > 2;
}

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

/* The shortest way to the outline, from the pieces of a collider's geometry that are near a point. */
static Vec shortest_within(World *world, const Collider *seamed, Vec point, double radius, Vec way)
{
    Box around = box_grown(box_at(to_world(pose_of(&world->bodies[seamed->body]), point)), radius);
    find_colliders(world, 1 << world->forest.leaves.items[seamed - world->colliders.items].tree, around, NO_SIEVE);
    EACH(index, world->found) {
        const Collider *collider = &world->colliders.items[*index];
        if (collider->body == seamed->body && collider->piece->surface == seamed->piece->surface &&
            boxes_meet(world->boxes.items[*index], around)) {
            way = shorter_way(collider->piece, point, way);
        }
    }
    return way;
}

/* For a shape whose middle is in the solid: a push to the nearest surface, which may be another piece's. */
static void push_out(World *world, const Collider *seamed, Hull other, Vec middle, Manifold *m)
{
    Vec way = shorter_way(seamed->piece, middle, vec(INFINITY, 0));
    /* A chunk deep in a grid has no outline of its own. */
    for (double radius = reach_from(seamed->piece, middle); way.x == INFINITY && radius < 8 * seamed->piece->reach;
         radius *= 2) {
        way = shortest_within(world, seamed, middle, radius, way);
    }
    if (way.x == INFINITY) {
        return;
    }
    way = shortest_within(world, seamed, middle, length_of(way), way);
    double distance = length_of(way);
    if (distance == 0) {
        return;
    }
    Vec normal = over(way, distance);
    double depth = distance + support(other, negated(normal)) + dot(middle, normal);
    *m = (Manifold){normal, {add(middle, times(normal, distance - depth / 2))}, {-depth}, {CORNER_FEATURE}, 1, FACE_A};
}

/* The manifold of one run of the outline and of the side of another hull that is most opposed to it. */
static int against_run(const Edge *run, double radius, Hull other, double margin, Manifold *m)
{
    int side = 0;
    for (int i = 1; i < other.count; i++) {
        if (dot(run->normal, other.corners[i].normal) < dot(run->normal, other.corners[side].normal)) {
            side = i;
        }
    }
    Vec tangent = left_of(run->normal);
    Vec first = sub(other.corners[(side + 1) % other.count].point, run->a),
        second = sub(other.corners[side].point, run->a);
    double width = dot(sub(run->b, run->a), tangent);
    double x[2] = {dot(first, tangent), dot(second, tangent)},
           y[2] = {dot(first, run->normal), dot(second, run->normal)};
    if (x[1] < 0 || x[0] > width) {
        return 0;
    }
    double slope = x[1] - x[0] > 1e-12 * width ? (y[1] - y[0]) / (x[1] - x[0]) : 0;
    if (x[0] < 0) {
        y[0] -= slope * x[0], x[0] = 0;
    }
    if (x[1] > width) {
        y[1] -= slope * (x[1] - width), x[1] = width;
    }
    m->normal = run->normal;
    m->face = FACE_A;
    m->count = 0;
    for (int end = 0; end < (other.count > 1 ? 2 : 1); end++) {
        double gap = y[end] - (radius + other.radius);
        if (gap >= margin) {
            continue;
        }
        m->points[m->count] = add(run->a, add(times(tangent, x[end]), times(run->normal, radius + gap / 2)));
        m->gaps[m->count] = gap;
        m->features[m->count++] = RUN_FEATURE | side << 1 | end;
    }
    return m->count;
}

/* The manifold is in the seamed piece's frame, with its normal pointing away. Returns 0 if the contact is dropped. */
static int mend(World *world, const Collider *seamed, const Collider *other, double margin, Manifold *m)
{
    const PieceRow *piece = seamed->piece;
    const BodyRow *body = &world->bodies[seamed->body];
    double unit = world->settings->unit, near = 1e-9 * (piece->reach + fabs(body->position.x) + fabs(body->position.y));
    Hull own, hull;
    hulls_of(piece, other->piece, unit, &own, &hull);
    for (int i = 0; i < m->count; i++) {
        if (is_true(piece, sub(m->points[i], times(m->normal, own.radius + m->gaps[i] / 2)), m->normal, near)) {
            return 1;
        }
    }

    double gap = deepest_gap(m);
    if (gap > 0 && hull.count == 1) {
        return 0; /* A disc is nearer to the neighbour, which has the true contact. */
    }
    Corner room[MAX_CORNERS];
    Pose pose = relative(pose_of(body), pose_of(&world->bodies[other->body]));
    Vec middle = to_world(pose, other->piece->centroid);
    hull = placed_hull(hull, pose, room);
    if (is_zero(piece->one_way) && holds(piece, middle)) {
        push_out(world, seamed, hull, middle, m);
        return 1;
    }
    int found = 0;
    double best = DEEPEST_TURN * least(gap, 0) - MARGIN / 2 * unit;
    for (const Edge *run = rim_of(piece); run < rim_of(piece) + piece->own_count; run++) {
        Manifold turned_to;
        if (dot(sub(middle, run->a), run->normal) <= 0 || !against_run(run, own.radius, hull, margin, &turned_to)) {
            continue;
        }
        if (deepest_gap(&turned_to) > best) {
            best = deepest_gap(&turned_to), *m = turned_to, found = 1;
        }
    }
    return found;
}

/* The manifold as its other piece sees it, given the pose of the frame that it is in now. */
static void hand_over(Manifold *m, Pose pose)
{
    m->normal = negated(turned(m->normal, pose.rotation));
    for (int i = 0; i < m->count; i++) {
        m->points[i] = to_world(pose, m->points[i]);
    }
    m->face = m->face == NO_FACE ? NO_FACE : FACE_A + FACE_B - m->face;
}

/* Makes a manifold, in body a's frame, what the two whole geometries would have made. Returns 0 if that is none. */
int mend_seams(World *world, const Collider *a, const Collider *b, double margin, Manifold *m)
{
    if (has_seams(a->piece) && !mend(world, a, b, margin, m)) {
        return 0;
    }
    if (!has_seams(b->piece)) {
        return 1;
    }
    Pose pose_a = pose_of(&world->bodies[a->body]), pose_b = pose_of(&world->bodies[b->body]);
    hand_over(m, relative(pose_b, pose_a));
    if (!mend(world, b, a, margin, m)) {
        return 0;
    }
    hand_over(m, relative(pose_a, pose_b));
    return 1;
}

static int can_hide(const World *world, const ContactRow *contact, int only_disturbed)
{
    const BodyRow *a = &world->bodies[contact->a], *b = &world->bodies[contact->b];
    int64_t tick = world->settings->tick;
    return a->motion != DYNAMIC && b->motion == DYNAMIC && !(contact->flags & INERT & ~GHOST) &&
           (!only_disturbed || a->disturbed_at == tick || b->disturbed_at == tick);
}

/* How far a contact's immovable piece reaches in a direction, from a point near both. */
static double height_of(World *world, const ContactRow *contact, Vec base, Vec direction)
{
    const BodyRow *body = &world->bodies[contact->a];
    Hull hull = hull_of(collider_with(world, contact->a, contact->key_a)->piece);
    return dot(sub(body->position, base), direction) + support(hull, turned_back(direction, body->rotation));
}

/* Around the normals of the faces that could hide a contact. */
static Box box_of_faces(const World *world, const ContactRow *first, const ContactRow *end)
{
    Box faces = EMPTY_BOX;
    for (const ContactRow *c = first; c < end; c++) {
        if (c->flags & FACE_OF_A && world->bodies[c->a].motion != DYNAMIC) {
            faces = box_joined(faces, box_at(turned(c->normal, world->bodies[c->a].rotation)));
        }
    }
    return faces;
}

/* The contacts are all those of one moving piece. */
void mark_ghosts(World *world, ContactRow *first, ContactRow *end, int only_disturbed)
{
    for (ContactRow *contact = first; contact < end; contact++) {
        if (can_hide(world, contact, only_disturbed)) {
            contact->flags &= ~GHOST;
        }
    }
    int many = end - first > 16; /* As in a heap of walls at one place, where each need not be compared with each. */
    Box faces = many ? box_of_faces(world, first, end) : EMPTY_BOX;
    for (ContactRow *contact = first; contact < end; contact++) {
        if (!can_hide(world, contact, only_disturbed)) {
            continue;
        }
        Vec normal = turned(contact->normal, world->bodies[contact->a].rotation),
            base = world->bodies[contact->b].position;
        double same_way = contact->flags & TWO_POINTS ? 0.99 : 1 - 1e-9;
        if (many && (faces.l > faces.r ||
                     dot(vec(normal.x > 0 ? faces.l : faces.r, normal.y > 0 ? faces.b : faces.t), normal) > same_way)) {
            continue;
        }
        for (const ContactRow *holder = first; holder < end; holder++) {
            if (holder == contact || (holder->flags & (FACE_OF_A | GHOST)) != FACE_OF_A ||
                !can_hide(world, holder, only_disturbed)) {
                continue;
            }
            Vec face = turned(holder->normal, world->bodies[holder->a].rotation);
            /* A contact that pushes the same way catches nothing, and may carry the other end of a plank. */
            if (dot(face, normal) > same_way) {
                continue;
            }
            if (height_of(world, contact, base, face) - height_of(world, holder, base, face) >=
                FLUSH * world->settings->unit) {
                continue;
            }
            contact->flags |= GHOST;
            contact->impulse_0 = contact->impulse_1 = contact->friction_impulse = contact->impulse = 0;
            break;
        }
    }
}
