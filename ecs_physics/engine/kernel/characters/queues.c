/* Says what drives a character of a queue or a stack, and what holds it up, by its contacts in the last step. */
#include "characters/stride.h"

/* The character's next touch after one, or its first, of a body that is still there and is not dynamic. */
static const CharacterContactRow *firm_contact(const World *world, const Actor *actor, const CharacterContactRow *after)
{
    const CharacterRow *last = &world->cast.old_characters.items[actor->index];
    const CharacterContactRow *rows = world->character_contacts.items;
    for (int i = after ? (int)(after - rows) + 1 : last->first_contact; i < last->first_contact + last->contact_count;
         i++) {
        int slot = slot_if_alive(world, rows[i].other, rows[i].other_id);
        if (rows[i].kind == TOUCHED && slot != NO_BODY && world->bodies[slot].motion != DYNAMIC &&
            !world->bodies[slot].disabled) {
            return &rows[i];
        }
    }
    return NULL;
}

/* Whether a kinematic body drives a character in a direction. Zero is any, but leaves out its ground. */
int is_shoved(const Stride *stride, const Actor *actor, Vec direction)
{
    const World *world = stride->world;
    for (const CharacterContactRow *contact = NULL; (contact = firm_contact(world, actor, contact));) {
        const BodyRow *body = &world->bodies[contact->other];
        if (body->motion != KINEMATIC || actor_in(world, contact->other)) {
            continue;
        }
        int is_ground = body->id == world->cast.old_characters.items[actor->index].ground_id;
        int counts = is_zero(direction) ? !is_ground : dot(contact->normal, direction) < -BEHIND_FACING;
        if (counts && dot(point_velocity(body, contact->point), contact->normal) < -NEGLIGIBLE * stride->unit) {
            return 1;
        }
    }
    return 0;
}

/* Whether a solid keeps a character from going in a direction, directly or through some others. */
int is_backed(const Stride *stride, const Actor *actor, Vec direction, int most_between)
{
    const World *world = stride->world;
    for (const CharacterContactRow *contact = NULL; (contact = firm_contact(world, actor, contact));) {
        if (!(dot(contact->normal, direction) > SAME_SURFACE)) {
            continue;
        }
        const Actor *other = actor_in(world, contact->other);
        double speed = dot(point_velocity(&world->bodies[contact->other], contact->point), contact->normal);
        if (other ? most_between && is_backed(stride, other, direction, most_between - 1)
                  : speed < CREEP_SPEED * stride->unit) {
            return 1;
        }
    }
    return 0;
}
