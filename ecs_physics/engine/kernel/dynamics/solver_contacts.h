/* Takes the contacts into the solvers, and their impulses back out. */
#pragma once

#include "dynamics/shorthand.h"

void gather_contacts(World *world, double dt, int is_first_engine_step);
void assign_contacts(World *world, double dt);
void report_push(World *world, ContactRow *contact, double impulse);

/* What a solver has found for a contact. */
typedef struct {
    double normal[2], friction;   /* In the last substep. */
    double total, total_friction; /* Along the normal and across it, over the whole engine step. */
} ContactImpulses;

/* Adds to what a contact has given in this step. */
INLINE void add_to_totals(const World *world, ContactRow *contact, double along_normal, double friction)
{
    Vec push = turned(vec(along_normal, friction), normal_of(world, contact));
    contact->push = contact->impulse > 0 ? add(contact->push, push) : push;
    contact->impulse += along_normal;
}

/* The last impulses are kept as for a substep at an effort of 1, so that the next step can use them at any effort. */
INLINE void store_impulses(World *world, int index, ContactImpulses impulses)
{
    ASSERT(!(impulses.normal[0] < 0) && !(impulses.normal[1] < 0) && !(impulses.total < 0));
    ContactRow *contact = &world->contacts.items[index];
    double effort = world->solver.effort;
    contact->impulse_0 = impulses.normal[0] * effort;
    contact->impulse_1 = impulses.normal[1] * effort;
    contact->friction_impulse = impulses.friction * effort;
    if (!(impulses.total > 0)) {
        contact->rebound = 0;
        return;
    }
    uint32_t *status = world->status.items;
    uint32_t pushed = status[contact->a] & ACTIVE ? PUSHED | COUPLED : PUSHED;
    if (status[contact->a] & MOVABLE) { /* Other threads may be reading a wall's. */
        status[contact->a] |= pushed;
    }
    status[contact->b] |= pushed;
    add_to_totals(world, contact, impulses.total, impulses.total_friction);
    if (!is_old_touch(contact)) {
        report_push(world, contact, impulses.total);
    }
}
