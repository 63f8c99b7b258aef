/* A contact is a manifold in the form that the solver reads, in the frame of body a about its centre of mass.
 *
 * A point r is kept as two levers: r x n for the normal impulse, and r . n for friction. Before that, the manifold is
 * mended at seams and is judged against one-way shapes. After it, the old contact's impulses are handed on, which the
 * solver starts from. */
#include "collision/contact.h"

#include "collision/materials.h"
#include "collision/one_way.h"
#include "collision/seams.h"

/* Whether a sensor has come or gone, or is another part, since the old contact was made. */
INLINE int is_replaced(const ContactRow *old, const Collider *a, const Collider *b, int sensing)
{
    if ((old->flags & SENSING) != sensing) {
        return 1;
    }
    return sensing && (old->part_a != a->piece->part || old->part_b != b->piece->part);
}

/* Whether two loose polygons would newly meet by a sliver of their sides, as when a box slides from one crate on to the
 * next. Immovable pieces have their seams mended instead. */
static int is_sliver(const PieceRow *a, const PieceRow *b, const Manifold *manifold, const ContactRow *old, double unit)
{
    if (manifold->count < 2 || a->corner_count < 3 || b->corner_count < 3 || has_seams(a) || has_seams(b)) {
        return 0;
    }
    int is_loaded = old && old->impulse_0 + old->impulse_1 > 0;
    if (is_loaded) {
        return 0;
    }
    double thickness = least(a->inner_radius, b->inner_radius);
    double width = fabs(cross(sub(manifold->points[0], manifold->points[1]), manifold->normal));
    return width < least(FLUSH * unit, SLIVER * thickness) && deepest_gap(manifold) > -thickness;
}

/* Drops or turns the manifold of two solids where it would catch on a join. Returns 0 if it is dropped. */
INLINE int smooth_joins(World *world, const Collider *a, const Collider *b, double margin, const ContactRow *old,
                        Manifold *manifold)
{
    if (a->motion == DYNAMIC && is_sliver(a->piece, b->piece, manifold, old, world->settings->unit)) {
        return 0;
    }
    int is_seamed = has_seams(a->piece) || has_seams(b->piece);
    if (is_seamed && (b->motion == DYNAMIC || has_one_way(a->piece, b->piece))) {
        return mend_seams(world, a, b, margin, manifold);
    }
    return 1;
}

/* Whether a round piece b, which is off its body's centre of mass, lies on a face of an immovable piece. */
INLINE int rolls(const World *world, const Collider *a, const Collider *b, const Manifold *manifold)
{
    const PieceRow *piece = b->piece;
    int is_round_on_face = manifold->count == 1 && manifold->face == FACE_A && piece->radius > 0;
    if (a->motion == DYNAMIC || !is_round_on_face) {
        return 0;
    }
    Vec offset = sub(corners_of(piece)->point, world->bodies[b->body].centre);
    return piece->corner_count > 1 || magnitude(offset) > OFF_CENTRE * piece->radius;
}

/* How the normal tilts and the levers change as b turns and slides, which lets the solver look ahead.
 *
 * A face keeps its normal in its own body. Two corners roll on each other, like discs whose centres are `distance`
 * apart. Along the normal, those centres are `depth_a` and `depth_b` beyond their own bodies' centres of mass. */
INLINE void set_derivatives(ContactRow *contact, int face, double depth_a, double depth_b, double distance)
{
    if (face == FACE_A) {
        contact->lever_by_turn = -depth_b;
        contact->lever_by_slide = -1;
    } else if (face == FACE_B) {
        contact->tilt_by_turn = 1;
        contact->lever_by_turn = depth_a;
    } else {
        double curvature = 1 / distance;
        contact->tilt_by_turn = depth_b * curvature;
        contact->tilt_by_slide = curvature;
        contact->lever_by_turn = depth_a * depth_b * curvature;
        contact->lever_by_slide = depth_a * curvature;
    }
}

/* Fills in a contact, with no impulses yet, from a manifold in body a's frame and the radii of its two hulls. */
INLINE void fill_contact(const World *world, const Collider *a, const Collider *b, Pose centres,
                         const Manifold *manifold, double radius_a, double radius_b, ContactRow *contact)
{
    ASSERT(manifold->count == 1 || manifold->count == 2);
    int has_two = manifold->count == 2; /* It is also the index of the last point. */
    int deepest = has_two && manifold->gaps[1] < manifold->gaps[0];
    Vec normal = manifold->normal;
    Vec centre = world->bodies[a->body].centre;
    Vec first = sub(manifold->points[0], centre);
    Vec last = has_two ? sub(manifold->points[1], centre) : first;
    double along = dot(deepest ? last : first, normal);
    double half_gap = manifold->gaps[deepest] / 2;
    /* Every field is named, or a compiler would first clear the row with a string instruction, which is slow. */
    *contact = (ContactRow){
        .offset = centres.point,
        .turn = centres.rotation,
        .normal = normal,
        /* Friction must act on the moving body's own surface, however far a wall still is. */
        .tangent_lever = a->motion == DYNAMIC ? along : along + half_gap,
        .friction = friction_between(world, a, b),
        .lever_0 = cross(first, normal),
        .lever_1 = cross(last, normal),
        .gap_0 = manifold->gaps[0],
        .gap_1 = manifold->gaps[has_two],
        .impulse_0 = 0,
        .impulse_1 = 0,
        .friction_impulse = 0,
        .slip = cross(normal, sub(turned(b->piece->belt, centres.rotation), a->piece->belt)),
        .tilt_by_turn = 0,
        .tilt_by_slide = 0,
        .lever_by_turn = 0,
        .lever_by_slide = 0,
        .key_a = a->key,
        .key_b = b->key,
        .a = a->body,
        .b = b->body,
        .flags = has_two * TWO_POINTS | (manifold->face == FACE_A) * FACE_OF_A,
        .features = manifold->features[0] | manifold->features[has_two] << FEATURE_BITS,
        .impulse = 0,
        .push = vec(0, 0),
        .rolling_impulse = 0,
        .rebound = 0,
        .restitution = restitution_between(world, a, b),
        .part_a = a->piece->part,
        .part_b = b->piece->part,
    };
    double depth_a = along - radius_a - half_gap;
    double depth_b = along - dot(centres.point, normal) + radius_b + half_gap;
    double distance = most(radius_a + radius_b + manifold->gaps[0], MARGIN / 2 * world->settings->unit);
    set_derivatives(contact, manifold->face, depth_a, depth_b, distance);
}

/* Gives an old point's impulse to the new point that has its feature, or else to the nearest. */
INLINE void inherit_point(ContactRow *contact, int feature, double lever, double impulse)
{
    int is_first = !(contact->flags & TWO_POINTS) || feature == (contact->features & CORNER_FEATURE);
    int is_second = !is_first && (feature == contact->features >> FEATURE_BITS ||
                                  fabs(lever - contact->lever_1) < fabs(lever - contact->lever_0));
    if (is_second) {
        contact->impulse_1 += impulse;
    } else {
        contact->impulse_0 += impulse;
    }
}

/* Hands on what a contact remembers from step to step. One that pushes nothing has only its flags. */
INLINE void inherit(ContactRow *contact, const ContactRow *old)
{
    contact->flags |= old->flags & (TOUCHING | FRESH | STRUCK);
    if (contact->flags & INERT) {
        return;
    }
    contact->impulse = old->impulse;
    contact->push = old->push;
    contact->rebound = old->rebound;
    if (!(dot(old->normal, contact->normal) > WARM_START_FACING)) {
        return;
    }
    contact->friction_impulse = old->friction_impulse;
    contact->rolling_impulse = old->rolling_impulse;
    inherit_point(contact, old->features & CORNER_FEATURE, old->lever_0, old->impulse_0);
    if (old->flags & TWO_POINTS) {
        inherit_point(contact, old->features >> FEATURE_BITS & CORNER_FEATURE, old->lever_1, old->impulse_1);
    }
}

/* Whether the circles around two moving pieces, about their bodies' centres of mass, are further apart than a gap. It
 * only saves time: the boxes of diagonal neighbours often meet. */
INLINE int are_circles_apart(const World *world, const Collider *a, const Collider *b, Vec between, double gap)
{
    double radius_a = world->frames.items[a->body].reach + a->piece->radius;
    double radius_b = world->frames.items[b->body].reach + b->piece->radius;
    double range = 1.0001 * (radius_a + radius_b + gap); /* With some to spare for rounding. */
    return dot(between, between) > range * range;
}

/* Sets the contact if it returns HAS_CONTACT. `centres` is the pose of b's centre of mass as a's sees it, and `old` is
 * the contact that the pair had, or NULL. */
int make_contact(World *world, const Pair *pair, Pose centres, double margin, const ContactRow *old, double dt,
                 ContactRow *contact)
{
    const Collider *a = &world->colliders.items[pair->collider_a];
    const Collider *b = &world->colliders.items[pair->collider_b];
    ASSERT(a->piece && b->piece && a->body == pair->a && b->body == pair->b);
    ASSERT(a->key == pair->key_a && b->key == pair->key_b && a->motion <= b->motion);
    double unit = world->settings->unit;
    if (a->motion == DYNAMIC && are_circles_apart(world, a, b, centres.point, margin + LINE_SKIN * unit)) {
        return NO_CONTACT;
    }
    Vec centre_b = add(centres.point, world->bodies[pair->a].centre); /* In body a's frame. */
    if (!old && a->motion != DYNAMIC) {
        double reach = world->frames.items[pair->b].reach + b->piece->radius + margin + LINE_SKIN * unit;
        if (is_clear_of(a->piece, centre_b, reach)) {
            return NO_CONTACT;
        }
    }

    Pose pose_b = centres;
    pose_b.point = sub(centre_b, turned(world->bodies[pair->b].centre, centres.rotation));
    Hull hull_a, hull_b;
    hulls_of(a->piece, b->piece, unit, &hull_a, &hull_b);
    Corner corners[MAX_CORNERS];
    Manifold manifold;
    Hull placed_b = placed_hull(hull_b, pose_b, corners);
    if (!make_manifold(&hull_a, &placed_b, margin, unit, &manifold)) {
        return NO_CONTACT;
    }

    int flags = sensor_flags(a, b);
    if (old && is_replaced(old, a, b, flags)) {
        return REPLACED;
    }
    if (flags) {
        /* A sensor stops nothing, so it needs no contact ahead of time. */
        if (deepest_gap(&manifold) > 0) {
            return NO_CONTACT;
        }
    } else if (!smooth_joins(world, a, b, margin, old, &manifold)) {
        return NO_CONTACT;
    } else if (has_one_way(a->piece, b->piece) && is_passing(world, a, b, &manifold, old, dt)) {
        flags = PASSING;
    } else if (rolls(world, a, b, &manifold)) {
        flags = ROLLS;
    }
    fill_contact(world, a, b, centres, &manifold, hull_a.radius, hull_b.radius, contact);
    contact->flags |= flags;
    if (old) {
        inherit(contact, old);
    }
    return HAS_CONTACT;
}
