/* No outline says which sides of a tile are covered by its neighbours, so the contacts themselves must tell.
 *
 * A contact is a ghost if its immovable piece lies wholly behind an immovable face that holds the same moving piece.
 * With that face's normal n, and h(piece) = max of n . x over a piece's points x, that is
 *
 *     h(the contact's piece) - h(the face's piece) < FLUSH.
 *
 * The face keeps the moving piece from ever reaching such a piece. So a ghost pushes nothing, and is no touch. */
#include "collision/ghosts.h"

#include "collision/touches.h"

#define FEW_CONTACTS 16 /* With more, as in a heap of walls at one place, not each is compared with each. */

/* Whether a contact can be a ghost or make one, and is being looked at in this pass. */
static int is_solid_wall_contact(const World *world, const ContactRow *contact, int only_disturbed)
{
    int is_on_wall = world->bodies[contact->a].motion != DYNAMIC && world->bodies[contact->b].motion == DYNAMIC;
    return is_on_wall && !(contact->flags & INERT & ~GHOST) &&
           (!only_disturbed || is_either_disturbed(world, contact->a, contact->b));
}

INLINE Vec world_normal(const World *world, const ContactRow *contact)
{
    return turned(contact->normal, world->bodies[contact->a].rotation);
}

/* How far a contact's immovable piece reaches in a direction. It is measured from a point near by, to round less. */
static double height_of(World *world, const ContactRow *contact, Vec base, Vec direction)
{
    const Collider *collider = collider_with(world, contact->a, contact->key_a);
    if (!collider) {
        return NAN; /* Only a state from outside has such a contact. It neither hides nor is hidden. */
    }
    const BodyRow *body = &world->bodies[contact->a];
    Hull hull = hull_of(collider->piece);
    return dot(sub(body->position, base), direction) + support(hull, turned_back(direction, body->rotation));
}

/* A contact that pushes the same way as a face catches nothing, and may carry the other end of a plank. */
INLINE double same_push_for(const ContactRow *contact)
{
    return contact->flags & TWO_POINTS ? SAME_PUSH : SAME_PUSH_AT_A_POINT;
}

/* Whether the face of another of the moving piece's contacts hides this one. */
static int is_hidden(World *world, const ContactRow *contact, const ContactRow *first, const ContactRow *end,
                     int only_disturbed)
{
    Vec normal = world_normal(world, contact);
    Vec base = world->bodies[contact->b].position;
    for (const ContactRow *holder = first; holder < end; holder++) {
        int is_real_face = (holder->flags & (FACE_OF_A | GHOST)) == FACE_OF_A;
        if (holder == contact || !is_real_face || !is_solid_wall_contact(world, holder, only_disturbed)) {
            continue;
        }
        Vec face = world_normal(world, holder);
        if (dot(face, normal) > same_push_for(contact)) {
            continue;
        }
        double step_up = height_of(world, contact, base, face) - height_of(world, holder, base, face);
        if (step_up < FLUSH * world->settings->unit) {
            return 1;
        }
    }
    return 0;
}

/* The box around the normals of the faces that could hide a contact. */
static Box box_of_faces(const World *world, const ContactRow *first, const ContactRow *end)
{
    Box faces = EMPTY_BOX;
    for (const ContactRow *contact = first; contact < end; contact++) {
        if (contact->flags & FACE_OF_A && world->bodies[contact->a].motion != DYNAMIC) {
            faces = box_joined(faces, box_at(world_normal(world, contact)));
        }
    }
    return faces;
}

/* Whether every normal in such a box pushes the same way as a contact. It only saves time. */
static int all_push_alike(const World *world, const ContactRow *contact, Box faces)
{
    Vec normal = world_normal(world, contact);
    Vec least_alike = vec(normal.x > 0 ? faces.l : faces.r, normal.y > 0 ? faces.b : faces.t);
    int is_empty = faces.l > faces.r;
    return is_empty || dot(least_alike, normal) > same_push_for(contact);
}

/* Sets or clears GHOST on all the contacts of one moving piece. */
void mark_ghosts(World *world, ContactRow *first, ContactRow *end, int only_disturbed)
{
    for (ContactRow *contact = first; contact < end; contact++) {
        ASSERT(contact->key_b == first->key_b);
        if (is_solid_wall_contact(world, contact, only_disturbed)) {
            contact->flags &= ~GHOST;
        }
    }
    int are_many = end - first > FEW_CONTACTS;
    Box faces = are_many ? box_of_faces(world, first, end) : EMPTY_BOX;
    for (ContactRow *contact = first; contact < end; contact++) {
        if (!is_solid_wall_contact(world, contact, only_disturbed)) {
            continue;
        }
        if (are_many && all_push_alike(world, contact, faces)) {
            continue;
        }
        if (is_hidden(world, contact, first, end, only_disturbed)) {
            contact->flags |= GHOST;
            contact->impulse_0 = 0;
            contact->impulse_1 = 0;
            contact->friction_impulse = 0;
            contact->impulse = 0;
        }
    }
}
